"""Reads graph files, one reader a format."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from graph_service.ingest.formats import delimited, graphml, native, node_link, parquet, rdf, sheets, triples
from graph_service.ingest.formats.json_text import Document
from graph_service.ingest.formats.source import Source, naming_errors, suffix_of
from graph_service.ingest.tabular.grids import WORKBOOKS
from graph_service.settings import StoreSettings, shown_source
from graph_service.stores.records import Glosses, Record, check
from jev_graph import InvalidArgumentError, NotFoundError


def _read_json(source: Source) -> Iterator[Record]:
    document = Document(source)
    content = document.content
    first = content[0] if isinstance(content, list) and content else content
    if isinstance(first, dict) and first.keys() & {"@context", "@graph", "@id"}:
        return rdf.read(source, "jsonld")
    if isinstance(content, dict) and node_link.recognises(content):
        return node_link.read(document)
    return native.read_document(document)


_READERS: dict[str, Callable[[Source], Iterator[Record]]] = {
    ".json": _read_json,
    ".jsonl": native.read_lines,
    ".ndjson": native.read_lines,
    ".csv": delimited.read,
    ".tsv": delimited.read,
    ".txt": triples.read,
    ".graphml": graphml.read,
    ".parquet": parquet.read,
    **dict.fromkeys(WORKBOOKS, sheets.read),
    **dict.fromkeys(rdf.FORMATS, rdf.read),
}
_NOT_GRAPHS = ("readme", "license", "licence", "notice", "copying", "changelog", ".", "~$")


def is_graph_file(path: Path) -> bool:
    return suffix_of(path) in _READERS


def is_paperwork(file: Path) -> bool:
    return file.name.lower().startswith(_NOT_GRAPHS)


def is_part_of_graph(file: Path) -> bool:
    """Of a folder's files. A workbook is one only in a folder with no others."""
    if not (file.is_file() and is_graph_file(file)) or is_paperwork(file) or suffix_of(file) in WORKBOOKS:
        return False
    return _READERS[suffix_of(file)] is not native.read_lines or not native.holds_points(Source(file, StoreSettings()))


def graph_files(path: Path) -> list[Path]:
    """The file itself, or a folder's graph files in name order."""
    if not path.exists():
        raise NotFoundError("NO_SUCH_FILE", f"there is no graph file or folder {shown_source(str(path))}")
    formats = ", ".join(sorted(_READERS))
    if not path.is_dir():
        if not is_graph_file(path):
            raise InvalidArgumentError(
                "UNKNOWN_FORMAT", f"{path} is not a store or a database, and its name ends in none of {formats}"
            )
        return [path]
    entries = sorted(path.iterdir())
    workbooks = [file for file in entries if suffix_of(file) in WORKBOOKS and not is_paperwork(file)]
    files = [*filter(is_part_of_graph, entries)] or workbooks
    if not files:
        raise InvalidArgumentError("UNKNOWN_FORMAT", f"the folder {path} has no graph file ({formats})")
    return files


def read_records(files: Sequence[Path], settings: StoreSettings, may_be_empty: bool = False) -> Iterator[Record]:
    """The files' records, each checked. An error names its file and line."""
    empty = True
    for path in files:
        with naming_errors(source := Source(path, settings)):
            for record in _READERS[source.suffix](source):
                check(record)
                empty = empty and isinstance(record, Glosses)
                yield record
    if empty and not may_be_empty:
        raise InvalidArgumentError("BAD_GRAPH_FILE", f"no node and no edge is in {', '.join(map(str, files[:5]))}")
