"""The command line: find the command that was asked for, run it, and end with the right status."""

import gc
import glob
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from io import TextIOWrapper
from typing import NoReturn

import click

from facerec import __version__
from facerec.commands.output import complain
from facerec.errors import FacerecError
from facerec.files.folders import natural_key

NOTHING_DONE = 2
INTERRUPTED = 130
_OBJECTS_PER_COLLECTION = 100_000
_LOG_CYCLES_OF_SPINNING = "22"

# Only the command that runs is imported. The summaries stand here so that --help imports none.
COMMANDS = {
    "demo": ("demo:demo", "Enrol and identify the bundled sample faces."),
    "enroll": ("enroll:enroll", "Add people to a gallery, creating it if need be."),
    "identify": ("identify:identify", "Name the faces in photos; strangers stay unnamed."),
    "verify": ("verify:verify", "Say whether a photo shows a given person."),
    "detect": ("detect:detect", "Find the faces in photos, without naming them."),
    "list": ("examine:list_people", "List a gallery's people, or their faces."),
    "info": ("examine:info", "Show a gallery's size and settings."),
    "check": ("examine:check", "Verify a gallery's file, and look for wrong labels."),
    "refit": ("change:refit", "Rebuild a gallery with another method or descriptor."),
    "rename": ("change:rename", "Change a person's name, or merge two people."),
    "move": ("change:move", "Give a face to another person."),
    "remove": ("change:remove", "Forget a person, or one of their faces."),
    "scan": ("scan:scan", "Index the faces of a photo collection, or update an index."),
    "find": ("find:find", "List a person's photos in an index."),
    "group": ("group:group", "Sort unlabelled photos by person."),
    "serve": ("serve:serve", "Serve a gallery as an HTTP API and a page."),
    "train": ("train:train", "Build a general model from your own population."),
    "evaluate": ("evaluate:evaluate", "Measure accuracy on a labelled data set."),
    "signal": ("signal:signal", "Transform, picture and classify signals."),
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, function = COMMANDS[cmd_name][0].split(":")
        command: click.Command = getattr(import_module(f"{__name__}.{module}"), function)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="facerec", message="%(prog)s %(version)s")
def cli() -> None:
    """Recognise faces, and leave strangers unnamed. Start with `facerec demo`.

    Results go to standard output, progress and warnings to standard error. The exit status is 0
    when done, 1 when done without some inputs (each is named), and 2 when nothing was done.
    """


def run(arguments: Sequence[str]) -> int:
    """Run one command line and return its exit status."""
    try:
        try:
            # Not `cli.main`, which would end a closed pipe and Ctrl-C with our status 1.
            with cli.make_context("facerec", list(arguments)) as context:
                cli.invoke(context)
        finally:
            _flush()
    except click.exceptions.Exit as done:
        return done.exit_code
    except BrokenPipeError:
        return 0  # The reader has all it wants.
    except (KeyboardInterrupt, click.Abort):
        return INTERRUPTED
    except click.exceptions.NoArgsIsHelpError as bare:
        bare.show()
        return NOTHING_DONE
    except (click.ClickException, FacerecError, OSError, MemoryError) as error:
        complain(f"error: {_reason(error)}")
        return NOTHING_DONE
    return 0


def _flush() -> None:
    try:
        sys.stdout.flush()
    except OSError:
        # Python would complain of it again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise


def _reason(error: Exception) -> str:
    if isinstance(error, click.ClickException):
        return " ".join(error.format_message().split())
    if isinstance(error, MemoryError):
        return "out of memory"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)


def _typed_arguments() -> list[str]:
    """The command line. Windows' shells leave it to each program to expand * and ?."""
    if sys.platform != "win32":
        return sys.argv[1:]
    return [path for argument in sys.argv[1:] for path in _matches(argument) or [argument]]


def _matches(argument: str) -> list[str]:
    if "*" not in argument and "?" not in argument:
        return []
    # Brackets are no wildcards on Windows, and are common in folders' names.
    return sorted(glob.glob(argument.replace("[", "[[]")), key=natural_key)  # noqa: PTH207


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """The `facerec` program."""
    if isinstance(sys.stdout, TextIOWrapper):
        # A name that the terminal's encoding lacks must not end the run.
        sys.stdout.reconfigure(errors="backslashreplace")
    # Pillow warns of odd metadata and of large images, both of which the loader deals with.
    warnings.filterwarnings("ignore", module=r"PIL\.")
    # joblib warns of the work that a closed pipe or Ctrl-C makes it drop.
    warnings.filterwarnings("ignore", r"\d+ tasks ", module="joblib")
    # OpenBLAS's idle threads spin for a tenth of a second, on cores that the start-up can use.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", _LOG_CYCLES_OF_SPINNING)
    # Imports make many objects and no garbage; looking through them slows the start.
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    status = run(_typed_arguments() if arguments is None else arguments)
    if arguments is None:
        # Shutting Python down is slow, and a worker that comes out of OpenCV meanwhile aborts it.
        sys.stderr.flush()
        os._exit(status)
    sys.exit(status)
