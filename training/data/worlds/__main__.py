"""Checks worlds' files, and prints each line that is wrong."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from service_runtime.language.text import stem, words
from training.data.worlds.gold import Gold
from training.data.worlds.marks import NOT_HELD, read_marks
from training.data.worlds.rows import Rows
from training.data.worlds.shorthand import grain, path_label
from training.data.worlds.spec import Asked, Relation, Spec, SpecError, Table, read_spec

_COMPARED_TEXT = re.compile(r"'((?:[^']|'')*)'")
_NO_VALUE = re.compile(r"[\d:. Q-]*|%.*|.*%|year|quarter|month|week|day|hour|minute|second|\w+day")


def _targets(spec: Spec) -> set[str]:
    holders: dict[str, Table | Relation] = {**spec.tables, **spec.relations}
    columns = {f"{alias}.{name}" for alias, holder in holders.items() for name in holder.columns}
    return {*holders, *columns, *spec.definitions, NOT_HELD, "when"}


def _said(text: str) -> str:
    return " ".join(map(stem, words(text)))


def _faults(asked: Asked, earlier: str, spec: Spec, gold: Gold, values: set[str]) -> Iterator[str]:
    question, marks = read_marks(asked.marked)
    targets = {target for mark in marks for target in mark.targets}
    if "|" in question:
        yield "a mark is broken"
    if unknown := {target for target in targets - _targets(spec) if not target.startswith("=")}:
        yield f"no such target: {', '.join(sorted(unknown))}"
    if asked.labels == ["none"]:
        yield from ["mark what is not held"] * (NOT_HELD not in targets)
        return
    for label in asked.labels:
        if path := path_label(label):
            yield from (f"no such relation: {name}" for name in path.types if name not in spec.relations)
        else:
            gold.rows(label)
        for text in {text.replace("''", "'") for text in _COMPARED_TEXT.findall(label)}:
            if _NO_VALUE.fullmatch(text) or re.search(r"(?i)(contains|with) +'" + re.escape(text), label):
                continue
            if text not in values:
                yield f"no row has the value {text!r}"
            elif not (f"={text}" in targets or _said(text) in _said(question) or f"'{text}'" in earlier):
                yield f"mark the words that mean {text!r}: [words|={text}]"


def check(spec: Spec) -> list[str]:
    rows = Rows(spec)
    gold = Gold(spec, rows)
    for name in (name for name, definition in spec.definitions.items() if not definition.alias):
        grain(name, spec)
    held = [*rows.tables.values(), *([edge.properties for edge in edges] for edges in rows.edges.values())]
    values = {str(value) for table in held for row in table for value in row.values()}
    values |= {f"{one} {other}" for table in held for row in table for one in row.values() for other in row.values()}
    faults, earlier = [], ""
    for asked in spec.questions:
        try:
            found = list(_faults(asked, earlier * asked.follows, spec, gold, values))
        except SpecError as error:
            found = [str(error)]
        faults += [f"{spec.name}:{asked.line}: {fault}" for fault in dict.fromkeys(found)]
        earlier = asked.labels[0]
    return faults


def main() -> bool:
    failed = False
    for path in map(Path, sys.argv[1:]):
        try:
            faults = check(spec := read_spec(path))
            print(*faults, f"{path.stem}: {len(spec.questions)} questions, {len(faults)} faults", sep="\n")
        except (SpecError, RuntimeError) as error:
            print(f"{path.stem}: {error}")
            faults = [str(error)]
        failed |= bool(faults)
    return failed


if __name__ == "__main__":
    sys.exit(main())
