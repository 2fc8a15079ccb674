"""Finds the table that each dataset of a model stands for."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import TypeAlias

from graph_service.definitions.errors import UnusableError, defining, wrong
from graph_service.definitions.formats import ossie
from graph_service.query.sql.tables import spelt_as
from service_runtime.language.spelling import quote, unknown

# Whether the configuration keeps a table's column from callers, or with "" for the column, the whole table.
Withheld: TypeAlias = Callable[[str, str], bool]

_QUERY = re.compile(r"(?i)[\s(]*(select|with)\s")
_FILE_ENDING = re.compile(r"(?i)\.(csv|tsv|parquet|xlsx?|ods|jsonl?)$")


def _shortened(source: str) -> Iterator[str]:
    """A source may name a database and a schema that the graph's labels leave out."""
    yield source
    parts = re.sub(r'["`\[\]]', "", _FILE_ENDING.sub("", source)).split(".")
    yield from (".".join(parts[start:]) for start in range(len(parts)))


class Datasets:
    """`tables` is by the name of each dataset that can be used."""

    def __init__(
        self, file: str, model: ossie.Model, known: Collection[str], withheld: Withheld, notes: list[str]
    ) -> None:
        self._names = [dataset.name for dataset in model.datasets]
        self._known, self.withheld = known, withheld
        self.tables: dict[str, str] = {}
        for dataset in model.datasets:
            with defining(f"{file}: the dataset {quote(dataset.name)}", notes):
                self.tables[dataset.name] = self._source(dataset.source)

    def _source(self, source: str) -> str:
        if _QUERY.match(source):
            raise UnusableError("its source is a query: make that a view")
        names = list(_shortened(source))
        table = next(filter(None, (spelt_as(name, self._known) for name in names)), None)
        if table is None and any(self.withheld(name, "") for name in names[-2:]):
            raise UnusableError("its table is hidden")
        if table is None:
            raise wrong(unknown("table", names[-1], self._known))
        if table in self.tables.values():
            raise UnusableError("an earlier dataset has the same source")
        return table

    def table(self, name: str) -> str:
        """Of a dataset, or else of that name."""
        if dataset := spelt_as(name, self._names):
            if dataset not in self.tables:
                raise UnusableError(f"it needs the dataset {quote(dataset)}")
            return self.tables[dataset]
        if table := spelt_as(name, self._known):
            return table
        raise wrong(unknown("dataset", name, {*self._names, *self._known}))

    def columns(self, table: str, names: Iterable[str], known: Collection[str]) -> tuple[str, ...]:
        """As the table spells them."""
        found = []
        for name in names:
            if (column := spelt_as(name, known)) is None and self.withheld(table, name):
                raise UnusableError(f"the column {quote(name)} is hidden")
            if column is None:
                raise wrong(f"for {quote(table)}, {unknown('column', name, known)}")
            found.append(column)
        return tuple(found)
