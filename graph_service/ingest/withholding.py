"""The one place where columns and properties are dropped from files, before anything is cached or loaded."""

import hmac
import secrets
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING, cast

from graph_service.access.judging import SAMPLED_VALUES, Verdict, fits
from graph_service.access.redacting import Redactor, Withheld
from graph_service.access.replacing import Replacer
from graph_service.access.signs import SHORTEST_SHAPE, STAND_INS
from graph_service.ingest.formats.source import Source, file_stem
from graph_service.ingest.notices import tell
from graph_service.ingest.spool import Spool
from graph_service.settings import StoreSettings
from graph_service.stores.records import Glosses, Record
from jev_graph import Edge, InvalidArgumentError, Node, Value
from service_runtime.language.spelling import quote, unknown

if TYPE_CHECKING:
    from graph_service.stores.sql.schema.tables import Table

# Enough to suggest the name that a misspelt pattern meant.
_REMEMBERED_NAMES = 10_000
_STAND_IN_BYTES = 7
# Enough to judge a property by, and few enough to hold however large each is.
_JUDGED_TOGETHER = 32
_TOLD = 20


def is_wanted(table: str, settings: StoreSettings) -> bool:
    is_included = any(fits(table, pattern) for pattern in settings.tables.include or ["*"])
    return is_included and not any(fits(table, pattern) for pattern in settings.tables.exclude)


class Withholding:
    """What `store.tables.hide` keeps out. An owner is a table, a label, a relation type, a file or a sheet."""

    def __init__(self, settings: StoreSettings) -> None:
        self._patterns = settings.tables.hide
        self._unused = dict.fromkeys(self._patterns)
        self._seen: set[str] = set()
        self._fits = lru_cache(_REMEMBERED_NAMES)(self._fits_any)

    def withholds(self, owners: Iterable[str], key: str) -> bool:
        """Every choice to drop a column or a property is made here. A pattern for title fits foaf:title too."""
        keys = {key, key.rpartition(":")[2]}
        return any([self._fits(f"{owner}.{each}") for owner in owners for each in keys])  # noqa: C419

    def may_withhold(self, key: str) -> bool:
        """Under some owner."""
        return any(fits(key, pattern.rpartition(".")[2]) for pattern in self._patterns)

    def _fits_any(self, name: str) -> bool:
        if len(self._seen) < _REMEMBERED_NAMES:
            self._seen.add(name)
        fitting = [pattern for pattern in self._patterns if fits(name, pattern)]
        for pattern in fitting:
            self._unused.pop(pattern, None)
        return bool(fitting)

    def from_record(self, record: Record, source: Source) -> None:
        if not self._patterns or isinstance(record, Glosses):
            return
        kinds = (record.type,) if isinstance(record, Edge) else record.labels
        owners = (*kinds, *filter(None, (file_stem(source.path), source.sheet)))
        for heading in source.structure:
            if self.withholds(owners, heading):
                problem = f"{quote(heading)} gives the ids, ends or types in {source.path}, and cannot be hidden"
                raise InvalidArgumentError("INVALID_CONFIG", f"store.tables.hide: {problem}")
        self._strip(record, owners)

    def from_merged(self, records: Iterable[Record]) -> Iterator[Record]:
        """A node's label may be in one record, and the property in another."""
        if all(pattern.startswith("*.") for pattern in self._patterns):
            yield from records
            return
        # A nameless database spills to disk.
        with closing(sqlite3.connect("")) as db, closing(Spool[Record]()) as waiting:
            db.execute("CREATE TABLE labels (id TEXT, label TEXT, PRIMARY KEY (id, label)) WITHOUT ROWID")
            for record in records:
                waiting.add(record)
                if isinstance(record, Node):
                    db.executemany("REPLACE INTO labels VALUES (?, ?)", [(record.id, each) for each in record.labels])
            for record in waiting:
                if isinstance(record, Node):
                    labels = db.execute("SELECT label FROM labels WHERE id = ?", [record.id])
                    self._strip(record, [label for (label,) in labels])
                yield record

    def _strip(self, record: Node | Edge, owners: Sequence[str]) -> None:
        dropped: list[Value] = []

        def stripped(value: Value, path: str) -> Value:
            if isinstance(value, list):
                return [stripped(item, path) for item in value]
            if not isinstance(value, dict):
                return value
            gone = [key for key in value if self.withholds(owners, path + key)]
            for key in gone:
                dropped.extend(item if isinstance(item := value[key], list) else [item])
            return {key: stripped(item, f"{path}{key}.") for key, item in value.items() if key not in gone}

        record.properties = stripped(record.properties, "")  # type: ignore[assignment]
        if isinstance(record, Node):
            # A reader may have taken the name from the property.
            if record.name and (self.withholds(owners, "name") or record.name in dropped):
                record.name = ""
            if record.aliases and self.withholds(owners, "aliases"):
                record.aliases = ()

    def check_used(self, is_whole_graph: bool) -> None:
        """A typo would show what it was meant to hide. In part of a graph, a pattern may be for another part."""
        for pattern in self._unused:
            if is_whole_graph or self._is_near(pattern):
                problem = unknown("label.key", pattern, self._seen)
                raise InvalidArgumentError("INVALID_CONFIG", f"store.tables.hide: {problem}")
            tell(f"store.tables.hide: {quote(pattern)} fits nothing in these files.")

    def _is_near(self, pattern: str) -> bool:
        keys, key = {name.rpartition(".")[2] for name in self._seen}, pattern.rpartition(".")[2]
        return any(fits(each, key) for each in keys) or "did you mean" in unknown("key", key, keys)


