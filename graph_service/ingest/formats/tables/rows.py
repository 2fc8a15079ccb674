"""The node or the edge in each row of a table."""

import re
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from typing import Any, TypeAlias

from graph_service.ingest.formats.attributed.attributes import split_labels
from graph_service.ingest.formats.source import Source
from graph_service.ingest.formats.tables.columns import Header, Property, plain
from graph_service.ingest.formats.tables.headings import parse_headings
from graph_service.ingest.formats.values import DIRECTEDNESS, parse_value
from graph_service.ingest.tabular.cleaning import Batch, batches, plan_cleaning
from graph_service.ingest.withholding import Withholding
from graph_service.ingest.workbooks import NO_RESULT, UNSAVED
from graph_service.stores.records import DEFAULT_TYPE, BadRecordError
from jev_graph import Edge, Node, Value
from jev_graph._shared.client import value_text
from service_runtime.language.spelling import quote

# Starts again each time, and leaves out empty rows.
Rows: TypeAlias = Callable[[], Generator[Sequence[Value], None, None]]
_UNESCAPED_SEMICOLON = re.compile(r"(?<!\\);")


def records(source: Source, header: Header, rows: Rows, is_typed: bool = True) -> Iterator[Node | Edge]:
    """Unless the file `is_typed`, or its headings show that a program wrote it, it is cleaned as a plain table is."""
    parsed = parse_headings(header.headings)
    structure = [column for role, columns in header.roles.items() if role != "ignore" for column in columns]
    source.structure = tuple(parsed[column].name or header.headings[column] for column in structure)
    source.end_headings = header.heading("src"), header.heading("dst")
    for column in header.roles.get("ignore", ()):
        source.left_out("as its heading asks, the column", header.headings[column])
    reader = _Reader(source, header, _says_direction(header, rows))
    if reader.says_direction:
        source.note(f"the column {quote(header.heading('type'))} says only whether edges are directed, as in Gephi")
    is_cleaned = not (is_typed or any(heading.role or heading.kind for heading in parsed))
    with closing(
        _cleaned(source, header, rows) if is_cleaned and (header.properties or source.sheet) else rows()
    ) as found:
        yield from map(reader.record, found)


def _cleaned(source: Source, header: Header, rows: Rows) -> Generator[Sequence[Value], None, None]:
    """Only properties are respelled, and text stays text."""

    # An edge is no total, so its ends need no look. A sheet's may be formulas.
    with_totals = "src" not in header.roles
    wanted = range(header.width) if with_totals or source.sheet else {each.column for each in header.properties}

    def read() -> Iterator[Batch]:
        whole = ((source.line, row[: header.width]) for row in rows() if len(row) >= header.width)
        for numbers, columns in batches(whole):
            yield numbers, [_stripped(cells, source) if at in wanted else () for at, cells in enumerate(columns)]

    # Labels are not known yet, so nothing is said of a key that may be hidden under any.
    withholding = Withholding(source.settings)
    shown = {each.column for each in header.properties if not withholding.may_withhold(each.key)}
    cleaning = plan_cleaning(source, read, header.headings, shown, with_totals)
    for number, text in cleaning.notes:
        source.note(f"{source.unit} {number}: {text}" if number else text)
    columns = [(each.column, cleaning.columns[each.column]) for each in header.properties]
    changing = [(at, column) for at, column in columns if column.missing or column.respells_numbers]
    used = [*(at for at, _ in columns), *(at for role in header.roles.values() for at in role)]
    unsaved = [at for at in used if cleaning.columns[at].first_unsaved]
    with closing(rows()) as found:
        if not (changing or unsaved or cleaning.totals):
            yield from found
        for row in found:
            if source.line in cleaning.totals:
                continue
            cells = list(row)
            for at, column in changing if len(row) >= header.width else ():
                if isinstance(cell := cells[at], str):
                    cells[at] = column.respell(cell.strip())
            if any(cells[at] is UNSAVED for at in unsaved):  # type: ignore[comparison-overlap]
                raise BadRecordError(f"the row holds {NO_RESULT}")
            yield cells


