"""A table with a column for each year gets a second table, with a row for each year, to be asked by year."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from graph_service.stores.sql.schema.tables import Table
from service_runtime.language.text import identifier_words, stem

YEAR_COLUMN = "year"
_YEAR = re.compile(r"(?<![0-9])(?:1[89]|20)[0-9]{2}(?![0-9])")
_YEAR_MARKS = frozenset("y yr fy cy x year in".split())
_SAYS_NO_MEASURE = frozenset(map(stem, "by per of the and data table sheet export year yearly annual wide".split()))


@dataclass(frozen=True)
class Series:
    """`measures` gives, for each thing measured, its column in each year."""

    name: str
    measures: dict[str, dict[int, str]]

    @property
    def years(self) -> list[int]:
        return sorted({year for columns in self.measures.values() for year in columns})

    @property
    def columns(self) -> set[str]:
        return {column for columns in self.measures.values() for column in columns.values()}


def find_series(table: Table, figures: Collection[str]) -> Series | None:
    """`figures` are the columns that may be part of one: those of numbers, and not hidden."""
    if any(name.casefold() == YEAR_COLUMN for name in table.columns):
        return None
    found: defaultdict[str, dict[int, str]] = defaultdict(dict)
    for name in (name for name in table.columns if name in figures):
        words = [word for word in identifier_words(_YEAR.sub(" ", name)) if word not in _YEAR_MARKS]
        # 2024-03 and 2023-2024 are no years.
        if len(years := set(_YEAR.findall(name))) == 1 and not any(map(str.isdigit, words)):
            if int(year := years.pop()) in found["_".join(words)]:
                return None
            found["_".join(words)][int(year)] = name
    measures = {measure: columns for measure, columns in found.items() if len(columns) > 1}
    if not measures:
        return None
    taken = {name.casefold() for name in table.columns} | measures.keys()
    unnamed = next(
        name for name in (_measure_in(table.name, table.columns), "value", "yearly_value") if name not in taken
    )
    return Series(f"{table.name}_by_year", {measure or unnamed: columns for measure, columns in measures.items()})


def _measure_in(name: str, headings: Iterable[str]) -> str:
    """What town_population says that its column "town" does not."""
    known = _SAYS_NO_MEASURE | {stem(word) for heading in headings for word in identifier_words(heading)}
    return "_".join(word for word in identifier_words(name) if word.isalpha() and stem(word) not in known) or "value"


def labelling_columns(table: Table, series: Series, figures: Collection[str]) -> list[str]:
    """Those that say what a row is about. Another figure, such as a town's area, would be summed once for each year."""
    referring = {name for key in table.foreign_keys for name in key.columns}
    return [name for name in table.columns if name not in series.columns and (name not in figures or name in referring)]
