"""Decides from all the rows of a table which are totals, and how each column is spelt, and says what it decided."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, TypeAlias

from graph_service.ingest.formats.source import Source
from graph_service.ingest.tabular.grids import Row
from graph_service.ingest.tabular.numbers import Mark, amount, mark_of, readings
from graph_service.ingest.tabular.spelling import Spelling
from graph_service.ingest.tabular.totals import Totals, find_totals, may_have_totals
from graph_service.ingest.workbooks import NO_RESULT
from graph_service.stores.records import BadRecordError
from service_runtime.language.spelling import quote

# Some rows, as their numbers and their columns.
Batch: TypeAlias = tuple[Sequence[int], Sequence[Row]]
# Starts again each time.
Read: TypeAlias = Callable[[], Iterable[Batch]]
_ROWS_PER_BATCH = 2_000
_LISTED_ROWS = 5
_SETTING = "set store.languages to the file's language, such as [en] for 1,234.5 or [de] for 1.234,5"


def batches(rows: Iterable[tuple[int, Row]]) -> Iterator[Batch]:
    remaining = iter(rows)
    while batch := list(islice(remaining, _ROWS_PER_BATCH)):
        numbers, cells = zip(*batch, strict=True)
        yield numbers, list(zip(*cells, strict=True))


def _rows(read: Iterable[Batch]) -> Iterator[tuple[int, Row]]:
    for numbers, columns in read:
        yield from zip(numbers, zip(*columns, strict=True), strict=True)


def _without(read: Iterable[Batch], numbers: Collection[int]) -> Iterable[Batch]:
    return batches(pair for pair in _rows(read) if pair[0] not in numbers) if numbers else read


@dataclass(frozen=True)
class Cleaning:
    """`notes` are for a person, each with its row's number, or 0. They quote no cell but a number."""

    columns: Sequence[Spelling]
    totals: Collection[int]
    notes: list[tuple[int, str]]

    def apply(self, read: Iterable[Batch]) -> Iterator[list[Row]]:
        """The clean columns of each batch."""
        for _, columns in _without(read, self.totals):
            yield [column.respelled(cells) for column, cells in zip(self.columns, columns, strict=True)]


def plan_cleaning(
    source: Source, read: Read, headings: Sequence[str], shown: Collection[int], with_totals: bool = True
) -> Cleaning:
    """Only the columns that are `shown` are spoken of, or can be refused."""
    columns, suspected = _learn(read, headings, (), looks_for_totals=with_totals)
    totals = Totals()
    if suspected:
        readers = [partial(_amount, column) if column.is_numeric else None for column in columns]
        if (totals := find_totals(_rows(read()), readers)).rows:
            columns, _ = _learn(read, headings, totals.rows)
    notes = [*_of_totals(totals)]
    elsewhere = {text for column in columns if not column.is_text for text in column.markers}
    proven = {mark for column in columns if column.is_numeric for mark in column.proven}
    for place, column in enumerate(columns):
        column.missing = column.missing_values(elsewhere)
        if place in shown:
            _check_saved(source, column)
            notes += _settle_mark(source, column, proven)
            notes += _of_values(column)
    return Cleaning(columns, totals.rows, notes)


def _learn(
    read: Read, headings: Sequence[str], without: Collection[int], looks_for_totals: bool = False
) -> tuple[list[Spelling], bool]:
    """With whether any row may be a total."""
    columns, suspected = [*map(Spelling, headings)], False
    for numbers, cells in _without(read(), without):
        for column, its_cells in zip(columns, cells, strict=True):
            column.see(numbers, its_cells)
        if looks_for_totals and not suspected:
            suspected = may_have_totals(cells, [column.is_text for column in columns])
    return columns, suspected


def _amount(column: Spelling, cell: Any) -> float | None:
    if isinstance(cell, str) and column.proven == {","}:
        cell = readings(cell).get(",", "")
    return amount(cell)


def _check_saved(source: Source, column: Spelling) -> None:
    if column.first_unsaved:
        source.line = column.first_unsaved
        raise BadRecordError(f"{quote(column.heading)} holds {NO_RESULT}")


def _settle_mark(source: Source, column: Spelling, in_table: Collection[Mark]) -> Iterator[tuple[int, str]]:
    """What the column proves beats the setting, which beats the other columns, which beat the file's separator."""
    if not column.is_numeric:
        return
    if len(column.proven) == 1 or not column.ambiguous:
        column.mark = "," if column.proven == {","} else "."
        return
    settings, (number, text) = source.settings, column.ambiguous
    if "languages" in settings.model_fields_set and (mark := mark_of(next(iter(settings.languages), ""))):
        column.mark = mark
        return
    found = readings(text)
    doubt = f"{text} in {quote(column.heading)} may be {found['.']} or {found[',']}"
    # Where the comma is the decimal mark, spreadsheets separate fields with semicolons.
    if not column.proven and in_table == {","} and source.delimiter != ",":
        column.mark = ","
    elif column.proven or (in_table != {"."} and source.delimiter == ";") or ("," in in_table and "," in text):
        source.line = number
        raise BadRecordError(f"{doubt}: {_SETTING}")
    elif in_table != {"."}:
        yield number, f"{doubt}. No other number settles it, so it was read as the first. To say which, {_SETTING}"


def _of_totals(totals: Totals) -> Iterator[tuple[int, str]]:
    for numbers, said in (
        (totals.rows, "rows that are totals of other rows, and were left out"),
        (totals.doubtful, "rows that are called totals but are the sum of no rows, and so were kept"),
    ):
        if numbers:
            listed = ", ".join(map(str, sorted(numbers)[:_LISTED_ROWS]))
            more = f" and {len(numbers) - _LISTED_ROWS:,} more" if len(numbers) > _LISTED_ROWS else ""
            yield 0, f"{said}: {listed}{more}"


def _of_values(column: Spelling) -> Iterator[tuple[int, str]]:
    heading = quote(column.heading)
    if column.missing:
        texts, count = " and ".join(map(quote, sorted(column.missing))), sum(column.markers[t] for t in column.missing)
        yield 0, f"cells of {heading} that say {texts}, and were read as missing: {count:,}"
    if column.is_numeric and "," in (column.mark, *column.proven):
        yield 0, f"{heading} was read with decimal commas"
    if column.is_numeric and (odd := column.others + column.moments):
        yield column.first_other, f"cells of {heading} that hold no number, and count in no sum or ranking: {odd:,}"
