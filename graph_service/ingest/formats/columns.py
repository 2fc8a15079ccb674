"""Tables of edges or of nodes: what each column of a header means, and the record in each row."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from graph_service.settings import ColumnSettings
from graph_service.stores.records import DEFAULT_TYPE, BadRecordError
from jev_graph import Edge, Node, Value
from jev_graph._shared.client import value_text
from service_runtime.spelling import quote
from service_runtime.text import identifier_words

NO_HEADER = (
    "found no header that names an edge's ends (such as source and target) or a node's id; "
    "name the columns with --src-column and --dst-column or --id-column, or under store.columns; "
    "for plain tables, set store.read_as: tables"
)
_ENDS = [
    *(pair.split() for pair in ("source target", "src dst", "from to", "subject object", "head tail", "start end")),
    *(pair.split() for pair in ("source destination", "src dest", "origin destination", "node1 node2", "s o")),
    ["entity1", "entity2"],
]
_END_SUFFIXES = ("", "id", "node", "nodeid", "entity")
TYPE_NAMES = "relation relationship predicate rel relationtype relationshiptype reltype edgetype type label p".split()
_EDGE_IDS, _NODE_IDS = ("id", "edgeid"), ("id", "nodeid", "node")
_LABELS = ("labels", "nodetype", "type", "kind")
_NAMES = {"name", "title", "display", "displayname", "fullname"}
_GREMLIN = {"~id": "id", "~from": "src", "~to": "dst", "~label": "type"}
_NEO4J = {"id": "id", "start_id": "src", "end_id": "dst", "type": "type", "label": "labels", "ignore": "ignore"}
_ANNOTATED = re.compile(r"(.*?):\s*(\w+)(?:\(([^)]*)\))?(\[\])?(?:\{.*\})?", re.DOTALL)
# Gephi's Type column says whether an edge is directed, not what it means.
_DIRECTEDNESS = ("directed", "undirected", "mutual")


def to_boolean(text: str) -> bool:
    return {"true": True, "1": True, "false": False, "0": False}[text.strip().lower()]


PARSERS: dict[str, Callable[[str], Value]] = {
    **dict.fromkeys(("int", "integer", "long", "short", "byte"), int),
    **dict.fromkeys(("float", "double"), float),
    **dict.fromkeys(("bool", "boolean"), to_boolean),
    **dict.fromkeys("string char date datetime localdatetime time localtime duration point".split(), str),
}


def parse_value(text: str, kind: str, key: str) -> Value:
    try:
        return PARSERS[kind](text)
    except (ValueError, KeyError):
        raise BadRecordError(f"{quote(key)} holds {quote(text)}, which is no {kind}") from None


def _plain(heading: str) -> str:
    return "".join(identifier_words(heading))


def has_graph_headings(headings: Sequence[str]) -> bool:
    """Whether any is one that a plain table would not have."""
    for heading in headings:
        match = _ANNOTATED.fullmatch(heading)
        is_annotated = match is not None and (match[2].lower() in _NEO4J or match[2].lower() in PARSERS)
        if is_annotated or heading.lower() in _GREMLIN or _plain(heading) in ("labels", "nodeid", "nodetype"):
            return True
    return False


@dataclass(frozen=True)
class _Property:
    column: int
    key: str
    kind: str = "string"
    is_list: bool = False


@dataclass
class Header:
    """`roles` gives the columns of id, src, dst, type and labels. `spaces` are neo4j-admin's id spaces."""

    width: int
    roles: dict[str, int] = field(default_factory=dict)
    spaces: dict[str, str] = field(default_factory=dict)
    properties: list[_Property] = field(default_factory=list)
    unnamed: list[int] = field(default_factory=list)

    def record(self, row: Sequence[Value]) -> Node | Edge:
        if len(row) < self.width or any(cell not in ("", None) for cell in row[self.width :]):
            raise BadRecordError(f"the row has {len(row)} fields, and the header {self.width}")
        for column in self.unnamed:
            if row[column] not in ("", None):
                raise BadRecordError(f"column {column + 1} has a value but no heading")
        values = {p.key: self._value(p, cell) for p in self.properties if (cell := row[p.column]) not in ("", None)}
        if "src" not in self.roles:
            cell = row[self.roles["labels"]] if "labels" in self.roles else None
            labels = map(value_text, cell) if isinstance(cell, list) else self._text(row, "labels").split(";")
            return Node(self._text(row, "id"), tuple(filter(None, map(str.strip, labels))), properties=values)
        relation = self._text(row, "type") if "type" in self.roles else DEFAULT_TYPE
        if relation.lower() in _DIRECTEDNESS:
            label = next((key for key in values if _plain(key) == "label"), "")
            values["type"], relation = relation, value_text(values.pop(label, DEFAULT_TYPE))
        return Edge(self._text(row, "id"), relation, self._text(row, "src"), self._text(row, "dst"), values)

    def _text(self, row: Sequence[Value], role: str) -> str:
        cell = row[self.roles[role]] if role in self.roles else None
        text = "" if cell is None else value_text(cell).strip()
        return f"{self.spaces[role]}:{text}" if text and role in self.spaces else text

    @staticmethod
    def _value(column: _Property, cell: Value) -> Value:
        if not isinstance(cell, str):
            return cell
        if column.is_list:
            return [parse_value(item, column.kind, column.key) for item in cell.split(";")]
        return parse_value(cell, column.kind, column.key)


