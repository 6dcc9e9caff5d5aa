import json
from typing import NamedTuple

import pytest
from gallery.conftest import path, team_file  # noqa: F401 (fixtures)

from facerec.commands import run


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def rows(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def facerec(capsys):
    def call(*arguments):
        status = run([str(argument) for argument in arguments])
        return Outcome(status, *capsys.readouterr())

    return call
