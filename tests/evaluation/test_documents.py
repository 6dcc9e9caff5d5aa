"""The manual's examples run. To have a page's `sh` and `python` blocks run, add it to PAGES."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from facerec.commands.evaluate import evaluate

ROOT = Path(__file__).parents[2]
# Each page, with the files that following it must leave behind.
PAGES = {"docs/tutorial.md": ["report.html", "scores.csv", "figure.pdf"]}
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", PAGES)
def test_a_page_can_be_followed_from_top_to_bottom(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    blocks, session = BLOCK.findall((ROOT / page).read_text(encoding="utf-8")), {}
    assert blocks
    for language, code in blocks:
        if language == "python":
            exec(compile(code, page, "exec"), session)
        else:
            done = subprocess.run(["sh", "-ec", code], capture_output=True, text=True)
            assert done.returncode == 0, f"{code}\n{done.stderr}"
    assert all((tmp_path / name).stat().st_size for name in PAGES[page])


def test_the_reference_names_every_option():
    reference = (ROOT / "docs" / "evaluation.md").read_text(encoding="utf-8")
    flags = [option.opts[0] for option in evaluate.params[1:]]
    assert [flag for flag in flags if not re.search(rf"{flag}(?![\w-])", reference)] == []
