"""One image of a source, with what the source says about it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from facerec.imaging.load import ImageInput


@dataclass(frozen=True)
class Sample:
    """An image that has not been opened yet, and so may still turn out missing or damaged."""

    image: ImageInput
    #: As given or as found; `faces.npz[3]` for an image in an array file.
    path: str
    name: str | None = None
    #: A manifest's other columns, by their headers in lower case.
    columns: Mapping[str, str] = field(default_factory=dict)
    #: Which face of the photo is meant: x, y, width and height in the upright, full-size image.
    box: tuple[int, int, int, int] | None = None
