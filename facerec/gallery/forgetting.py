"""Delete faces so that no byte of them stays in the file."""

import sqlite3
from collections.abc import Collection

from facerec.gallery import fitting
from facerec.recognizer import Recognizer


def forget(
    db: sqlite3.Connection, recognizer: Recognizer, person: int, faces: Collection[int]
) -> None:
    """Delete some of a person's faces, and with the last of them the person."""
    db.executemany("DELETE FROM faces WHERE id = ?", zip(faces))
    db.executemany("DELETE FROM crops WHERE face = ?", zip(faces))
    db.execute(
        "DELETE FROM people WHERE id = ? AND NOT EXISTS (SELECT * FROM faces WHERE person = ?)",
        (person, person),
    )
    fitting.update(db, recognizer, [person])
    for table in ("people", "faces", "crops", "arrays"):
        _rewrite(db, table)


def _rewrite(db: sqlite3.Connection, table: str) -> None:
    """Zero every page of a table and its indexes, and write its rows afresh.

    `secure_delete` zeroes a row where it lies now, but not the copies that stayed behind whenever
    SQLite moved it between pages. VACUUM would, but cannot be part of the transaction.
    """
    db.execute(f"CREATE TEMP TABLE kept AS SELECT * FROM {table}")
    db.execute(f"DELETE FROM {table}")
    db.execute(f"INSERT INTO {table} SELECT * FROM kept")
    db.execute("DROP TABLE kept")
