"""Which files hold a graph, and which reader each takes."""

from collections.abc import Callable, Iterator
from pathlib import Path

from graph_service.ingest.formats import cypher, edge_lists
from graph_service.ingest.formats.attributed import gexf, gml, graphml
from graph_service.ingest.formats.json_graphs import json_files
from graph_service.ingest.formats.linked_data import rdf
from graph_service.ingest.formats.source import Source, suffix_of
from graph_service.ingest.formats.tables import delimited, graphrag, sheets
from graph_service.ingest.workbooks import WORKBOOKS
from graph_service.settings import StoreSettings, shown_source
from graph_service.stores.records import Record
from jev_graph import InvalidArgumentError, NotFoundError

Reader = Callable[[Source], Iterator[Record]]

_JOINED: dict[str, Reader] = {
    ".json": json_files.read,
    ".jsonl": json_files.read_lines,
    ".ndjson": json_files.read_lines,
    **dict.fromkeys((".csv", ".tsv", ".txt"), delimited.read),
    ".graphml": graphml.read,
    ".parquet": sheets.read,
    **dict.fromkeys(rdf.FORMATS, rdf.read),
}
# Beside a graph's other files, these are likely to be a copy of it or a drawing. A folder's first kind is read.
_APART: list[dict[str, Reader]] = [
    dict.fromkeys(WORKBOOKS, sheets.read),
    {
        ".gexf": gexf.read,
        ".gml": gml.read,
        **dict.fromkeys((".net", ".pajek"), edge_lists.read_pajek),
        **dict.fromkeys((".edgelist", ".edges"), edge_lists.read_edges),
        ".adjlist": edge_lists.read_adjacency,
    },
    dict.fromkeys(cypher.SUFFIXES, cypher.refuse),
]
_READERS = {suffix: reader for readers in (_JOINED, *_APART) for suffix, reader in readers.items()}
_NOT_GRAPHS = ("readme", "license", "licence", "notice", "copying", "changelog", ".", "~$")
# What LightRAG keeps beside its graph: documents, caches and vectors.
_LIGHTRAG_STORES = ("kv_store_", "vdb_", "faiss_index_")


def reader_of(path: Path) -> Reader:
    return graphrag.read if graphrag.is_table(path) else _READERS[suffix_of(path)]


def is_graph_file(path: Path) -> bool:
    return suffix_of(path) in _READERS


def is_paperwork(file: Path) -> bool:
    return file.name.lower().startswith(_NOT_GRAPHS)


def is_part_of_graph(file: Path) -> bool:
    """Of a folder's files."""
    reader = _JOINED.get(suffix_of(file))
    if not (reader and file.is_file()) or is_paperwork(file):
        return False
    if reader is json_files.read:
        return not file.name.startswith(_LIGHTRAG_STORES)
    return reader is not json_files.read_lines or not json_files.holds_points(Source(file, StoreSettings()))


def graph_files(path: Path) -> list[Path]:
    """The file itself, or a folder's graph files in name order."""
    if not path.exists():
        raise NotFoundError("NO_SUCH_FILE", f"there is no graph file or folder {shown_source(str(path))}")
    formats = ", ".join(sorted(_READERS.keys() - cypher.SUFFIXES))
    if not path.is_dir():
        if not is_graph_file(path):
            raise InvalidArgumentError(
                "UNKNOWN_FORMAT", f"{path} is not a store or a database, and its name ends in none of {formats}"
            )
        return [path]
    entries = [file for file in sorted(path.iterdir()) if file.is_file() and not is_paperwork(file)]
    apart = ([file for file in entries if suffix_of(file) in readers] for readers in _APART)
    files = graphrag.tables_in(path) or [*filter(is_part_of_graph, entries)] or next(filter(None, apart), [])
    if not (files := files or graphrag.tables_in(path, below=True)):
        raise InvalidArgumentError("UNKNOWN_FORMAT", f"the folder {path} has no graph file ({formats})")
    return files
