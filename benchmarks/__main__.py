"""Find the parts in this folder and run each in a process of its own."""

import compileall
import os
import platform
import subprocess
import sys
from pathlib import Path

import click

import facerec

FOLDER = Path(__file__).parent
PARTS = sorted(
    path.stem for path in FOLDER.glob("*.py") if b"\ndef comparisons(" in path.read_bytes()
)
# These pin OpenBLAS to one kernel; each library should get the best that it has for the processor.
PINS = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option(
    "--only", default="", metavar="TEXT", help="Run the comparisons with this in the title."
)
def main(parts: tuple[str, ...], only: str) -> None:
    """Time facerec and its peers on the same work, and check that their answers agree.

    The exit status is 1 if answers differ or a part fails. A missed target is only marked.
    """
    environment = {name: value for name, value in os.environ.items() if name not in PINS}
    # An installed package has its bytecode; without it, a cold start would time the compiler.
    compileall.compile_dir(Path(facerec.__file__).parent, quiet=1)
    click.echo(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    program = (
        "import sys; from benchmarks.harness import run_part; sys.exit(run_part(*sys.argv[1:]))"
    )
    statuses = [
        subprocess.call(
            [sys.executable, "-c", program, part, only], env=environment, cwd=FOLDER.parent
        )
        for part in parts or PARTS
    ]
    sys.exit(int(any(statuses)))


if __name__ == "__main__":
    main()
