"""A graph as tables. Each label is one, and so is each relation type that is no foreign key."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from graph_service.query.profile import UNLABELLED, Holders, Profile
from graph_service.query.profile.properties import PropertyProfile
from graph_service.query.sql.values import SqlKind, Value
from graph_service.query.values import COUNTS
from graph_service.stores.table_keys import DECLARED_KINDS, LinkKeys, Reference, TableKeys
from jev_graph import InvalidArgumentError
from service_runtime.language.spelling import unknown

# The columns for a node or an edge itself, and for an edge's ends. No text of SQL can hold these names.
ITSELF, SRC, DST = "\0id", "\0src", "\0dst"
_NODE = Value({}, "node", nullable=False)


@dataclass(frozen=True)
class Table:
    """`names` gives the column that each name stands for, in order. If `is_open`, it may have more than were seen."""

    label: str
    columns: Mapping[str, Value]
    names: Mapping[str, str]
    key: tuple[str, ...] = ()
    relations: Mapping[Reference, str] = field(default_factory=dict)
    link: LinkKeys | None = None
    is_open: bool = False


def spelt_as(name: str, known: Iterable[str]) -> str | None:
    """SQL takes a name in any case, unless two differ only in that."""
    alike = [each for each in known if each.casefold() == name.casefold()]
    return name if name in alike else alike[0] if len(alike) == 1 else None


class Tables:
    """Only those that the profile has, which is all that its caller may know of.

    `datasets` gives the table that each stands for. A table's own name comes before a dataset's.
    """

    def __init__(self, profile: Profile, datasets: Mapping[str, str] | None = None) -> None:
        self._profile = profile
        labels = profile.labels.keys() - {UNLABELLED}
        self._keys = {
            label: keys
            for label, keys in profile.keys.tables.items()
            if (
                keys.type in profile.relations and {keys.src.label, keys.dst.label} <= labels
                if isinstance(keys, LinkKeys)
                else label in labels
            )
        }
        self._names = sorted(self._keys if profile.keys.tables else labels | profile.relations.keys())
        self._datasets = {name: table for name, table in (datasets or {}).items() if table in self._names}

    def find(self, name: str, schema: str = "") -> Table:
        label = spelt_as(full := f"{schema}.{name}" if schema else name, self._names)
        if label is None and (bare := spelt_as(name, self._keys)):
            label = bare if schema.casefold() == (self._keys[bare].schema or "main").casefold() else None
        if label is None and (dataset := spelt_as(full, self._datasets)):
            label = self._datasets[dataset]
        if label is None:
            raise InvalidArgumentError("UNKNOWN_LABEL", unknown("table", full, [*self._names, *self._datasets]))
        if keys := self._keys.get(label):
            return self._of_database(label, keys)
        return self._of_label(label) if label in self._profile.labels else self._of_relation(label)

    def _of_database(self, label: str, keys: TableKeys) -> Table:
        link = keys if isinstance(keys, LinkKeys) else None
        holders = self._profile.relations[link.type] if link else self._profile.labels[label]
        # A SQLite column holds what it is given, whatever it declares.
        is_strict = self._profile.keys.dialect != "sqlite"
        columns = {name: _column(holders, name, declared, is_strict) for name, declared in keys.columns.items()}
        for name, seen in holders.properties.items():
            if seen.notation in COUNTS and name in columns and not self._profile.keys.converted:
                columns[name] = replace(columns[name], kind="number", whole=seen.scale == 0, spelt=False, epoch=True)
        labels, types = self._profile.labels, self._profile.relations
        relations = {key: name for key, name in keys.relations.items() if name in types and key.label in labels}
        return Table(label, columns, {name: name for name in columns}, keys.key, relations, link)

    def _of_label(self, label: str) -> Table:
        table = _of_holders(label, self._profile.labels[label], ITSELF)
        if spelt_as("name", table.names):
            return table
        # Where the nodes have no such property, a query reads this key as their names.
        names = dict([*table.names.items()][:1]) | {"name": "name"} | dict(table.names)
        return replace(table, columns={**table.columns, "name": Value({}, "text")}, names=names)

    def _of_relation(self, name: str) -> Table:
        src, dst = (Reference((end,), "", (ITSELF,)) for end in (SRC, DST))
        table = _of_holders(name, self._profile.relations[name], SRC, DST)
        return replace(table, link=LinkKeys({}, type=name, src=src, dst=dst))


def _of_holders(label: str, holders: Holders, *own: str) -> Table:
    names = {}
    for column in own:
        name = column[1:]
        while spelt_as(name, holders.properties):
            name = f"_{name}"
        names[name] = column
    columns = dict.fromkeys(own, _NODE) | {key: _column(holders, key) for key in holders.properties}
    return Table(label, columns, names | {key: key for key in holders.properties}, (ITSELF,), is_open=holders.sampled)


def _column(holders: Holders, key: str, declared: str = "", is_strict: bool = False) -> Value:
    seen = holders.properties.get(key) or PropertyProfile()
    kind: SqlKind = seen.commonest_kind if seen.holders else DECLARED_KINDS.get(declared, "")
    is_whole = declared == "integer"
    if seen.holders and not (is_strict and DECLARED_KINDS.get(declared) == "number"):
        is_whole = not any(isinstance(v, float) or (isinstance(v, str) and "." in v) for _, v in seen.values)
    timed = kind == "date" and any(isinstance(value, str) and ":" in value for _, value in seen.values)
    nullable = holders.sampled or not holders.seen or seen.holders < holders.seen
    return Value({}, kind, is_whole and kind == "number", timed, "", seen.in_text(seen.commonest_kind), nullable)