def _stripped(cells: Sequence[Any], source: Source) -> Sequence[Any]:
    return cells if source.sheet else [*map(str.strip, cells)]


def _says_direction(header: Header, rows: Rows) -> bool:
    """Whether the type's column is Gephi's, and not one in which somebody directed something."""
    if header.heading("type").lower() != "type":
        return False
    column, seen = header.roles["type"][0], set()
    with closing(rows()) as found:
        for row in found:
            seen.add(cell := value_text(row[column]).strip() if column < len(row) else "")
            if cell.lower() not in DIRECTEDNESS:
                return False
    keys = {plain(found.key) for found in header.properties}
    return bool(seen - {"DIRECTED", "directed"} or "label" in keys or (seen == {"directed"} and "weight" in keys))


def _name_key(header: Header, names: Sequence[str]) -> str:
    """The property that would give the name but for its case or its prefix, as NAME and rdfs:label would."""
    keys = [found.key for found in header.properties]
    if not set(keys).isdisjoint(names):
        return ""
    spelled = {key.rpartition(":")[2].lower(): key for key in reversed(keys)}
    return next((spelled[name.lower()] for name in names if name.lower() in spelled), "")


class _Reader:
    def __init__(self, source: Source, header: Header, says_direction: bool) -> None:
        self._header, self._roles, self._joiner = header, header.roles, source.id_joiner
        self.says_direction = says_direction
        self._name_key = _name_key(header, source.settings.naming.name_properties)
        self._is_gremlin = header.heading("id").startswith("~")
        # APOC's CSV has nodes and edges in one table.
        self._is_mixed = header.heading("src").lower() == "_start" and "id" in header.roles

    def record(self, row: Sequence[Value]) -> Node | Edge:
        header = self._header
        if len(row) < header.width or any(cell not in ("", None) for cell in row[header.width :]):
            raise BadRecordError(f"the row has {len(row)} fields, and the header {header.width}")
        for column in header.unnamed:
            if row[column] not in ("", None):
                raise BadRecordError(f"column {column + 1} has a value but no heading")
        values = {p.key: self._value(p, cell) for p in header.properties if (cell := row[p.column]) not in ("", None)}
        src = self._text(row, "src")
        if "src" not in self._roles or (self._is_mixed and not src):
            name = values.get(self._name_key)
            return Node(self._text(row, "id"), self._labels(row), name if isinstance(name, str) else "", (), values)
        relation = self._text(row, "type") if "type" in self._roles else header.relation or DEFAULT_TYPE
        if self.says_direction:
            label = next((key for key in values if plain(key) == "label"), "")
            values["type"], relation = relation, value_text(values.pop(label, DEFAULT_TYPE))
        return Edge(self._text(row, "id"), relation, src, self._text(row, "dst"), values)

    def _labels(self, row: Sequence[Value]) -> tuple[str, ...]:
        labels = [*self._header.labels]
        for cell in (row[column] for column in self._roles.get("labels", ())):
            is_listed = cell is None or isinstance(cell, list) or self._is_mixed
            labels += split_labels(cell) if is_listed else self._split(value_text(cell))
        return tuple(dict.fromkeys(filter(None, map(str.strip, labels))))

    def _text(self, row: Sequence[Value], role: str) -> str:
        if not (columns := self._roles.get(role)):
            return ""
        text = self._joiner.join(["" if (cell := row[at]) is None else value_text(cell).strip() for at in columns])
        return f"{self._header.spaces[role]}:{text}" if text and role in self._header.spaces else text

    def _split(self, cell: str) -> list[str]:
        if not self._is_gremlin:
            return cell.split(";")
        return [item.replace("\\;", ";") for item in _UNESCAPED_SEMICOLON.split(cell)]

    def _value(self, column: Property, cell: Value) -> Value:
        if not isinstance(cell, str):
            return cell
        if column.is_list:
            return [parse_value(item, column.kind, column.key) for item in self._split(cell)]
        return parse_value(cell.replace("\\;", ";") if self._is_gremlin else cell, column.kind, column.key)
