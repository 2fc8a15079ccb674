"""Reads graph files, one reader a format."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from graph_service.formats import native, triples
from graph_service.formats.source import Source
from graph_service.records import BadRecordError, Record, check
from jev_graph import InvalidArgumentError, NotFoundError

_READERS: dict[str, Callable[[Source], Iterator[Record]]] = {
    ".json": native.read_document,
    ".jsonl": native.read_lines,
    ".ndjson": native.read_lines,
    ".tsv": triples.read,
    ".txt": triples.read,
}
_NOT_GRAPHS = ("readme", "license", "licence", "notice", "copying", "changelog", ".")


def graph_files(path: Path) -> list[Path]:
    """The file itself, or a folder's graph files in name order."""
    if not path.exists():
        raise NotFoundError("NO_SUCH_FILE", f"there is no graph file or folder {path}")
    formats = ", ".join(sorted(_READERS))
    if not path.is_dir():
        if Source(path).suffix not in _READERS:
            raise InvalidArgumentError(
                "UNKNOWN_FORMAT", f"{path} is not a store, and its name ends in none of {formats}"
            )
        return [path]
    files = [
        file
        for file in sorted(path.iterdir())
        if file.is_file() and Source(file).suffix in _READERS and not file.name.lower().startswith(_NOT_GRAPHS)
    ]
    if not files:
        raise InvalidArgumentError("UNKNOWN_FORMAT", f"the folder {path} has no graph file ({formats})")
    return files


def read_records(files: Sequence[Path]) -> Iterator[Record]:
    """The files' records, each checked. An error names its file and line."""
    for path in files:
        source = Source(path)
        try:
            for record in _READERS[source.suffix](source):
                check(record)
                yield record
        except BadRecordError as error:
            raise InvalidArgumentError("BAD_GRAPH_FILE", f"{source}: {error}") from None
        except UnicodeDecodeError:
            raise InvalidArgumentError("BAD_GRAPH_FILE", f"{path} is not UTF-8 text: save it as UTF-8") from None
        except (OSError, EOFError, zlib.error) as error:
            raise InvalidArgumentError("BAD_GRAPH_FILE", f"cannot read {path}: {error}") from None
