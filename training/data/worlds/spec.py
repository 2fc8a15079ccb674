"""Reads a world's file."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

WRITTEN = Path(__file__).with_name("written")


class SpecError(ValueError):
    """A line that does not follow the format."""


@dataclass
class Column:
    """The first of `names` is the one that labels use. `empty` is the share of rows with no value."""

    names: list[str]
    values: str
    empty: float = 0.0
    meanings: dict[str, str] = field(default_factory=dict)

    @property
    def target(self) -> str:
        """The alias of the table that it refers to, if it is a foreign key."""
        return self.values.split()[1] if self.values.startswith("->") else ""


@dataclass
class Table:
    """A table, or in a graph a label. There its alias is its name."""

    names: list[str]
    alias: str
    size: int
    columns: dict[str, Column] = field(default_factory=dict)

    @property
    def key(self) -> str | None:
        return next((name for name, column in self.columns.items() if column.values.split()[0] == "key"), None)


@dataclass
class Relation:
    """A name that starts with ~ points the other way. `fan` is the fewest and the most edges from a node."""

    names: list[str]
    ends: list[tuple[str, str]]
    fan: tuple[int, int]
    columns: dict[str, Column] = field(default_factory=dict)


class Definition(NamedTuple):
    """A metric has no `alias`. Nobody could guess what a `private` one means."""

    alias: str
    names: list[str]
    sql: str
    private: bool


class Asked(NamedTuple):
    """`labels` holds more than one if the question is ambiguous."""

    line: int
    marked: str
    labels: list[str]
    follows: bool


@dataclass
class Spec:
    name: str
    now: datetime = datetime(2025, 1, 1)
    language: str = "en"
    is_graph: bool = False
    tables: dict[str, Table] = field(default_factory=dict)
    relations: dict[str, Relation] = field(default_factory=dict)
    # By name for a metric, and by "alias.name" for a field or a filter.
    definitions: dict[str, Definition] = field(default_factory=dict)
    questions: list[Asked] = field(default_factory=list)


def listed(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def read_spec(path: Path) -> Spec:
    spec = Spec(path.stem)
    columns: dict[str, Column] = {}
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        try:
            if " => " in line:
                question, _, labels = line.rpartition(" => ")
                alternatives = [label.strip() for label in labels.split(" ?? ")]
                spec.questions.append(Asked(number, question.removeprefix("+ "), alternatives, line.startswith("+ ")))
            elif line.strip() and not line.startswith("#"):
                columns = _read_line(spec, line, columns)
        except (ValueError, KeyError) as error:
            raise SpecError(f"{path.name}:{number}: {type(error).__name__}: {error}") from error
    return spec


def _read_line(spec: Spec, line: str, columns: dict[str, Column]) -> dict[str, Column]:
    """Gives the columns that an indented line would join."""
    opening, _, rest = line.partition(" ")
    match opening, [part.strip() for part in re.split(r"(?<!\|)\|(?!\|)", rest)]:
        case "now", [moment]:
            spec.now = datetime.fromisoformat(moment)
        case "language", ["en" | "zh" as language]:
            spec.language = language
        case "table" | "node", [title, others, size]:
            name, alias = title.rsplit(maxsplit=1) if opening == "table" else (title, title)
            if alias in spec.tables:
                raise SpecError(f"{alias} is taken")
            spec.is_graph = opening == "node"
            spec.tables[alias] = Table([name, *listed(others)], alias, int(size), columns := {})
        case "edge", [name, others, joins, fan]:
            ends = [tuple(end.strip() for end in join.split(">")) for join in listed(joins)]
            least, most = map(int, fan.split(".."))
            pairs = [(spec.tables[src].alias, spec.tables[dst].alias) for src, dst in ends]
            spec.relations[name] = Relation([name, *listed(others)], pairs, (least, most), columns := {})
        case "", [name, others, values, *options] if values and len(options) <= 1:
            empty = float(options[0].removesuffix("% empty")) / 100 if options else 0
            columns[name] = Column([name, *listed(others)], values, empty)
        case "metric" | "metric!" | "field" | "field!" | "filter" | "filter!", [title, others, sql]:
            alias, _, name = title.rpartition(".")
            spec.definitions[title] = Definition(alias, [name, *listed(others)], sql, opening.endswith("!"))
        case "means", [title, meanings]:
            alias, name = title.split(".", 1)
            pairs = [(code, words) for code, words in (each.split(":") for each in listed(meanings))]
            spec.tables[alias].columns[name].meanings = {code.strip(): words.strip() for code, words in pairs}
        case _:
            raise SpecError("this is not a line of the format")
    return columns
