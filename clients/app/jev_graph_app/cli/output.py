"""How commands print: JSON, tables and progress. Users' text is never read as markup."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import TypeVar

from rich import progress
from rich.console import Console
from rich.table import Table
from rich.text import Text

from jev_graph._console import escaped

T = TypeVar("T")


def print_json(value: object) -> None:
    # JSON is UTF-8 whatever the terminal's encoding.
    sys.stdout.flush()
    sys.stdout.buffer.write(escaped(json.dumps(value, ensure_ascii=False)).encode() + b"\n")
    sys.stdout.buffer.flush()


def note(text: str) -> None:
    print(escaped(text), file=sys.stderr)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(box=None, pad_edge=False)
    for heading in headings:
        table.add_column(heading, overflow="fold")
    for row in rows:
        table.add_row(*(Text(escaped(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else 200).print(table)


def track(items: Sequence[T], title: str) -> Iterable[T]:
    return progress.track(items, title, console=Console(stderr=True))


def silently(items: Sequence[T], title: str) -> Iterable[T]:
    return items
