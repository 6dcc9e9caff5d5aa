"""What a gallery's methods return."""

from dataclasses import dataclass, field
from typing import NamedTuple

from facerec.recognizer import Box, Settings


class Candidate(NamedTuple):
    name: str
    score: float


@dataclass(frozen=True)
class IdentifiedFace:
    """One face of a photo. `name` is None for a stranger, who still has `candidates`.

    `score` is the best candidate's (higher is better), and `threshold` what it needed to be named.
    `box` is x, y, width and height in the upright, full-size image.
    """

    name: str | None
    score: float
    threshold: float
    box: Box
    candidates: list[Candidate]


@dataclass(frozen=True)
class IdentifiedPhoto:
    """The faces of one photo, largest first, or the `error` that says why it could not be read."""

    path: str
    faces: list[IdentifiedFace]
    error: str | None = None


@dataclass(frozen=True)
class EnrolledFace:
    """A face in a gallery. No other face ever gets its `id`."""

    id: int
    name: str
    path: str
    box: Box


class Skipped(NamedTuple):
    path: str
    reason: str


@dataclass
class Enrolment:
    """What became of each photo.

    `added` and `unchanged` count, for each person, the new faces and those already there.
    `respelled` maps each name that was given in another case to the spelling in the gallery.
    """

    added: dict[str, int] = field(default_factory=dict)
    unchanged: dict[str, int] = field(default_factory=dict)
    skipped: list[Skipped] = field(default_factory=list)
    respelled: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Info:
    people: int
    faces: int
    settings: Settings
    format_version: int
    file_bytes: int


@dataclass(frozen=True)
class Mislabelled:
    """A face that is unlike its person's others. It `resembles` someone else, or nobody (None)."""

    face: EnrolledFace
    resembles: str | None


@dataclass(frozen=True)
class Findings:
    """What looks wrong in a sound file. These are hints for a person to look at, not verdicts."""

    mislabelled: list[Mislabelled]
    enrolled_twice: list[tuple[str, str]]
