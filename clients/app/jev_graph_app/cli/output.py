"""How commands print: JSON, tables and progress. Users' text is never read as markup."""

import json
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from rich import progress
from rich.console import Console
from rich.table import Table
from rich.text import Text

from jev_graph._shared.terminal import escaped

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


@contextmanager
def counting(quiet: bool) -> Iterator[Callable[[str, int], None]]:
    """Gives a function that adds to the count of a named stage."""
    columns = progress.SpinnerColumn(), "{task.description}", "{task.fields[count]}", progress.TimeElapsedColumn()
    with progress.Progress(*columns, console=Console(stderr=True), disable=quiet) as display:
        counts: Counter[str] = Counter()
        task = display.add_task("Reading", total=None, count="")

        def advance(stage: str, count: int) -> None:
            counts[stage] += count
            display.update(task, description=stage, count=f"{counts[stage]:,} records" if counts[stage] else "")

        yield advance
        advance("Done", 0)


def silently(items: Sequence[T], title: str) -> Iterable[T]:
    return items
