"""Delete faces so that no byte of them stays in the file.

SQLite's `secure_delete` zeroes a row where it lies now, but not the copies that stayed behind each
time that the row was moved between pages. VACUUM would, but cannot be part of the transaction.
"""

import sqlite3
from collections.abc import Collection

from facerec.gallery import faces, fitting, people
from facerec.recognizer import Recognizer

# The room of zeroed crops is given back once there is one of them for this many others.
_CROPS_PER_BLANK = 4
# Room for the indexes of digests, which a rewrite fills in random order.
_CACHE_KIBIBYTES = 32_000


def forget(
    db: sqlite3.Connection, recognizer: Recognizer, person: int, ids: Collection[int]
) -> None:
    """Delete some of a person's faces, and with the last of them the person."""
    db.executemany("DELETE FROM faces WHERE id = ?", zip(ids))
    people.drop_if_faceless(db, person)
    fitting.update(db, recognizer, [person])
    db.execute(f"PRAGMA cache_size = -{_CACHE_KIBIBYTES}")
    for table in ("people", "faces", "arrays"):
        _rewrite(db, table)
    _blank_crops(db, ids)


def _blank_crops(db: sqlite3.Connection, ids: Collection[int]) -> None:
    """Crops are most of the file. They are only ever appended, so they never move and have no
    copies, and can be zeroed in place. Deleting their rows would move their neighbours.
    """
    for face in ids:
        if db.execute("SELECT 1 FROM crops WHERE face = ?", (face,)).fetchall():
            with db.blobopen("crops", "png", face) as blob:
                blob.write(bytes(len(blob)))
    [(rows,)], living = db.execute("SELECT count(*) FROM crops"), faces.count(db)
    if (rows - living) * _CROPS_PER_BLANK >= living:
        _rewrite(db, "crops", "WHERE face IN (SELECT id FROM faces) ORDER BY face")


def _rewrite(db: sqlite3.Connection, table: str, clause: str = "") -> None:
    """Zero every page of a table and its indexes, and write its rows afresh."""
    db.execute(f"CREATE TEMP TABLE kept AS SELECT * FROM {table} {clause}")
    db.execute(f"DELETE FROM {table}")
    db.execute(f"INSERT INTO {table} SELECT * FROM kept")
    db.execute("DROP TABLE kept")
