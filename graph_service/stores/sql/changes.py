"""Tells whether a database's rows or its schema have changed, without keeping it busy or locked."""

import time
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import sqlalchemy as sa

from graph_service.query.reference.source import batches
from graph_service.stores.sql.database import Database
from graph_service.stores.sql.schema.tables import Table
from jev_graph import JevGraphError

# A schema is looked at only this long after a call: a server may want to sleep, and a file's writer its lock.
_IN_USE_SECONDS, _LOCKING_SECONDS = 600, 5


class Changes:
    """`file` holds the database, unless a server does. Make it before reading the schema."""

    def __init__(self, database: Database, file: Path | None) -> None:
        self._database = database
        # Its log lies beside the file itself, and not beside a link to it.
        self._paths = [Path(f"{file.resolve()}{suffix}") for suffix in ("", "-wal", ".wal")] if file else []
        self._layout: tuple[str, str | None] = "", None
        self._used = time.monotonic()
        self.first_layout = self.layout()

    def _files(self) -> list[tuple[int, int, int]]:
        """A change may be only in the write-ahead log so far."""
        states = []
        for path in self._paths:
            with suppress(FileNotFoundError):
                states.append(path.stat())
        return [(state.st_size, state.st_mtime_ns, state.st_ctime_ns) for state in states if state.st_size]

    def state(self) -> str:
        """Empty for a server."""
        return "-".join(f"{number:x}" for state in self._files() for number in state)

    def size(self) -> int:
        return sum(size for size, _, _ in self._files())

    def note_use(self) -> None:
        self._used = time.monotonic()

    def layout(self) -> str | None:
        """A digest of the schema. While that cannot be read, the last one."""
        backend, state = self._database.backend, self.state()
        is_idle = time.monotonic() > self._used + (_LOCKING_SECONDS if backend.locks_out_writers else _IN_USE_SECONDS)
        if backend.layout_statement and not (is_idle or (state and state == self._layout[0])):
            with suppress(JevGraphError), self._database.connection() as connection:
                rows = connection.execute(sa.text(backend.layout_statement)).all()
                self._layout = state, sha256(ascii(rows).encode()).hexdigest()
        return self._layout[1]


def last_rows(connection: sa.Connection, tables: Iterable[Table]) -> dict[str, object]:
    """The greatest row id of each of a file's tables that has them, which grows with each insert."""
    name = connection.dialect.identifier_preparer.quote_identifier
    found: dict[str, object] = {}
    for some in batches(table for table in tables if table.row_id):
        places = (".".join(map(name, filter(None, (table.schema, table.name)))) for table in some)
        lasts = (
            f"(SELECT max({t.row_id.name}) FROM {place})" for t, place in zip(some, places, strict=True) if t.row_id
        )
        found |= zip(
            (t.label for t in some), connection.exec_driver_sql(f"SELECT {', '.join(lasts)}").one(), strict=True
        )
    return found
