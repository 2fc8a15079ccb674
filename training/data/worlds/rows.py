"""Fills a world with seeded random rows."""

import random
import re
from collections.abc import Callable
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple, TypeAlias

from faker import Faker

from training.data.worlds.spec import Column, Relation, Spec, SpecError, listed

Row: TypeAlias = dict[str, Any]

_RANGE = re.compile(r"(-?[\d.]*\d)\.\.(-?[\d.]*\d)")
_MOMENTS = re.compile(r"(date|datetime) (\S+)\.\.(\S+)")
_AFTER = re.compile(r"after (.+) (-?\d+)\.\.(\d+) (seconds|minutes|hours|days)")
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,8})(\.\d+)?")
_FAKED = {
    "first_name": "first_name",
    "last_name": "last_name",
    "company": "company",
    "city": "city",
    "country": "country",
    "email": "free_email",
    "phone": "phone_number",
    "address": "street_address",
    "postcode": "postcode",
    "url": "url",
    "username": "user_name",
    "sentence": "sentence",
}
# So many of a table's rows have no children, so that counts of zero and negations have something to find.
_CHILDLESS = 0.15
_FAKERS = {"en": Faker("en_US"), "zh": Faker("zh_CN")}


class Edge(NamedTuple):
    """Its ends are labels and places among their rows."""

    src: tuple[str, int]
    dst: tuple[str, int]
    properties: Row


class Rows:
    def __init__(self, spec: Spec, seed: int = 0) -> None:
        self._spec, self._chance = spec, random.Random(f"{spec.name} {seed}")
        self._faker = _FAKERS[spec.language]
        self._faker.seed_instance(self._chance.random())
        self.tables: dict[str, list[Row]] = {}
        for alias, table in spec.tables.items():
            self.tables[alias] = [{} for _ in range(table.size)]
            self._fill(self.tables[alias], table.columns, alias)
        self.edges = {name: self._join(name, relation) for name, relation in spec.relations.items()}

    def _fill(self, rows: list[Row], columns: dict[str, Column], alias: str) -> None:
        for name, column in columns.items():
            try:
                first, draw = self._source(column, rows, alias)
                for number, row in enumerate(rows):
                    empty = number >= len(first) and self._chance.random() < column.empty
                    row[name] = first[number] if number < len(first) else None if empty else draw(number)
            except (ValueError, KeyError) as error:
                raise SpecError(f"{alias}.{name}: cannot make values of {column.values!r} ({error})") from error

    def _source(self, column: Column, rows: list[Row], alias: str) -> tuple[list[Any], Callable[[int], Any]]:
        """The values of the first rows, and what draws those of the others."""
        written = column.values
        if column.target:
            return self._references(column, alias, len(rows))
        if "," not in written:
            return [], self._generator(written, rows)
        *items, last = [item.replace("\0", ",") for item in listed(written.replace("\\,", "\0"))]
        if last.startswith("+"):
            return _typed(items), self._generator(last[1:].strip(), rows)
        choices = _typed([*items, last])
        return choices, lambda _: self._chance.choice(choices)

    def _references(self, column: Column, alias: str, size: int) -> tuple[list[Any], Callable[[int], Any]]:
        chance, key = self._chance, self._spec.tables[column.target].key
        if not key or column.target not in self.tables:
            raise SpecError("the table that it refers to must come first, and have a key")
        keys = [row[key] for row in self.tables[column.target]]
        if column.target == alias:
            return [None], lambda number: keys[chance.randrange(1 + number // 2)]
        if column.values.endswith(" unique"):
            return keys[:size], lambda _: None
        parents = keys[: max(len(keys) - round(_CHILDLESS * len(keys)), 1)]
        weights = [(rank + 2) ** -0.7 for rank in range(len(parents))]
        return [], lambda _: chance.choices(parents, weights)[0]

    def _generator(self, written: str, rows: list[Row]) -> Callable[[int], Any]:
        chance, faker = self._chance, self._faker
        opening, _, rest = written.partition(" ")
        if opening == "key" and "#" in rest:
            return lambda number: re.sub("#+", lambda run: str(number + 1).zfill(len(run[0])), rest, count=1)
        if opening == "key":
            return lambda number: int(rest or 1) + number
        if opening == "code":
            return lambda _: faker.bothify(rest or "??-####").upper()
        if span := _RANGE.fullmatch(written):
            digits = max(len(bound.partition(".")[2]) for bound in span.groups())
            return lambda _: round(chance.uniform(float(span[1]), float(span[2])), digits or None)
        if moments := _MOMENTS.fullmatch(written):
            return self._moments(self._moment(moments[2]), self._moment(moments[3]), timed=opening == "datetime")
        if after := _AFTER.fullmatch(written):
            earlier = [row[after[1]] for row in rows]
            gaps = [timedelta(**{after[4]: chance.randint(int(after[2]), int(after[3]))}) for _ in rows]
            return lambda number: earlier[number] and earlier[number] + gaps[number]
        if written in _FAKED:
            return lambda _: getattr(faker, _FAKED[written])()
        others: dict[str, Callable[[int], Any]] = {
            "person": self._person,
            "bool": lambda _: chance.random() < 0.4,
            "time": lambda _: f"{chance.randrange(24):02}:{chance.randrange(60):02}",
            "title": lambda _: ("" if self._spec.language == "zh" else " ").join(faker.words(2)).title(),
            "slug": lambda _: "-".join(_FAKERS["en"].words(2)).lower(),
        }
        if written not in others:
            raise SpecError("it is no range, list or generator; a list of one value needs the value twice")
        return others[written]

    def _person(self, _: int) -> str:
        faker = self._faker
        return str(faker.name()) if self._spec.language == "zh" else f"{faker.first_name()} {faker.last_name()}"

    def _moment(self, text: str) -> datetime:
        return self._spec.now if text == "now" else datetime.fromisoformat(text + "-01-01" * (len(text) == 4))

    def _moments(self, first: datetime, last: datetime, timed: bool) -> Callable[[int], date]:
        def draw(_: int) -> date:
            moment = first + timedelta(seconds=self._chance.randint(0, int((last - first).total_seconds())))
            return moment if timed else moment.date()

        return draw

    def _join(self, name: str, relation: Relation) -> list[Edge]:
        """Within one label an edge leads to an earlier node, so that there are chains and no cycles."""
        edges = []
        for src in dict.fromkeys(src for src, _ in relation.ends):
            for number in range(len(self.tables[src])):
                ends = [
                    (dst, place)
                    for start, dst in relation.ends
                    if start == src
                    for place in range(number if dst == src else len(self.tables[dst]))
                ]
                weights = [(place + 3) ** -0.7 for _, place in ends]
                drawn = self._chance.choices(ends, weights, k=self._chance.randint(*relation.fan)) if ends else []
                edges += [Edge((src, number), end, {}) for end in dict.fromkeys(drawn)]
        self._fill([edge.properties for edge in edges], relation.columns, name)
        return edges


def _typed(items: list[str]) -> list[Any]:
    if not all(_NUMBER.fullmatch(item) for item in items):
        return list(items)
    return [float(item) if "." in "".join(items) else int(item) for item in items]
