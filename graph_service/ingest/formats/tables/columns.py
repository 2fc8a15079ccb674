"""What each column of a table of edges or of nodes means."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from graph_service.ingest.formats.tables.headings import Heading, parse_headings, rejoined
from graph_service.ingest.formats.values import PARSERS
from graph_service.settings import ColumnSettings
from graph_service.stores.records import BadRecordError
from service_runtime.language.spelling import quote
from service_runtime.language.text import identifier_words

NO_HEADER = (
    "found no header that names an edge's ends (such as source and target) or a node's id; "
    "name the columns with --src-column and --dst-column or --id-column, or under store.columns; "
    "for plain tables, set store.read_as: tables"
)
END_NAMES = [
    *(pair.split() for pair in ("source target", "src dst", "from to", "subject object", "head tail", "start end")),
    *(pair.split() for pair in ("source destination", "src dest", "origin destination", "node1 node2", "s o")),
    ["entity1", "entity2"],
]
_END_SUFFIXES = ("", "id", "node", "nodeid", "entity")
TYPE_NAMES = "relation relationship predicate rel relationtype relationshiptype reltype edgetype type label p".split()
_EDGE_IDS, _NODE_IDS = ("id", "edgeid"), ("id", "nodeid", "node")
_LABELS = ("labels", "nodetype", "type", "kind")
_NAMES = {"name", "title", "display", "displayname", "fullname"}


def plain(heading: str) -> str:
    return "".join(identifier_words(heading))


def has_graph_headings(headings: Sequence[str]) -> bool:
    """Whether any is one that a plain table would not have."""
    parsed = parse_headings(rejoined(headings))
    return any(found.role or found.kind or plain(found.name) in ("labels", "nodeid", "nodetype") for found in parsed)


@dataclass(frozen=True)
class Property:
    column: int
    key: str
    kind: str = "string"
    is_list: bool = False


@dataclass
class Header:
    """`roles` gives the columns of id, src, dst, type and labels. Only a composite id has several."""

    headings: list[str]
    roles: dict[str, list[int]] = field(default_factory=dict)
    properties: list[Property] = field(default_factory=list)
    unnamed: list[int] = field(default_factory=list)
    # neo4j-admin's id spaces by role, and the labels that it gives every row.
    spaces: dict[str, str] = field(default_factory=dict)
    labels: list[str] = field(default_factory=list)
    # The type of every edge, where no column has one.
    relation: str = ""

    @property
    def width(self) -> int:
        return len(self.headings)

    def heading(self, role: str) -> str:
        return self.headings[self.roles[role][0]] if role in self.roles else ""


def read_header(cells: Sequence[str], named: ColumnSettings) -> Header | None:
    """None if the cells name neither both ends of an edge nor a node's id."""
    headings = rejoined(cells)
    while headings and not headings[-1]:
        headings.pop()
    header = Header(headings)
    roles, loose = header.roles, dict[int, Property]()
    wanted = {name.casefold(): role for role, name in named.model_dump().items() if name}
    names = []
    for column, (text, heading) in enumerate(zip(headings, parse_headings(headings), strict=True)):
        if role := wanted.get(text.casefold()):
            roles[role] = [column]
        elif heading.role and heading.role in wanted.values():
            loose[column] = Property(column, heading.name or text)
        elif heading.role:
            _declare(header, loose, column, heading)
        elif text:
            loose[column] = Property(column, heading.name, heading.kind or "string", heading.is_list)
        elif column:  # The first may be a data frame's row numbers.
            header.unnamed.append(column)
        names += [text.casefold()] if text and (role or ":" not in text or not heading.role) else []
    declared = bool(roles.keys() - named.model_fields_set - {"ignore"})
    _guess_roles(header, loose, declared)
    if not ({"src", "dst"} <= roles.keys() or ("id" in roles and not {"src", "dst"} & roles.keys())):
        return None
    if "src" not in roles and "type" in roles:
        roles.setdefault("labels", roles.pop("type"))
    header.properties = list(loose.values())
    for seen in (names, [column.key for column in header.properties], [":TYPE"] * len(roles.get("type", ()))):
        if repeated := next((name for name in seen if seen.count(name) > 1), None):
            raise BadRecordError(f"the header has {quote(repeated)} twice")
    if named.type and "src" in roles and named.type.casefold() not in names:
        raise BadRecordError(f"the header has no column {quote(named.type)} for the edges' type")
    return header


def _declare(header: Header, loose: dict[int, Property], column: int, heading: Heading) -> None:
    header.roles.setdefault(heading.role, []).append(column)
    if heading.space:
        header.spaces[heading.role] = heading.space
    if heading.role == "id" and heading.name:
        kind = heading.options.get("id-type", "string").lower()
        loose[column] = Property(column, heading.name, kind if kind in PARSERS else "string")
    if heading.role == "id" and heading.options.get("label"):
        header.labels.append(heading.options["label"])


def read_join_header(cells: Sequence[str], named: ColumnSettings, relation: str) -> Header | None:
    """In a graph, two columns such as person_id and company_id are an edge's ends."""
    ends = [cell.strip() for cell in cells if len(words := identifier_words(cell)) > 1 and words[-1] == "id"]
    if len(ends) != 2 or named.model_fields_set - {"type"}:
        return None
    if header := read_header(cells, ColumnSettings(src=ends[0], dst=ends[1], **named.model_dump(exclude_unset=True))):
        header.relation = relation
    return header


def _guess_roles(header: Header, loose: dict[int, Property], declared: bool) -> None:
    """Moves the columns with the usual names from `loose` to the roles that are still open."""
    roles = header.roles
    columns = {plain(found.key): column for column, found in reversed(loose.items())}

    def take(role: str, names: Sequence[str]) -> None:
        column = next((columns[name] for name in names if columns.get(name) in loose), None)
        if role not in roles and column is not None:
            roles[role] = [column]
            del loose[column]

    pairs = ((src + suffix, dst + suffix) for suffix in _END_SUFFIXES for src, dst in END_NAMES if not declared)
    for src, dst in pairs:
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
