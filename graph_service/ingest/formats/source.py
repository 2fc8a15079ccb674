"""A graph file being read, and the place in it that an error should name."""

import gzip
import io
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, cast

from graph_service.settings import StoreSettings
from graph_service.stores.records import BadRecordError
from jev_graph import InvalidArgumentError


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


@dataclass
class Source:
    """A reader keeps `line` or `place` up to date, and raises BadRecordError."""

    path: Path
    settings: StoreSettings
    line: int = 0
    place: str = ""
    # For a line that is only worth finding once there is an error.
    find_line: Callable[[], int] | None = None

    @property
    def suffix(self) -> str:
        return suffix_of(self.path)

    def binary(self) -> IO[bytes]:
        return cast(IO[bytes], gzip.open(self.path)) if self.path.suffix.lower() == ".gz" else self.path.open("rb")

    def text(self, newline: str | None = None) -> IO[str]:
        return io.TextIOWrapper(self.binary(), encoding="utf-8-sig", newline=newline)

    def __str__(self) -> str:
        line = self.find_line() if self.find_line else self.line
        return ", ".join(filter(None, (str(self.path), f"line {line}" if line else "", self.place)))


@contextmanager
def naming_errors(source: Source) -> Iterator[None]:
    """Whatever goes wrong in reading the source becomes an error that names the place."""
    try:
        yield
    except BadRecordError as error:
        raise InvalidArgumentError("BAD_GRAPH_FILE", f"{source}: {error}") from None
    except UnicodeDecodeError:
        raise InvalidArgumentError("BAD_GRAPH_FILE", f"{source.path} is not UTF-8 text: save it as UTF-8") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InvalidArgumentError("BAD_GRAPH_FILE", f"cannot read {source.path}: {error}") from None
