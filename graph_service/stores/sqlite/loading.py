"""Loads records into a SQLite store, wholly or not at all."""

import os
import sqlite3
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from pathlib import Path

from graph_service.stores.naming import Naming
from graph_service.stores.records import Record, Tally
from graph_service.stores.sqlite import layout
from graph_service.stores.sqlite.drafts import draft_in
from graph_service.stores.sqlite.store import connect, leave_wal
from graph_service.stores.sqlite.writer import writing
from jev_graph import FailedPreconditionError


def _for_bulk(db: sqlite3.Connection) -> None:
    # The cache's size is also that of each run that a thread sorts, and small runs sort fastest.
    db.executescript("PRAGMA cache_size = -8192; PRAGMA threads = 2")


def build(path: Path, records: Iterable[Record], naming: Naming) -> Tally:
    """Makes a new store at a path that no one else knows."""
    layout.check_library()
    with closing(connect(path, "rwc")) as db:
        _for_bulk(db)
        # A draft that fails is thrown away, so it needs no journal.
        db.execute("PRAGMA journal_mode = OFF")
        with writing(db, str(path), naming) as writer:
            return writer.upsert(records)


def load_sqlite(path: Path, read: Callable[[], Iterable[Record]], naming: Naming) -> Tally:
    layout.check_library()
    try:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with draft_in(path.parent) as draft:
                tally = build(draft, read(), naming)
                with suppress(FileExistsError):
                    _publish(draft, path)
                    return tally
        if not layout.is_database(path) and (path.is_dir() or path.stat().st_size):
            raise FailedPreconditionError("NOT_A_STORE", f"{path} exists and is not a store, so it was left alone")
        with closing(connect(path, "rw")) as db:
            if path.stat().st_size:
                layout.check_format(db, str(path))
            _for_bulk(db)
            # Readers go on meanwhile, and see the graph as it was.
            db.execute("PRAGMA journal_mode = WAL")
            try:
                with writing(db, str(path), naming) as writer:
                    if naming.model_fields_set:
                        writer.rename(naming)
                    return writer.upsert(read())
            finally:
                leave_wal(db)
    except (OSError, sqlite3.DatabaseError) as error:
        raise FailedPreconditionError("CANNOT_WRITE", f"cannot write the store {path}: {error}") from None


def _publish(draft: Path, path: Path) -> None:
    """Raises FileExistsError if another load got there first."""
    try:
        os.link(draft, path)
    except (PermissionError, NotImplementedError):  # a file system without hard links
        draft.rename(path)
