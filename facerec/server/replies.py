"""Make replies, and describe them for OpenAPI.

The rows come from the library's results. The models only describe them, and a test holds the two
together.
"""

import json
from collections.abc import Mapping
from typing import Any, Literal

from fastapi import Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict, Field

from facerec.imaging.load import ImageInput, open_photo
from facerec.imaging.thumbnails import thumbnail
from facerec.rows import json_safe
from facerec.types import Box


def reply(content: object, status: int = 200) -> Response:
    return _AsciiJson(json_safe(content), status)


def failure(status: int, reason: str, headers: Mapping[str, str] | None = None) -> Response:
    return _AsciiJson({"error": reason}, status, headers)


class _AsciiJson(JSONResponse):
    def render(self, content: Any) -> bytes:
        # As the commands print it. A file's name that is not valid Unicode has no UTF-8.
        return json.dumps(content, allow_nan=False).encode()


class Jpeg(Response):
    media_type = "image/jpeg"


def picture(image: ImageInput, size: int) -> Jpeg:
    """An upright JPEG without metadata. Its header has the full size, in which boxes are given."""
    photo = open_photo(image)
    content = thumbnail(photo.pixels(size), size)
    return Jpeg(content, headers={"Photo-Size": "{}x{}".format(*photo.size)})


class _Model(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Failure(_Model):
    error: str


class Working(_Model):
    doing: str
    done: int
    total: int | None


class _Face(_Model):
    box: Box = Field(description="x, y, width and height in the upright, full-size photo")
    reason: str | None = Field(None, description="Why the face is too poor to judge, if it is")


class DetectedFace(_Face):
    status: Literal["face"]
    confidence: float
    landmarks: list[tuple[float, float]] = Field(description="Eyes, nose and corners of the mouth")


class Detected(_Model):
    faces: list[DetectedFace]


class Candidate(_Model):
    name: str
    score: float


class IdentifiedFace(_Face):
    status: Literal["match", "unknown"]
    name: str | None
    score: float | None = Field(description="The best candidate's; null if nobody is enrolled")
    threshold: float | None
    candidates: list[Candidate]


class Identified(_Model):
    faces: list[IdentifiedFace]


class Verdict(_Model):
    name: str
    status: Literal["match", "unknown", "no_face"]
    same: bool
    score: float | None
    threshold: float | None
    reason: str | None


class Skipped(_Model):
    file: str
    reason: str


class Enrolled(_Model):
    name: str = Field(description="As the gallery spells it")
    added: int
    unchanged: int
    moved: int = 0
    skipped: list[Skipped]


class Person(_Model):
    name: str
    faces: int


class EnrolledFace(_Model):
    face: int
    name: str
    path: str


class Finding(_Model):
    finding: Literal["mislabelled", "enrolled_twice"]
    name: str
    resembles: str | None
    face: int | None = None
    path: str | None = None


class Renamed(_Model):
    name: str


class Moved(_Model):
    moved: int


class Removed(_Model):
    removed: int


class Status(_Model):
    revision: str | None = Field(description="Changes with the gallery; null while it has no file")
    collection: bool = Field(description="Whether the server has an index")
    max_upload_bytes: int


class Group(_Model):
    faces: list[int] = Field(description="Ids in the index, the most typical face first")


class FoundFace(IdentifiedFace):
    face: int = Field(description="Its id in the index")
    path: str
