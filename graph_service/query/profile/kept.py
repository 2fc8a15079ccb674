"""Keeps each table's profile in the cache folder between runs. Losing it costs only time."""

import json
import sqlite3
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from graph_service.query.profile import Holders
from graph_service.query.profile.names import Names
from graph_service.query.profile.properties import PropertyProfile
from graph_service.query.profile.stated import Stated
from graph_service.query.values import kind_of
from graph_service.stores.table_keys import Keys
from service_runtime.logs import log

FORMAT_VERSION = 1
# Its values may have been deleted since.
_KEPT_SECONDS = 86_400


@dataclass(frozen=True)
class Piece:
    """One table's profile, `taken` when its database was in `state`. Unless `thorough`, it is of a few rows."""

    holders: Holders
    state: str
    taken: float
    thorough: bool


class Kept:
    """Its calls block. Files whose names differ only after the last hyphen were made under other settings."""

    def __init__(self, path: Path, keys: Keys) -> None:
        self._path = path.with_suffix(f".profile{FORMAT_VERSION}")
        self._keys = keys

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with closing(sqlite3.connect(self._path)) as db, db:
            db.execute("PRAGMA secure_delete = ON")
            db.execute(
                "CREATE TABLE IF NOT EXISTS pieces (owner TEXT PRIMARY KEY, columns TEXT, body TEXT, taken REAL)"
            )
            yield db

    def _columns(self, owner: str) -> str:
        table = self._keys.by_owner.get(owner)
        return json.dumps([table.columns, table.orders] if table else None)

    def load(self, stated: Callable[[str, str], Stated]) -> dict[str, Piece]:
        """What no longer fits its table is deleted, since it may hold a column that is hidden now."""
        try:
            for other in self._path.parent.glob(f"{self._path.stem.rpartition('-')[0]}-*"):
                # SQLite's journal has the file's name, and more.
                if not other.name.startswith(self._path.name):
                    other.unlink(missing_ok=True)
            with self._opened() as db:
                found = {}
                for owner, columns, body, taken in db.execute("SELECT * FROM pieces").fetchall():
                    if columns == self._columns(owner) and time.time() < taken + _KEPT_SECONDS:
                        found[owner] = _piece(owner, json.loads(body), taken, stated)
                    else:
                        db.execute("DELETE FROM pieces WHERE owner = ?", [owner])
                return found
        except (OSError, sqlite3.Error, ValueError) as error:
            log.warning("the kept profiles cannot be read", detail=str(error))
            with suppress(OSError):
                self._path.unlink()
            return {}

    def save(self, pieces: Mapping[str, Piece]) -> None:
        rows = [(owner, self._columns(owner), _body(piece), piece.taken) for owner, piece in pieces.items()]
        try:
            with self._opened() as db:
                db.executemany("REPLACE INTO pieces VALUES (?, ?, ?, ?)", rows)
        except (OSError, sqlite3.Error) as error:
            log.warning("the profiles cannot be kept", detail=str(error))


def _body(piece: Piece) -> str:
    held = piece.holders
    properties = {
        key: (p.holders, p.signs, [v for _, v in p.values], [*p.values.values()], p.notation, p.scale, p.complete)
        for key, p in held.properties.items()
    }
    return json.dumps([piece.state, piece.thorough, held.count, held.seen, held.sampled, held.names, properties])


def _piece(owner: str, body: list[Any], taken: float, stated: Callable[[str, str], Stated]) -> Piece:
    state, thorough, count, seen, sampled, names, listed = body
    properties = {}
    for key, (holders, signs, values, counts, *decided) in listed.items():
        counted = Counter({(kind_of(value), value): n for value, n in zip(values, counts, strict=True)})
        properties[key] = PropertyProfile(holders, Counter(signs), counted, stated(owner, key), *decided)
    return Piece(Holders(count, seen, sampled, properties, names=Names(*map(tuple, names))), state, taken, thorough)
