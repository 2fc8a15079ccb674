"""Chooses whether files are read as a graph's nodes and edges, or as tables."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from graph_service.ingest.formats import graph_files, is_graph_file, is_paperwork, is_part_of_graph
from graph_service.ingest.formats.source import Source, naming_errors, suffix_of
from graph_service.ingest.formats.tables import graphrag
from graph_service.ingest.formats.tables.columns import Header, has_graph_headings, read_header
from graph_service.ingest.formats.tables.delimited import find_header
from graph_service.ingest.formats.tables.neo4j_admin import connect
from graph_service.ingest.notices import tell
from graph_service.ingest.records import file_records
from graph_service.ingest.tabular.grids import SUFFIXES, Grid, grids
from graph_service.ingest.tabular.layout import MOMENT, YEAR, Layout, cell_text, find_layout
from graph_service.ingest.tabular.triples import lists_triples
from graph_service.ingest.withholding import is_wanted
from graph_service.ingest.workbooks import WORKBOOKS
from graph_service.settings import StoreSettings
from graph_service.stores.records import BadRecordError
from jev_graph import InvalidArgumentError, Node

# Ordinary tables have these too: a flight's origin and destination, a lease's start and end.
_EVERYDAY_ENDS = ("to", "end", "destination")


class _Kind(Enum):
    GRAPH = auto()  # by headings that only a graph's files have, or as triples
    EDGES = auto()  # by everyday headings
    NODES = auto()  # a table with an id
    TABLE = auto()


@dataclass(frozen=True)
class Reading:
    """`reason` is empty where there was no choice to make."""

    as_tables: bool
    files: list[Path]
    reason: str = ""

    def announce(self, sources: Sequence[Path]) -> None:
        if self.reason:
            chosen, other = ("tables", "graph") if self.as_tables else ("a graph", "tables")
            overrule = "" if self.reason == _CONFIGURED else f" To overrule that, set store.read_as: {other}."
            tell(f"Reading {', '.join(map(str, sources))} as {chosen}, since {self.reason}.{overrule}")
        left = [file.name for file in self.passed_over(sources) if not is_paperwork(file)]
        if left and self.as_tables:
            tell(f"Not read: {', '.join(left)}.")
        elif left:
            tell(f"Not read, as no part of the graph's nodes and edges: {', '.join(left)}.")

    def passed_over(self, sources: Sequence[Path]) -> list[Path]:
        read = {*self.files, *(folder for file in self.files for folder in file.parents)}
        # A project's graph may be in a subfolder.
        below = [file.parent for file in self.files if file not in sources]
        folders = dict.fromkeys([*filter(Path.is_dir, sources), *below])
        found = (file for folder in folders for file in sorted(folder.iterdir()))
        return [file for file in found if file not in read and not file.name.startswith(".")]


_CONFIGURED = "store.read_as says so"


def _entries(sources: Sequence[Path]) -> Iterator[Path]:
    for source in sources:
        yield from sorted(source.iterdir()) if source.is_dir() else [source]


def table_files(sources: Sequence[Path]) -> list[Path]:
    # Excel keeps a file that starts with ~$ beside an open workbook.
    return [
        file
        for file in _entries(sources)
        if suffix_of(file) in SUFFIXES and file.is_file() and (file in sources or not file.name.startswith((".", "~$")))
    ]


def choose_reading(sources: Sequence[Path], settings: StoreSettings, nodes_stay_nodes: bool = False) -> Reading:
    """With `nodes_stay_nodes`, tables that all have ids are nodes, for edges that may be loaded later."""
    tables = table_files(sources)
    for source in sources:
        if not table_files([source]):
            graph_files(source)  # says what is wrong with a path that holds neither

    def as_graph(reason: str) -> Reading:
        return Reading(False, [file for source in sources for file in graph_files(source)], reason)

    if settings.read_as == "tables":
        if not_tables := [source for source in sources if not table_files([source])]:
            message = f"store.read_as is tables, but {not_tables[0]} has none ({', '.join(SUFFIXES)})"
            raise InvalidArgumentError("UNKNOWN_FORMAT", message)
        return Reading(True, tables, _CONFIGURED)
    if not tables or any(map(graphrag.is_table, tables)):
        return as_graph("")
    if settings.read_as == "graph":
        return as_graph(_CONFIGURED)
    if settings.columns.model_dump(exclude_none=True):
        return as_graph("its columns are named in store.columns or by flags")
    for file in _entries(sources):
        if file not in tables and is_graph_file(file) and (file in sources or is_part_of_graph(file)):
            return as_graph(f"{file.name} is a graph file")

    # A workbook beside a graph's files is no part of that graph.
    judged = [file for file in tables if file in sources or is_part_of_graph(file)] or tables
    if apart := [source for source in connect([Source(file, settings) for file in judged]) if source.header_file]:
        return as_graph(f"{apart[0].path.name} has its header in another file")
    kinds = [(file, kind) for file in judged for kind in _kinds(Source(file, settings), alone=len(judged) == 1)]
    found = {kind: file for file, kind in reversed(kinds)}
    if _Kind.GRAPH in found:
        return as_graph(f"{found[_Kind.GRAPH].name} lists edges, triples or labelled nodes")
    if _Kind.EDGES in found and _Kind.TABLE not in found:
        return as_graph(f"{found[_Kind.EDGES].name} lists edges")
    if _Kind.EDGES in found:
        return Reading(True, tables, f"{found[_Kind.TABLE].name} lists neither nodes nor edges")
    if nodes_stay_nodes and set(found) == {_Kind.NODES} and not any(suffix_of(file) in WORKBOOKS for file in judged):
        if shared := _shared_id(judged, settings):
            return Reading(True, tables, shared)
        return as_graph("each row has an id, which merges it with any node of that id in the store")
    return Reading(True, tables, "no file lists edges")


def _kinds(source: Source, alone: bool) -> list[_Kind]:
    with naming_errors(source):
        wanted = (grid for grid in grids(source) if not grid.is_hidden)
        # A sheet that the settings leave out may be past the limits.
        wanted = (grid for grid in wanted if not grid.sheet or is_wanted(grid.name, source.settings))
        return [kind for grid in wanted if (kind := _kind(grid, alone and not grid.sheet))]


def _kind(grid: Grid, alone: bool) -> _Kind | None:
    """None for an empty grid."""
    source = grid.source
    is_tsv = source.suffix == ".tsv"
    try:
        layout = find_layout(grid)
    except BadRecordError:
        # The names in triples may hold stray quotes.
        if is_tsv and _starts_with_triple(source):
            return _Kind.GRAPH
        raise
    if layout is None:
        return None
    grid.point_at(layout.number)
    if grid.kind == "text":
        found = find_header(source)
        header = found.header if found else None
    else:
        header = read_header(layout.headings, source.settings.columns)
    if header is None:
        is_triples = grid.kind != "parquet" and lists_triples(layout, is_usual=is_tsv)
        return _Kind.GRAPH if is_triples else _Kind.TABLE
    if has_graph_headings(header.headings):
        return _Kind.GRAPH
    if "src" not in header.roles:
        return _Kind.NODES
    if header.width != len(layout.headings) or not header.heading("dst").lower().startswith(_EVERYDAY_ENDS):
        return _Kind.GRAPH
    is_bare = alone and not header.properties
    return _Kind.TABLE if _is_period(header, layout, alone) and not is_bare else _Kind.EDGES


def _starts_with_triple(source: Source) -> bool:
    with source.text() as file:
        return next(filter(None, map(str.strip, file)), "").count("\t") == 2


def _is_period(header: Header, layout: Layout, alone: bool) -> bool:
    """Whether what look like an edge's ends are times."""
    rows = [row for row in layout.first_rows if len(row) >= header.width and [*row] != layout.headings]
    pairs = [(cell_text(row[header.roles["src"][0]]), cell_text(row[header.roles["dst"][0]])) for row in rows]
    ends = [end for pair in pairs for end in pair if end]
    # Some may say "open" or "present".
    if 2 * sum(bool(MOMENT.fullmatch(end)) for end in ends) > len(ends):
        return True
    are_years = bool(ends) and all(map(YEAR.fullmatch, ends)) and all(start <= end for start, end in pairs if end)
    return are_years and not alone and "type" not in header.roles


def _shared_id(files: Sequence[Path], settings: StoreSettings) -> str | None:
    """Says which id two different tables have. Files of one name are versions of one table."""
    if len({file.name for file in files}) < 2:
        return None
    # A nameless database spills to disk.
    with closing(sqlite3.connect("")) as db:
        db.execute("CREATE TABLE seen (id TEXT, file TEXT, PRIMARY KEY (id, file)) WITHOUT ROWID")
        for file in files:
            with naming_errors(source := Source(file, settings)):
                ids = ((record.id, file.name) for record in file_records(source) if isinstance(record, Node))
                db.executemany("INSERT OR IGNORE INTO seen VALUES (?, ?)", ids)
        shared = db.execute("SELECT min(file), max(file), id FROM seen GROUP BY id HAVING count(*) > 1").fetchone()
    return "{} and {} both have a row with the id {!r}".format(*shared) if shared else None
