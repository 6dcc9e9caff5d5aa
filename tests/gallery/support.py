"""Images and galleries that the gallery's and the command line's tests share."""

import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
from numpy.random import default_rng  # Now, since its import can swallow a Ctrl-C.
from PIL import Image

SAMPLE = Path(__file__).parents[2] / "datasets" / "sample"
TEAM = {"Ada": "s5", "Zoë": "s6", "李雷": "s11"}
OUTSIDERS = ["s12", "s16", "s18", "s22", "s26", "s27", "s34", "s35", "s40"]


def images(person, *numbers):
    return [SAMPLE / TEAM.get(person, person) / f"{number}.png" for number in numbers]


def team(*numbers):
    return {name: images(name, *numbers) for name in TEAM}


def scene(*paths, scale=1.5):
    """A whole photo, in which these heads stand side by side."""
    photo = Image.new("RGB", (200 + 200 * len(paths), 360), (48, 48, 48))
    for place, path in enumerate(paths):
        with Image.open(path) as head:
            size = round(head.width * scale), round(head.height * scale)
            photo.paste(head.resize(size, Image.Resampling.BICUBIC), (130 + 200 * place, 90))
    return photo


def variant(path, seed):
    """The image with a little noise: another photo, as far as a gallery can tell."""
    with Image.open(path) as image:
        noise = default_rng(seed).integers(-2, 3, image.size[::-1])
        return np.clip(np.asarray(image) + noise, 0, 255).astype(np.uint8)


def sql(path, statement, *values):
    with closing(sqlite3.connect(path)) as db, db:
        return db.execute(statement, values).fetchall()


def folder_bytes(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
