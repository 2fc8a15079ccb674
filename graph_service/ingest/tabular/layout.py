"""Finds the table in a grid: its header below any titles, and its rows above any footnotes."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice, zip_longest

from graph_service.ingest.tabular.grids import FIRST_ROWS, Grid, NumberedRows, Row
from graph_service.ingest.tabular.numbers import readings
from graph_service.query.profile.notations import names_codes
from graph_service.stores.records import BadRecordError, as_value
from service_runtime.language.spelling import quote

NUMBER = re.compile(r"[-+]?\d+([.,]\d+)*")
MOMENT = re.compile(
    r"(\d{4}[-/.]\d\d?([-/.]\d\d?)?|\d\d?[-/.]\d\d?[-/.]\d{2,4}|\d\d?[- ][a-z]{3,9}\.?[- ]\d{2,4}"
    r"|[a-z]{3,9}\.? (\d\d?, )?\d{4}|\d\d?:\d\d)([T :][\d:. +TZAPM-]*)?",
    re.IGNORECASE,
)
YEAR = re.compile(r"(1[89]|20)\d\d")
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum:?|summe|gesamt|合计|总计", re.IGNORECASE)
# In a narrower table, a row with one cell is as likely a row as a footnote.
_NARROWEST_WITH_FOOTNOTES = 3
# Room for (EUR/kWh).
_LONGEST_UNIT = 10


@dataclass(frozen=True)
class Layout:
    """`headings` has "" for a column with none. `titles` are the rows above row `number` that are not empty."""

    number: int
    headings: list[str]
    titles: list[Row]
    first_rows: list[Row]


def cell_text(cell: object) -> str:
    return str(as_value(cell))


def _filled(row: Row) -> int:
    return len(row) - row.count("")


def _starts_with_long_title(numbered: Sequence[tuple[int, Row]]) -> bool:
    """Whether the first line has more commas than the table has, and only it stands apart."""
    if len(numbered) < 3:
        return False
    (first, title), (second, _), (third, _) = numbered[:3]
    return second > first + 1 and third == second + 1 and all(len(row) < _filled(title) for _, row in numbered[1:])


def find_layout(grid: Grid) -> Layout | None:
    """None if the grid is empty."""
    with closing(grid.read()) as rows:
        numbered = [(number, row) for number, row in islice((pair for pair in rows if _filled(pair[1])), FIRST_ROWS)]
    if not numbered:
        return None
    has_long_title = grid.kind == "text" and _starts_with_long_title(numbered)
    widest = max(_filled(row) for _, row in numbered[has_long_title:])

    def is_title(place: int) -> bool:
        number, row = numbered[place]
        if has_long_title and not place:
            return True
        if grid.kind == "parquet" or _filled(row) == widest:
            return False
        if _filled(row) == 1:
            return True
        # A title may hold a comma, or be a label and its value.
        is_narrow, is_set_apart = len(row) < widest, numbered[place + 1][0] > number + 1
        if _filled(row) * 2 > widest:
            return is_narrow and is_set_apart
        return is_narrow or is_set_apart or cell_text(row[0]).endswith(":")

    start = next(place for place in range(len(numbered)) if not is_title(place))
    texts = [[" ".join(cell_text(cell).split()) for cell in row] for _, row in numbered[start:]]
    headings, last = texts[0], start
    if grid.kind != "parquet" and _has_two_rows(grid, [number for number, _ in numbered[start:]], texts):
        headings, last = _joined(texts[0], texts[1]), start + 1
    while not headings[-1]:
        headings.pop()
    titles, below = ([row for _, row in part] for part in (numbered[:start], numbered[last + 1 :]))
    return Layout(numbered[last][0], headings, titles, below)


def _is_value(text: str) -> bool:
    return bool(readings(text) or MOMENT.fullmatch(text))


def _has_two_rows(grid: Grid, numbers: Sequence[int], rows: Sequence[Sequence[str]]) -> bool:
    """Whether the first row names groups of columns, and the second is unlike the rest."""
    if len(rows) < 3 or numbers[1] != numbers[0] + 1:
        return False
    pairs = list(zip_longest(rows[0], rows[1], fillvalue=""))
    spanned = [at for at, (upper, lower) in enumerate(pairs) if at and lower and upper in ("", pairs[at - 1][0])]
    if not spanned or any(_is_value(lower) and not _is_period(lower) for _, lower in pairs):
        return False
    if any(merge.top == numbers[0] - 1 for merge in grid.merges()):
        return True

    def stands_out(column: int) -> bool:
        heading, below = pairs[column][1], [row[column] for row in rows[2:] if column < len(row) and row[column]]
        values = [text for text in below if _is_value(text) and not (_is_period(heading) and _is_period(text))]
        return bool(heading) and 2 * len(values) > len(below)

    periods = [at for at, (_, lower) in enumerate(pairs) if _is_period(lower)]
    return len(periods) != 1 and (all(map(stands_out, periods)) if periods else any(map(stands_out, range(len(pairs)))))


def _is_period(text: str) -> bool:
    return bool(YEAR.fullmatch(text) or MOMENT.fullmatch(text))


def _joined(upper: Sequence[str], lower: Sequence[str]) -> list[str]:
    """The lower headings alone if they are complete, as "city" is, and else after their groups, as in "Price min"."""
    pairs = list(zip_longest(upper, lower, fillvalue=""))
    filled = [own.casefold() for group, own in pairs if group or own]
    if all(filled) and len(set(filled)) == len(filled) and not any(map(_is_period, filled)):
        return [own for _, own in pairs]
    headings, group = [], ""
    for above, own in pairs:
        group = (above or group) if own else ""
        headings.append(" ".join(dict.fromkeys(filter(None, (group, own)))) or above)
    return headings


def check_headings(grid: Grid, layout: Layout) -> None:
    grid.point_at(layout.number)
    headings = [heading for heading in layout.headings if heading]
    if grid.kind != "parquet" and (value := _value_among(headings)):
        raise BadRecordError(f"expected a header, and {quote(value)} looks like a value: add a row of headings")
    seen = set()
    for heading in headings:
        if "\0" in heading:
            raise BadRecordError("the header holds a NUL, so this is not UTF-8 text: save it as UTF-8")
        if heading.casefold() in seen:
            raise BadRecordError(f"the header has {quote(heading)} twice: rename one")
        seen.add(heading.casefold())


def _value_among(headings: Sequence[str]) -> str | None:
    """After the first heading, years, dates and 1, 2, 3 may be headings too."""
    values = [heading for heading in headings if NUMBER.fullmatch(heading) or MOMENT.fullmatch(heading)]
    if not values or values[0] == headings[0]:
        return next(iter(values), None)
    counts_up = values == [str(number + 1) for number in range(len(values))]
    is_series = all(map(YEAR.fullmatch, values)) or all(map(MOMENT.fullmatch, values)) or counts_up
    return None if is_series and len(values) > 1 else values[0]


def rows_below(grid: Grid, layout: Layout, note: Callable[[int, str], None]) -> NumberedRows:
    """A cell that is merged over several rows is in each of them, unless it is an amount, which a sum counts once."""
    spans = {(merge.top + 1, merge.left): merge.bottom + 1 for merge in grid.merges() if merge.bottom > merge.top}
    tops = {top for top, _ in spans}
    # By column: the cell, and the last row that it is in.
    running: dict[int, tuple[object, int]] = {}
    amounts: set[int] = set()
    with closing(grid.read()) as rows:
        for number, row in rows:
            if number <= layout.number:
                continue
            if running and _filled(row):
                running = {column: span for column, span in running.items() if span[1] >= number}
                row = [running[column][0] if column in running else cell for column, cell in enumerate(row)]
            for column, cell in enumerate(row[: len(layout.headings)]) if number in tops else ():
                if (number, column) not in spans:
                    continue
                if not _is_amount(cell, layout.headings[column], is_first=not _filled(row[:column])):
                    running[column] = cell, spans[number, column]
                elif column not in amounts:
                    amounts.add(column)
                    note(number, f"a merged number in {quote(layout.headings[column])} counts only in its first row")
            yield number, row


def _is_amount(cell: object, heading: str, is_first: bool) -> bool:
    is_number = type(cell) in (int, float)
    return is_number and not (is_first or names_codes(heading) or "year" in heading.lower())


def body(grid: Grid, layout: Layout, note: Callable[[int, str], None]) -> Iterator[tuple[int, Row]]:
    """The rows below the header, each as wide as it. `note` is told the number of a row that is left out, and why."""
    width = len(layout.headings)
    # The first column may be a data frame's row numbers.
    unnamed = [column for column, heading in enumerate(layout.headings) if column and not heading]
    may_have_footer = grid.kind != "parquet"
    held: list[tuple[int, Row]] = []
    after_gap = False

    has_units = may_have_footer and _starts_with_units(layout)

    def checked(number: int, row: Row) -> tuple[int, Row]:
        if len(row) == width and not unnamed:
            return number, row
        grid.point_at(number)
        if grid.kind == "text" and (len(row) < width or _filled(row[width:])):
            raise BadRecordError(f"the row has {len(row)} fields, and the header on line {layout.number} has {width}")
        for column in (*unnamed, *range(width, len(row))):
            if row[column] != "" and column not in grid.hidden_columns():
                raise BadRecordError(f"column {column + 1} holds {quote(cell_text(row[column]))}, but has no heading")
        return number, row[:width]

    with closing(rows_below(grid, layout, note)) as rows:
        for number, row in rows:
            filled = _filled(row)
            if not may_have_footer:
                yield number, row
            elif not filled:
                after_gap = True
            elif has_units:
                has_units = False
                note(number, "the row gives units, and was left out")
            elif row[0] == layout.headings[0] and [*row[:width]] == layout.headings and width > 1:
                continue  # files joined end to end repeat their header
            elif (filled == 1 and after_gap and width >= _NARROWEST_WITH_FOOTNOTES) or _is_total(row):
                held.append((number, row))
            else:
                yield from (checked(*pair) for pair in held)
                held, after_gap = [], False
                yield checked(number, row)
    for number, row in held:
        what = "a total" if _is_total(row) else "a footnote"
        note(number, f"{quote(cell_text(next(cell for cell in row if cell != '')))} is {what}, and was left out")


def _starts_with_units(layout: Layout) -> bool:
    """Whether the first row has only the likes of "kg" and "$", each above a column of numbers."""
    rows = [row for row in layout.first_rows if len(row) >= len(layout.headings)]
    if len(rows) < 2 or rows[0] is not layout.first_rows[0] or rows[0][0] != "":
        return False

    def is_unit(column: int) -> bool:
        unit, *below = (cell_text(row[column]) for row in rows)
        has_numbers = any(below) and all(map(NUMBER.fullmatch, filter(None, below)))
        return has_numbers and len(unit) <= _LONGEST_UNIT and not unit[0].isdigit() and not NUMBER.fullmatch(unit)

    filled = [column for column in range(len(layout.headings)) if rows[0][column] != ""]
    return len(filled) == _filled(rows[0]) and all(map(is_unit, filled))


def _is_total(row: Row) -> bool:
    first = row[0] if row[0] != "" else next(cell for cell in row if cell != "")
    if not (isinstance(first, str) and _TOTAL.fullmatch(first)):
        return False
    others = [cell_text(cell) for cell in row if cell not in ("", first)]
    return len(row) > 1 and not any(letter.isalpha() for cell in others for letter in cell)
