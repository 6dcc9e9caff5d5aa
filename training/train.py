"""Train one of the bundled networks, and write it into the package.

python -m training.train NETWORK WORK --steps N

A run goes on from its checkpoint in WORK, whatever number of steps it was begun for. Without one it
starts from the bundled weights, or with --afresh from random ones.
"""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
import torch
from torch import nn

from facerec.imaging.networks.runtime import bundled
from facerec.imaging.networks.weights import BundledWeights
from training import loop, photos, weights
from training.descriptor.distilling import StudentLosses
from training.descriptor.networks import Student
from training.detector.networks import Proposer, Refiner
from training.detector.proposing import ProposerLosses
from training.detector.refining import MISTAKE, RefinerLosses, mistakes


class Recipe(NamedTuple):
    """`side` is that of the network's input, or None if it takes any size."""

    network: Callable[[], nn.Module]
    losses: Callable[[Path], loop.Losses]
    side: int | None
    rate: float


def _seen(work: Path) -> list[photos.LabelledPhoto]:
    return [photo for photo in photos.load(work) if not photo.is_held_out]


def _refiner_losses(work: Path) -> RefinerLosses:
    seen, path = _seen(work), work / "mistakes.npy"
    if not path.exists():
        np.save(path, np.fromiter(mistakes(seen, bundled("proposer")), MISTAKE))
    return RefinerLosses(seen, np.load(path))


def _student_losses(work: Path) -> StudentLosses:
    return StudentLosses(np.asarray(np.load(work / "lessons.npy", "r")), photos.load(work))


RECIPES = {
    "proposer": Recipe(Proposer, lambda work: ProposerLosses(_seen(work)), None, 4e-3),
    "refiner": Recipe(Refiner, _refiner_losses, 48, 3e-3),
    "student": Recipe(Student, _student_losses, 64, 2.5e-3),
}


@click.command(help=__doc__)
@click.argument("name", type=click.Choice(list(RECIPES)))
@click.argument("work", type=click.Path(exists=True, path_type=Path))
@click.option("--steps", type=int, required=True)
@click.option(
    "--seed", default=0, help="Give each stage another, or it repeats the last's batches."
)
@click.option("--afresh", is_flag=True)
@click.option("--output", type=click.Path(path_type=Path), help="By default, the bundled file.")
def main(name: str, work: Path, steps: int, seed: int, afresh: bool, output: Path | None) -> None:
    torch.manual_seed(seed)
    recipe, checkpoint = RECIPES[name], work / f"{name}.pt"
    network, losses = recipe.network(), recipe.losses(work)
    if not (afresh or checkpoint.exists()):
        with weights.unfolding(network, BundledWeights(name).path):
            losses(network, np.random.default_rng(seed))
    loop.train(network, losses, checkpoint, steps, recipe.rate, seed)
    weights.export(network, recipe.side, output or BundledWeights(name).path)


if __name__ == "__main__":
    main()