def without_secrets(
    records: Iterable[Record], settings: StoreSettings, is_index: bool, gone: Withheld | None = None, scope: str = ""
) -> Iterator[Record]:
    """An index notes their names, for the schema. Government ids stay, since a query may ask for them.

    `gone` are those that the records have lost already. `scope` keeps one load's stand-ins apart from another's.
    """
    redactor = Redactor(settings.tables.model_copy(update={"hide": ()}))
    replacer = Replacer(settings.tables, redactor, scope)
    with closing(Spool[Record]()) as waiting:
        for batch in _batches(records):
            ready, doubtful = replacer.sort(batch)
            for record in doubtful:
                waiting.add(record)
            yield from _redacted(ready, redactor)
        for batch in _batches(replacer.settled(waiting)):
            yield from _redacted(batch, redactor)
    _tell_of_secrets({**redactor.withheld, **(gone or {})})
    if is_index and (notes := redactor.notes()):
        yield Glosses(notes)


def _batches(records: Iterable[Record]) -> Iterator[list[Record]]:
    stream = iter(records)
    return iter(lambda: [*islice(stream, _JUDGED_TOGETHER)], [])


def _redacted(records: Sequence[Record], redactor: Redactor) -> list[Record]:
    batch = [*records]
    places = [at for at, record in enumerate(batch) if not isinstance(record, Glosses) and record.properties]
    for at in places:
        redactor.see(cast(Node, batch[at]))
    for at in places:
        batch[at] = redactor.redacted(cast(Node, batch[at]), keeps_ids=True)
    nodes = {at: record for at, record in enumerate(batch) if isinstance(record, Node)}
    for at, node in zip(nodes, redactor.without_secret_names([*nodes.values()], keeps_ids=True), strict=True):
        batch[at] = node
    return batch


def _tell_of_secrets(withheld: Withheld) -> None:
    if names := sorted(quote(f"{at[0] or '*'}.{at[1]}") for at, kind in withheld.items() if kind != "government id"):
        listed = ", ".join(names[:_TOLD]) + (f" and {len(names) - _TOLD:,} more" if len(names) > _TOLD else "")
        tell(f"Left out, as credentials or card numbers: {listed}. To keep one, name it in store.tables.reveal.")


def erase_columns(db: sqlite3.Connection, tables: Mapping[str, "Table"], hidden: Collection[tuple[str, str]]) -> None:
    """Empties them. A key gets stand-ins that still join, and from which nothing can be worked back."""
    secret = secrets.token_bytes()

    def stand_in(value: object) -> int | None:
        digest = hmac.digest(secret, str(value).encode(), "sha256")
        return None if value is None else int.from_bytes(digest[:_STAND_IN_BYTES])

    db.create_function("stand_in", 1, stand_in, deterministic=True)
    links = [
        ((table.label, own), (key.table, referred))
        for table in tables.values()
        for key in table.foreign_keys
        for own, referred in zip(key.columns, key.referred, strict=True)
    ]
    keys = {(table.label, name) for table in tables.values() for name in table.key} | {*sum(links, ())}
    for label, name in hidden:
        table, column = quoted(label), quoted(name)
        parents = [referred for own, referred in links if own == (label, name) and referred not in hidden]
        if parents:
            # Its edges tell which rows it refers to, so only the values that refer to none are its own.
            held = " OR ".join(f"{column} IN (SELECT {quoted(to)} FROM {quoted(parent)})" for parent, to in parents)
            db.execute(f"UPDATE {table} SET {column} = stand_in({column}) WHERE ({held}) IS NOT TRUE")
        else:
            db.execute(f"UPDATE {table} SET {column} = {f'stand_in({column})' if (label, name) in keys else 'NULL'}")


def erase_stray_secrets(db: sqlite3.Connection, table: "Table", settings: StoreSettings) -> None:
    """Those among the ordinary values of its columns of text."""
    stand_ins = {kind: text for text, kind in STAND_INS.items()}
    for name in (name for name, column in table.columns.items() if column.type in ("text", "any")):
        verdict, own, column = Verdict([table.label], name, settings.tables), quoted(table.name), quoted(name)
        for (value,) in db.execute(f"SELECT {column} FROM {own} LIMIT {SAMPLED_VALUES}"):
            verdict.see(value)
        db.create_function("stand_in_for", 1, lambda value, of=verdict.of: stand_ins.get(of(value)))
        # This spares the calls for short texts, and for dates and times.
        may_be = (
            f"length({column}) >= {SHORTEST_SHAPE} AND ({column} GLOB '*[^0-9 :./+TZ-]*' OR instr({column}, ':') = 0)"
        )
        db.execute(
            f"UPDATE {own} SET {column} = stand_in_for({column}) WHERE {may_be} AND stand_in_for({column}) NOTNULL"
        )


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
