"""Reads graph files as one stream of checked records, and tells what was read and what was not."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path
from typing import TypeAlias

from graph_service.ingest.formats import reader_of
from graph_service.ingest.formats.json_graphs import native
from graph_service.ingest.formats.linked_data import rdf
from graph_service.ingest.formats.source import Source, naming_errors
from graph_service.ingest.formats.tables import neo4j_admin
from graph_service.ingest.formats.values import storable
from graph_service.ingest.notices import tell
from graph_service.ingest.tidying.bookkeeping import tidy
from graph_service.ingest.tidying.edge_text import typed_by_text
from graph_service.ingest.tidying.id_spaces import IdSpaces
from graph_service.ingest.withholding import Withholding, without_secrets
from graph_service.ingest.workbooks import WORKBOOKS
from graph_service.settings import StoreSettings
from graph_service.stores.records import BadRecordError, Glosses, Record, check
from jev_graph import Edge, InvalidArgumentError, Node
from service_runtime.language.spelling import quote

# A node that lists something under one of these holds its own edges, as in GraphSON.
_EDGE_HOLDERS = frozenset("edges outE inE rels relations relationships neighbors neighbours adjacencies".split())
_ONE_KIND = (".csv", ".tsv", ".txt", ".parquet")
# Is shown each node that is a table's row, with the table's name.
Watch: TypeAlias = Callable[[str, Node], None]


@dataclass
class _Counts:
    nodes: int = 0
    edges: int = 0
    # Where a node seemed to hold edges, and under which key.
    hidden_edges: str = ""


def file_records(source: Source) -> Iterator[Record]:
    """One file's, each checked. Call it under `naming_errors`."""
    for record in reader_of(source.path)(source):
        if not isinstance(record, Glosses) and record.properties and source.format != native.FORMAT:
            tidy(record, source)
        try:
            check(record)
        except BadRecordError:
            if isinstance(record, Glosses) or source.format == native.FORMAT:
                raise
            record.properties = storable(record.properties, source)
            check(record)
        yield record


def read_records(
    files: Sequence[Path], settings: StoreSettings, routine: bool = False, watch: Watch | None = None
) -> Iterator[Record]:
    """An error names its file and line. If the read is `routine`, a file in our own format is read without a word.

    A load, which may be of only part of a graph, has a `watch`.
    """
    withholding = Withholding(settings)
    records = withholding.from_merged(_united(files, settings, routine, withholding, watch))
    shown = without_secrets(records, settings, is_index=watch is None, scope=_version_of(files) if watch else "")
    yield from typed_by_text(shown, settings)
    withholding.check_used(is_whole_graph=watch is None)


def _version_of(files: Sequence[Path]) -> str:
    """Not a hash of what they hold, from which a card's number could be worked back."""
    states = [(str(file.resolve()), file.stat().st_mtime_ns) for file in files if file.exists()]
    return f"{sha256(ascii(states).encode()).hexdigest()[:12]}."


def _united(
    files: Sequence[Path], settings: StoreSettings, routine: bool, withholding: Withholding, watch: Watch | None
) -> Iterator[Record]:
    sources = neo4j_admin.connect([Source(path, settings) for path in files])
    rdf.name_together(sources)
    total = _Counts()
    # A nameless database spills to disk.
    with closing(sqlite3.connect("")) as db:
        spaces = _id_spaces(sources, db, withholding)
        for source in sources:
            with naming_errors(source):
                nodes, edges = total.nodes, total.edges
                for record in _withheld(source, withholding):
                    if isinstance(record, Edge):
                        total.edges += 1
                    elif isinstance(record, Node):
                        total.nodes += 1
                        total.hidden_edges = total.hidden_edges or _hidden_edges(record, source)
                    placed = spaces.place(source, record)
                    if watch and source.structure and isinstance(placed, Node):
                        watch(str(source.path), placed)
                    yield placed
            _report(source, total.nodes - nodes, total.edges - edges, routine)
    if not (total.nodes or total.edges):
        raise InvalidArgumentError("BAD_GRAPH_FILE", f"no node and no edge is in {', '.join(map(str, files[:5]))}")
    if total.hidden_edges and not total.edges:
        message = f"{total.hidden_edges} seems to hold edges, in a form that is not read. Export the graph as GraphML, "
        raise InvalidArgumentError("BAD_GRAPH_FILE", message + "or list the edges apart, with their source and target")


def _withheld(source: Source, withholding: Withholding) -> Iterator[Record]:
    for record in file_records(source):
        withholding.from_record(record, source)
        yield record


def _id_spaces(sources: Sequence[Source], db: sqlite3.Connection, withholding: Withholding) -> IdSpaces:
    spaces = IdSpaces(db)
    # An IRI means one thing in every file.
    local = [source for source in sources if source.suffix not in rdf.FORMATS]
    if len(local) > 1 or any(source.suffix in WORKBOOKS for source in local):
        for source in local:
            with naming_errors(trial := replace(source, notes=source.notes.copy())):
                spaces.see(trial, _withheld(trial, withholding), source.suffix in _ONE_KIND)
        spaces.settle()
    return spaces


def _hidden_edges(node: Node, source: Source) -> str:
    for key in _EDGE_HOLDERS.intersection(node.properties):
        if isinstance(held := node.properties[key], list | dict) and held:
            return f"{source}: {quote(key)}"
    return ""


def _report(source: Source, nodes: int, edges: int, routine: bool) -> None:
    if not (routine and source.format == native.FORMAT):
        counts = [f"{count:,} {what}{'s' * (count != 1)}" for count, what in ((nodes, "node"), (edges, "edge"))]
        tell(f"Read {source.path} as {source.format or native.FORMAT}: {' and '.join(counts)}.")
    for text, count in source.notes.items():
        tell(f"{source.path}: {text}{f': {count:,}' if count else ''}.")
    if source.bookkeeping:
        keys = ", ".join(sorted(source.bookkeeping))
        tell(f"{source.path}: bookkeeping was left out ({keys}). To keep it, set store.keep_bookkeeping: true.")
