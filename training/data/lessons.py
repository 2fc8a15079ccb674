"""What the prepare stage leaves for the others: each graph's catalog, with questions and what they mean."""

import zlib
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from explorer_service.reading.catalog import Catalog, Item
from explorer_service.reading.grammar.forms import Form
from explorer_service.reading.linking.literals import Literal

# One graph in so many is kept from the network, so that the judge learns on graphs that are new to it.
_HELD_BACK = 11
NOW = datetime(2024, 9, 18, 12)


class Label(NamedTuple):
    """Words that stand for one of `parts`. With none, the graph does not hold what they stand for."""

    words: range
    parts: tuple[Item | Literal, ...] = ()


@dataclass
class Lesson:
    """Any of `forms` is right, and with none, nothing is. `earlier` names the previous reading's actions.

    If it is `marked`, a word that has no label and spells nothing in the form is filler.
    """

    question: str
    literals: list[Literal]
    forms: list[Form]
    labels: list[Label] = field(default_factory=list)
    earlier: list[str] = field(default_factory=list)
    marked: bool = False


class Quiz(NamedTuple):
    """A question to ask of the whole explorer. `hidden` is a column that its graph is served without."""

    question: str
    rows: list[list[Any]]
    graph: Path
    now: datetime = NOW
    after: tuple[str, ...] = ()
    hidden: str = ""


@dataclass
class Course:
    """`graph` is what decides whether it is held back. `other_names` are those that an item might have had."""

    source: str
    graph: str
    catalog: Catalog
    lessons: list[Lesson] = field(default_factory=list)
    quizzes: list[Quiz] = field(default_factory=list)
    other_names: dict[Item, list[str]] = field(default_factory=dict)
    # Why questions were left out, each with an example.
    dropped: list[tuple[str, str]] = field(default_factory=list)


def is_held_back(graph: str) -> bool:
    return graph == "held back" or (graph not in ("planted", "taught") and zlib.crc32(graph.encode()) % _HELD_BACK == 0)
