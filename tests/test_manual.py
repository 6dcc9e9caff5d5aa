import pkgutil
import re
import tomllib
from itertools import chain
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from facerec.commands import COMMANDS, cli

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def text(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_and_option_is_documented(name):
    reference = text(ROOT / "docs" / "commands.md")
    assert f"`facerec {name}" in reference
    if name != "evaluate":  # It has a page, and a test, of its own.
        flags = [
            flag for p in cli.get_command(None, name).params for flag in p.opts if "--" in flag
        ]
        assert [flag for flag in flags if not re.search(rf"`{flag}[ `]", reference)] == []


def anchors(page):
    headings = re.findall(r"^#+ (.+)", text(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", text(page))
    assert [target for target in targets if not (page.parent / target).exists()] == []
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#([^)]+)", text(page)):
        assert anchor in anchors(page.parent / target if target else page)


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in text(PAGES[0])] == []


def documented_names():
    """Every `facerec.a.b` in the docs, and every name that they import or list under a module."""
    names = set()
    for page in map(text, PAGES):
        names.update(re.findall(r"(?<![\w./-])facerec(?:\.\w+)+", page))
        for module, imported in re.findall(r"^from (facerec[\w.]*) import (.+)", page, re.M):
            names.update(f"{module}.{name.strip()}" for name in imported.split(","))
        for module, row in re.findall(r"^\| `(facerec[\w.]*)` \|(.+)", page, re.M):
            names.update(f"{module}.{name}" for name in re.findall(r"`(\w+)[(`]", row))
    # The first is a member of model files; the second holds data alone, and only once installed.
    return sorted(names - {"facerec.json", "facerec.bundled"})


@pytest.mark.parametrize("name", documented_names())
def test_every_documented_name_can_be_imported(name):
    assert pkgutil.resolve_name(name) is not None


def test_every_library_that_the_tests_need_is_pinned():
    project = tomllib.loads(text(ROOT / "pyproject.toml"))["project"]
    extras = project["optional-dependencies"]
    needed = chain(project["dependencies"], *(extras[e] for e in ("test", "lint", "dask", "onnx")))
    lines = [line for line in text(ROOT / "constraints.txt").splitlines() if line[0] != "#"]
    pins = [(canonicalize_name(pin.name), *pin.specifier) for pin in map(Requirement, lines)]
    assert {specifier.operator for _, specifier in pins} == {"=="}
    for wanted in map(Requirement, needed):
        versions = [pin.version for name, pin in pins if name == canonicalize_name(wanted.name)]
        assert versions or wanted.name == "facerec", wanted
        assert all(version in wanted.specifier for version in versions), wanted
