"""Clips made from face pictures: people who drift over a textured scene."""

from typing import NamedTuple

import cv2
import numpy as np

FPS = 30


class Actor(NamedTuple):
    """`picture` is in view from frame `first` up to `stop`, and moves by `speed` each frame."""

    picture: np.ndarray
    first: int
    stop: int
    at: tuple[float, float]
    speed: tuple[float, float] = (0.4, 0.1)

    def corner(self, frame):
        return np.add(self.at, np.multiply(self.speed, frame))


def face(folder, person, number):
    return cv2.imread(str(folder / person / f"{number}.png"))


def scene(seed=1, size=(400, 240)):
    """Detail at every scale, as in a photograph."""
    random = np.random.default_rng(seed)
    layers = (
        cv2.resize(random.normal(size=(n, n, 1)) + random.normal(0, 0.4, (n, n, 3)), size) / n**0.3
        for n in (4, 12, 40, 120)
    )
    return np.clip(120 + 75 * sum(layers), 0, 255).astype(np.uint8)


def film(actors, count, background=None, noise=3):
    """RGB frames."""
    background = scene() if background is None else background
    size, random = background.shape[1::-1], np.random.default_rng(0)
    grain = [random.normal(0, noise, background.shape).astype(np.int16) for _ in range(3)]
    for number in range(count):
        frame = background.copy()
        for actor in actors:
            if actor.first <= number < actor.stop:
                move = np.column_stack([np.eye(2), actor.corner(number)])
                cv2.warpAffine(actor.picture, move, size, frame, borderMode=cv2.BORDER_TRANSPARENT)
        yield cv2.add(frame, grain[number % 3], dtype=cv2.CV_8U)


def write(path, frames, codec="mp4v"):
    writer = cv2.VideoWriter()
    for frame in frames:
        if not writer.isOpened():
            assert writer.open(str(path), cv2.VideoWriter.fourcc(*codec), FPS, frame.shape[1::-1])
        writer.write(cv2.cvtColor(frame, cv2.COLOR_RGB2BGR))
    writer.release()
    return path


def read(path):
    capture = cv2.VideoCapture(str(path))
    while (frame := capture.read()[1]) is not None:
        yield cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)
