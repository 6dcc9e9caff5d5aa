"""The table of people: their names, and the templates that faces are matched against."""

import sqlite3
import struct
import zlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from facerec.gallery.file import DamageError
from facerec.names import name_key

FLOAT = np.dtype("<f4")

_COLUMNS = "id, name, face_count, template_count, checksum, templates"
_NUMBERS = struct.Struct("<qqq")


class Person(NamedTuple):
    id: int
    name: str
    face_count: int
    template_count: int
    templates: bytes


class Roster(NamedTuple):
    """Everyone, in the order of enrolment. `owners` gives each template's place in `names`."""

    names: list[str]
    face_counts: NDArray[np.intp]
    owners: NDArray[np.intp]
    templates: NDArray[np.float32]


def find(db: sqlite3.Connection, name: str) -> Person | None:
    """The person of that name, in any case or Unicode form."""
    key = name_key(name).encode(errors="replace").decode()
    return next(map(Person._make, _read(db, "WHERE name_key = ?", key)), None)


def by_id(db: sqlite3.Connection, person: int) -> Person:
    for row in _read(db, "WHERE id = ?", person):
        return Person._make(row)
    raise DamageError("a face belongs to nobody")


def face_counts(db: sqlite3.Connection) -> dict[str, int]:
    return {name: count for _, name, count, _, _ in _read(db, "ORDER BY id")}


def names(db: sqlite3.Connection) -> dict[int, str]:
    return {person: name for person, name, _, _, _ in _read(db, "ORDER BY id")}


def ids(db: sqlite3.Connection, limit: int = -1) -> list[int]:
    return [row[0] for row in _read(db, "ORDER BY id LIMIT ?", limit)]


def roster(db: sqlite3.Connection) -> Roster:
    names, faces, rows, data = [], [], [], bytearray()
    for _, name, face_count, template_count, templates in _read(db, "ORDER BY id"):
        names.append(name)
        faces.append(face_count)
        rows.append(template_count)
        data += templates
    total = sum(rows)
    width, excess = divmod(len(data), FLOAT.itemsize * max(total, 1))
    if excess or min(faces + rows, default=1) < 1 or total > len(data) + len(names):
        raise DamageError("its templates do not fit together")
    return Roster(
        names,
        np.array(faces, np.intp),
        np.repeat(np.arange(len(names)), rows),
        np.frombuffer(data, FLOAT).reshape(total, width),
    )


def add(db: sqlite3.Connection, name: str) -> Person:
    """A person with no templates yet: `set_templates` must follow in the same transaction."""
    [(last,)] = db.execute("SELECT max(id) FROM people")
    person = Person((last or 0) + 1, name, 0, 0, b"")
    save(db, person)
    return person


def set_templates(
    db: sqlite3.Connection, person: int, face_count: int, templates: NDArray[np.float32]
) -> None:
    name = by_id(db, person).name
    save(db, Person(person, name, face_count, len(templates), templates.astype(FLOAT).tobytes()))


def save(db: sqlite3.Connection, person: Person) -> None:
    db.execute(
        f"INSERT OR REPLACE INTO people ({_COLUMNS}, name_key) VALUES (?, ?, ?, ?, ?, ?, ?)",
        (*person[:4], _checksum(*person), person.templates, name_key(person.name)),
    )


def _checksum(person: int, name: str, faces: int, rows: int, templates: bytes) -> int:
    return zlib.crc32(templates, zlib.crc32(_NUMBERS.pack(person, faces, rows) + name.encode()))


def _read(
    db: sqlite3.Connection, clause: str, *values: object
) -> Iterator[tuple[int, str, int, int, bytes]]:
    # Plain tuples: with 100,000 people, this loop is most of a cold start.
    rows = db.execute(f"SELECT {_COLUMNS} FROM people {clause}", values)
    for person, name, faces, count, checksum, templates in rows:
        try:
            intact = _checksum(person, name, faces, count, templates) == checksum
        except (struct.error, TypeError, AttributeError):
            intact = False
        if not intact:
            raise DamageError("a person's record fails its checksum")
        yield person, name, faces, count, templates
