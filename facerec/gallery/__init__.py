"""Galleries: the people to recognise, and all that is fitted to them, in one SQLite file."""

from facerec.gallery.gallery import Gallery, SkippedPhotoWarning
from facerec.gallery.results import (
    Candidate,
    EnrolledFace,
    Enrolment,
    Findings,
    IdentifiedFace,
    IdentifiedPhoto,
    Info,
    Mislabelled,
    Skipped,
    people_rows,
)
from facerec.gallery.snapshot import Snapshot

__all__ = [
    "Candidate",
    "EnrolledFace",
    "Enrolment",
    "Findings",
    "Gallery",
    "IdentifiedFace",
    "IdentifiedPhoto",
    "Info",
    "Mislabelled",
    "Skipped",
    "SkippedPhotoWarning",
    "Snapshot",
    "people_rows",
]