def read_header(cells: Sequence[str], named: ColumnSettings) -> Header | None:
    """None if the cells name neither both ends of an edge nor a node's id."""
    headings = [cell.strip() for cell in cells]
    while headings and not headings[-1]:
        headings.pop()
    header = Header(len(headings))
    roles, loose = header.roles, dict[int, _Property]()
    wanted = {name.casefold(): role for role, name in named.model_dump().items() if name}
    for column, heading in enumerate(headings):
        match = _ANNOTATED.fullmatch(heading)
        kind = match[2].lower() if match else ""
        if role := wanted.get(heading.casefold()) or _GREMLIN.get(heading.lower()):
            roles[role] = column
        elif match and kind in _NEO4J and (match[2].isupper() or not match[1] or kind != "type"):
            roles[_NEO4J[kind]] = column
            header.spaces |= {_NEO4J[kind]: match[3]} if match[3] else {}
            loose |= {column: _Property(column, match[1])} if match[1] and kind == "id" else {}
        elif match and kind in PARSERS:
            loose[column] = _Property(column, match[1].strip(), kind, bool(match[4]))
        elif heading:
            loose[column] = _Property(column, heading)
        elif column:  # The first may be a data frame's row numbers.
            header.unnamed.append(column)
    declared = bool(roles.keys() - named.model_fields_set)
    _guess_roles(header, loose, declared)
    if not ({"src", "dst"} <= roles.keys() or ("id" in roles and not {"src", "dst"} & roles.keys())):
        return None
    if "src" not in roles and "type" in roles:
        roles.setdefault("labels", roles.pop("type"))
    header.properties = list(loose.values())
    names = [heading.casefold() for heading in headings if heading and heading.upper() != ":IGNORE"]
    for seen in (names, [column.key for column in header.properties]):
        if repeated := next((name for name in seen if seen.count(name) > 1), None):
            raise BadRecordError(f"the header has {quote(repeated)} twice")
    if named.type and "src" in roles and named.type.casefold() not in names:
        raise BadRecordError(f"the header has no column {quote(named.type)} for the edges' type")
    return header


def _guess_roles(header: Header, loose: dict[int, _Property], declared: bool) -> None:
    """Moves the columns with the usual names from `loose` to the roles that are still open."""
    roles = header.roles
    columns = {_plain(found.key): column for column, found in reversed(loose.items())}

    def take(role: str, names: Sequence[str]) -> None:
        column = next((columns[name] for name in names if columns.get(name) in loose), None)
        if role not in roles and column is not None:
            roles[role] = column
            del loose[column]

    for src, dst in ((src + suffix, dst + suffix) for suffix in _END_SUFFIXES for src, dst in _ENDS if not declared):
        # With an id beside them, "start" and "end" are more likely a node's dates.
        dates = (
            src in ("start", "from")
            and "id" in columns
            and not columns.keys() & set(TYPE_NAMES)
            and columns.keys() & _NAMES
        )
        if (src in columns or "src" in roles) and (dst in columns or "dst" in roles) and not dates:
            take("src", [src])
            take("dst", [dst])
    if "src" in roles:
        take("type", TYPE_NAMES)
        take("id", () if declared else _EDGE_IDS)
    elif not declared and not columns.keys() & {"source", "src", "target", "dst"} - (
        {"source"} if columns.keys() & _NAMES else set()
    ):
        take("id", _NODE_IDS)
        # Beside a name, "label" is a class. Alone, it is the name.
        take("labels", ("labels", "label", *_LABELS) if columns.keys() & _NAMES else _LABELS)
