"""The marks in a written question, which say what its phrases stand for."""

import re
from typing import NamedTuple

_MARK = re.compile(r"\[([^\[\]|]+)\|([^\[\]]+)\]")
_TARGET = re.compile(r"=.*|[^+]+")
NOT_HELD = "?"


class Mark(NamedTuple):
    """`targets` are parts of the schema, "=" and a value, "when" for a period, or NOT_HELD."""

    start: int
    end: int
    targets: tuple[str, ...]


def read_marks(marked: str) -> tuple[str, list[Mark]]:
    """The question as it was typed, and its marks."""
    parts = _MARK.split(marked)
    question, marks = parts[0], []
    for phrase, targets, after in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        named = tuple(each.strip() for each in _TARGET.findall(targets))
        marks.append(Mark(len(question), len(question) + len(phrase), named))
        question += phrase + after
    return question, marks
