"""Tells other programs' database files from our stores, without opening them for writing."""

import sqlite3
from contextlib import closing
from pathlib import Path

from graph_service.settings import StoreSettings
from graph_service.stores import GraphStore
from graph_service.stores.sqlite.layout import APPLICATION_ID, is_database

# Where each format's header has them, in bytes.
_DUCKDB_MAGIC, _APPLICATION_ID = slice(8, 12), slice(68, 72)


def is_foreign_database(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        header = file.read(_APPLICATION_ID.stop)
    if not is_database(path):
        # A version number follows, whose high bytes no text file has.
        return header[_DUCKDB_MAGIC] == b"DUCK" and b"\0" in header
    if int.from_bytes(header[_APPLICATION_ID]) == APPLICATION_ID:
        return False
    return not (Path(f"{path}-wal").exists() and _is_ours_in_its_log(path))


def _is_ours_in_its_log(path: Path) -> bool:
    """A store that was loaded into an empty file has its mark in the write-ahead log until a checkpoint."""
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as connection:
            return bool(connection.execute("PRAGMA application_id").fetchone()[0] == APPLICATION_ID)
    except sqlite3.Error:
        return False  # opening it will say why


def open_database(path: Path, settings: StoreSettings) -> GraphStore:
    # SQLAlchemy is slow to import, and most graphs never need it.
    from graph_service.stores.sql.opening import open_file

    return open_file(path, settings)
