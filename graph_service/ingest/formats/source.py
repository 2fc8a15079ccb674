"""A graph file being read: the place in it that an error should name, and what a person should be told of it."""

import gzip
import io
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, cast
from weakref import WeakSet

from graph_service.ingest.limits import Metered, MeteredLines
from graph_service.settings import StoreSettings
from graph_service.stores.records import BadRecordError
from jev_graph import InvalidArgumentError
from service_runtime.language.spelling import quote


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def file_stem(path: Path) -> str:
    return Path(path.stem if path.suffix.lower() == ".gz" else path.name).stem


@dataclass
class Source:
    """A reader names the `format`, keeps `line` or `place` up to date, and raises BadRecordError."""

    path: Path
    settings: StoreSettings
    line: int = 0
    place: str = ""
    format: str = ""
    # What `line` counts, and what separates a text's fields.
    unit: str = "line"
    delimiter: str = ""
    # The sheet being read, and the headings of its edges' ends.
    sheet: str = ""
    end_headings: tuple[str, str] = ("", "")
    # The headings of the columns that give ids, ends, types and labels.
    structure: tuple[str, ...] = ()
    # For neo4j-admin: the file that holds this one's header, and what joins the parts of a composite id.
    header_file: Path | None = None
    id_joiner: str = ""
    # For RDF: the predicates of literals in all the files that are read with this one.
    predicates: set[str] = field(default_factory=set)
    notes: Counter[str] = field(default_factory=Counter)
    # The keys that were left out as a tool's own.
    bookkeeping: set[str] = field(default_factory=set)
    opened: WeakSet[IO[bytes]] = field(default_factory=WeakSet)

    def note(self, text: str, count: int = 0) -> None:
        """Records what was left out or read in another way. The counts of one text add up."""
        self.notes[text] += count

    def left_out(self, what: str, name: str) -> None:
        self.note(f"{what} {quote(name)} was left out")

    @property
    def suffix(self) -> str:
        return suffix_of(self.path)

    def binary(self) -> IO[bytes]:
        opener = gzip.open if self.path.suffix.lower() == ".gz" else open
        file = cast(IO[bytes], opener(self.path, "rb"))
        self.opened.add(file)
        return file

    def metered(self, part: str) -> tuple[io.BufferedReader, Metered]:
        meter = Metered(self.binary(), part)
        return io.BufferedReader(meter), meter

    def text(self, newline: str | None = None) -> IO[str]:
        """To be read by lines, of which none may be too long."""
        return decoded(io.BufferedReader(MeteredLines(self.binary())), newline)

    def __str__(self) -> str:
        sheet, line = (
            f"sheet {quote(self.sheet)}" if self.sheet else "",
            f"{self.unit} {self.line}" if self.line else "",
        )
        return ", ".join(filter(None, (str(self.path), sheet, line, self.place)))


def decoded(file: IO[bytes], newline: str | None = None) -> IO[str]:
    return io.TextIOWrapper(file, encoding="utf-8-sig", newline=newline)


@contextmanager
def naming_errors(source: Source) -> Iterator[None]:
    """Whatever goes wrong in reading the source becomes an error that names the place."""
    try:
        yield
    except BadRecordError as error:
        raise InvalidArgumentError("BAD_GRAPH_FILE", f"{source}: {error}") from None
    except UnicodeDecodeError:
        raise InvalidArgumentError("BAD_GRAPH_FILE", f"{source.path} is not UTF-8 text: save it as UTF-8") from None
    except RecursionError:
        raise InvalidArgumentError("BAD_GRAPH_FILE", f"{source}: the file is nested too deeply") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InvalidArgumentError("BAD_GRAPH_FILE", f"cannot read {source.path}: {error}") from None
    finally:
        # After an error, readers that were stopped halfway still hold theirs.
        for file in source.opened:
            file.close()
