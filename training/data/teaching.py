"""Makes a lesson of a question and its query: the form that gives its gold rows, and what each word stands for."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from explorer_service.evaluation.measures.rows import filled_rows, same_rows
from explorer_service.reading.catalog import Item
from explorer_service.reading.grammar.compiling import compile_form
from explorer_service.reading.grammar.compiling.parts import Json
from explorer_service.reading.grammar.forms import Aggregate, Form, UnsayableError, find
from explorer_service.reading.grammar.holding import held_by
from explorer_service.reading.linking.links import MOST_WORDS, Link, Linked
from explorer_service.reading.linking.literals import Literal
from explorer_service.reading.linking.pruning import PrunedSchema
from explorer_service.reading.model.derivation import Space, steps_of
from explorer_service.reading.model.inputs import Inputs
from jev_graph._shared.wire import read_value
from jev_graph.v1.query_pb2 import Table
from service_runtime.language.text import tokenize
from training.data.desk import Desk, first_cells
from training.data.lessons import NOW, Label, Lesson
from training.data.lifting import forms_for
from training.data.lifting.constants import spelling
from training.data.lifting.setting import Setting

Rows = Sequence[Sequence[Any]]


@dataclass
class Asked:
    """A question with what is known of it. With no `rows`, the likeliest form is taken on trust."""

    question: str
    now: datetime = NOW
    rows: Rows | None = None
    labels: list[Label] = field(default_factory=list)
    values: dict[str, range] = field(default_factory=dict)
    marked: bool = False
    earlier: Form | None = None
    earlier_rows: Rows | None = None


async def setting_of(desk: Desk, asked: Asked) -> Setting:
    if not 0 < len(tokenize(asked.question)) <= MOST_WORDS:
        raise UnsayableError("a question that is empty or too long")
    linked = await desk.link(asked.question, asked.now, asked.earlier)
    setting = Setting(linked, asked.now, labels=asked.labels, values=asked.values, previous=asked.earlier)
    setting.answers, setting.marked = first_cells(asked.earlier_rows), asked.marked
    if desk.profile:
        setting.keys = desk.profile.keys
    return setting


def check_grammar(form: Form, setting: Setting) -> None:
    """Raises UnsayableError unless the reader could choose it."""
    steps_of(form, Space(Inputs(PrunedSchema(setting.linked, needed=held_by(form, setting.catalog)))))
    compile_form(form, setting.catalog, setting.now)


async def form_of(desk: Desk, query: Json, setting: Setting, rows: Rows | None) -> Form:
    near, failure = None, UnsayableError("other rows")
    for form in forms_for(query, setting):
        try:
            check_grammar(form, setting)
            if rows is None or same_rows(table := await desk.table(form, setting.now), rows):
                return form
        except UnsayableError as error:
            failure = error
            continue
        near = near or (form if setting.rough or _differs_by_convention(form, table, rows) else None)
    if near is None:
        raise failure
    return near


def _differs_by_convention(form: Form, table: Table, rows: Rows) -> bool:
    """Ties are kept, and a count for each thing includes those with 0, whatever the label does."""
    counts = any(each.function in ("count", "different") for each in find(form, Aggregate))
    is_longer = len(filled_rows(table)) > len({tuple(map(str, row)) for row in rows})
    return (form.limit is not None and is_longer) or (
        counts and (is_longer or (bool(form.limit) and not form.descending))
    )


def rows_of(table: Table, form: Form) -> list[list[Any]]:
    """Those of a form that gave the gold rows, without the figure that a ranking adds."""
    width = len(table.columns) if form.path or form.everything else len(form.columns) + bool(form.within)
    rows = [[cell.node.node_id or read_value(cell.value) for cell in row.cells[:width]] for row in table.rows]
    return [row for row in rows if any(cell is not None for cell in row)]


def lesson_of(forms: Sequence[Form], setting: Setting) -> Lesson:
    linked = setting.linked
    held = {part for form in forms for part in held_by(form, setting.catalog)}
    labels = [*_marked(setting, held), *_guessed(setting, held)]
    taken = {word for each in (*labels, *held) if isinstance(each, Label | Literal) for word in each.words}
    labels += (label for label in _spelt(linked, held) if label.words[0] not in taken)
    return Lesson(linked.question, list(linked.literals), list(forms), labels, list(linked.earlier), setting.marked)


def _marked(setting: Setting, held: set[Item | Literal]) -> list[Label]:
    """A mark for something that the form does without stands for any of what it has."""
    everything = tuple(part for part in held if not isinstance(part, Literal))
    return [
        Label(each.words, tuple(part for part in each.parts if part in held) or everything) for each in setting.labels
    ]


def _guessed(setting: Setting, held: set[Item | Literal]) -> list[Label]:
    labels = []
    for literal in (each for each in held if isinstance(each, Literal) and each.guessed):
        values = [str(value) for match in literal.matches.values() for value in match.values]
        words = next(filter(None, (setting.values.get(value) or spelling(value, setting) for value in values)), None)
        labels += [Label(words, (literal,))] if words else []
    return labels


def _spelt(linked: Linked, held: set[Item | Literal]) -> list[Label]:
    numbers = {item: number for item, number in linked.glossary.numbers.items() if item in held}
    labels = []
    for word, links in enumerate(linked.links.tolist()):
        for way in (Link.WHOLE_NAME, Link.PART_OF_NAME, Link.VALUE):
            if parts := tuple(item for item, number in numbers.items() if links[number] == way):
                labels.append(Label(range(word, word + 1), parts))
                break
    return labels
