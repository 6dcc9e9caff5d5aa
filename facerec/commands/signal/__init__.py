"""`facerec signal`. Each command imports the library when it runs, so that --help is quick."""

import click

from facerec.commands.signal.classify import predict, train
from facerec.commands.signal.evaluate import evaluate
from facerec.commands.signal.klt import klt
from facerec.commands.signal.reproduce import reproduce
from facerec.commands.signal.tfd import tfd


@click.group(commands=[klt, tfd, train, predict, evaluate, reproduce])
def signal() -> None:
    """Transform, picture and classify signals.

    A SOURCE or DATASET is a WAV, CSV, TSV, TS, NPY, NPZ or MAT file, or a folder of them with a
    sub-folder for each class.
    """
