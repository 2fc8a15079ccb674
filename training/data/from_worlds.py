"""The written worlds' questions."""

import random
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any

from explorer_service.reading.catalog import Item, Kind
from explorer_service.reading.grammar import forms
from explorer_service.reading.grammar.compiling.parts import Json
from explorer_service.reading.grammar.forms import Form, UnsayableError
from explorer_service.reading.linking.literals import words_in
from explorer_service.reading.linking.vocabulary import Vocabulary
from service_runtime.language.text import tokenize
from training.data.cypher import from_cypher
from training.data.desk import Desk, at_desk
from training.data.lessons import Course, Label, Lesson, Quiz, is_held_back
from training.data.lifting.constants import matching, spelling
from training.data.lifting.setting import Setting
from training.data.reshaping import on_bare_triples, with_turned
from training.data.teaching import Asked, check_grammar, form_of, lesson_of, rows_of, setting_of
from training.data.worlds.gold import Gold
from training.data.worlds.marks import NOT_HELD, read_marks
from training.data.worlds.rows import Rows
from training.data.worlds.saving import save_database, save_property_graph
from training.data.worlds.shorthand import PathLabel, metric_column, path_label, plain_sql, with_periods
from training.data.worlds.spec import Asked as Written
from training.data.worlds.spec import Relation, Spec, SpecError, Table, read_spec
from training.data.worlds.varying import varied

# The share of a database's questions that use no definition and are asked again beside the definitions.
_ALSO_DEFINED = 0.3


def world_courses(path: Path, folder: Path, vocabulary: Vocabulary) -> Iterator[Course]:
    spec = read_spec(path)
    rows = Rows(spec)
    gold, chance = Gold(spec, rows), random.Random(spec.name)

    def course(graph: Path, variant: str, turned: frozenset[str] = frozenset()) -> Course:
        return at_desk(graph, vocabulary, lambda desk: _World(spec, rows, gold, desk, variant, turned).course())

    if not spec.is_graph:
        yield course(save_database(folder / f"{spec.name}.sqlite", spec, rows), "plain")
        if spec.definitions:
            yield course(save_database(folder / f"{spec.name}-defined.sqlite", spec, rows, gold), "defined")
        return
    yield course(save_property_graph(folder / f"{spec.name}.json", spec, rows), "plain")
    for variant in ("turned", "bare"):
        reversible = (name for name, each in spec.relations.items() if any(other[0] == "~" for other in each.names))
        turned = frozenset(name for name in reversible if chance.random() < (0.7 if variant == "turned" else 0.3))
        graph = save_property_graph(folder / f"{spec.name}-{variant}.json", spec, rows, turned, variant == "bare")
        yield course(graph, variant, turned)


class _World:
    def __init__(self, spec: Spec, rows: Rows, gold: Gold, desk: Desk, variant: str, turned: frozenset[str]) -> None:
        self._spec, self._rows, self._gold, self._desk, self._variant, self._turned = (
            spec,
            rows,
            gold,
            desk,
            variant,
            turned,
        )
        self._chance = random.Random(f"{spec.name} {variant}")
        _describe(spec, desk, variant == "defined")
        source = ("Chinese " if spec.language == "zh" else "") + (
            "graph worlds" if spec.is_graph else "database worlds"
        )
        self._course = Course(source, spec.name, desk.catalog, other_names=dict(self._other_names()))

    def _items(self, target: str) -> list[Item]:
        """What a mark's target is in this graph."""
        spec, catalog = self._spec, self._desk.catalog
        if definition := spec.definitions.get(target):
            if self._variant == "defined" and not definition.alias:
                return [catalog.metrics[target]] if target in catalog.metrics else []
            if self._variant != "defined":
                used = re.findall(r'\w+\.(?:\w+|"[^"]+")|\w+(?=\(\))', definition.sql)
                return [item for each in used if each != target for item in self._items(each.replace('"', ""))]
        alias, _, key = target.partition(".")
        name = spec.tables[alias].names[0] if alias in spec.tables else alias
        holder = catalog.kinds.get(name) or catalog.relations.get(name)
        if held := catalog.fields[holder].get(key) if holder else None:
            return [held]
        column = spec.tables[alias].columns.get(key) if alias in spec.tables else None
        if column and column.target and holder:
            parent = catalog.kinds.get(spec.tables[column.target].names[0])
            keys = self._desk.profile.keys.tables[name].relations if self._desk.profile else {}
            relations = [
                catalog.relations.get(relation) for reference, relation in keys.items() if key in reference.columns
            ]
            return list(filter(None, (*relations, parent)))
        return list(filter(None, [catalog.relations.get(key) if self._variant == "bare" and key else holder]))

    def _other_names(self) -> Iterator[tuple[Item, list[str]]]:
        holders: dict[str, Table | Relation] = {**self._spec.tables, **self._spec.relations}
        for alias, holder in holders.items():
            names = [name.lstrip("~") for name in holder.names if name.startswith("~") == (alias in self._turned)]
            yield from ((item, names) for item in self._items(alias))
            for key, column in holder.columns.items():
                own = (
                    [re.sub(r"(?i)[ _]?(id|key|fk)$", "", name) or name for name in column.names]
                    if column.target
                    else column.names
                )
                yield from ((item, own) for item in self._items(f"{alias}.{key}")[:1] if not isinstance(item, Kind))

    async def course(self) -> Course:
        earlier: tuple[Form | None, Any] = None, None
        said: list[str] = []
        questions = self._spec.questions
        for written, following in zip(questions, [*questions[1:], None], strict=True):
            is_alone = not (written.follows or (following and following.follows))
            if (
                self._variant == "defined"
                and is_alone
                and not self._definitions(written)
                and self._chance.random() > _ALSO_DEFINED
            ):
                continue
            said = [*said, read_marks(written.marked)[0]] if written.follows else [read_marks(written.marked)[0]]
            context = earlier if written.follows else (None, None)
            if written.follows and not context[0]:
                continue
            earlier = await self._teach(written, context[0], context[1], said)
            for other in varied(written, self._spec, self._rows, self._chance) if is_alone else ():
                await self._teach(other, None, None, [read_marks(other.marked)[0]], checked=False)
        return self._course

    def _definitions(self, written: Written) -> list[str]:
        used = self._spec.definitions
        return [
            name
            for name in used
            if re.search(rf"\b{re.escape(name)}\b" + r"\(" * ("." not in name), " ".join(written.labels))
        ]

    async def _teach(
        self, written: Written, earlier: Form | None, earlier_rows: Any, said: list[str], checked: bool = True
    ) -> tuple[Form | None, Any]:
        asked = self._asked(written, earlier, earlier_rows)
        try:
            setting = await setting_of(self._desk, asked)
            self._mark_definitions(written, setting)
            if lacking := [label for label in setting.labels if not label.parts]:
                self._add(
                    Lesson(
                        asked.question, list(setting.linked.literals), [], lacking, list(setting.linked.earlier), True
                    ),
                    [],
                    said,
                )
                return None, None
            if written.labels == ["none"]:
                return None, None
            found = [await self._form(label, setting, checked) for label in written.labels]
        except (UnsayableError, SpecError) as error:
            self._course.dropped += [(str(error), f"{asked.question} => {written.labels[0]}")] * (
                checked and self._variant != "bare"
            )
            return None, None
        self._add(lesson_of([form for form, _ in found], setting), found[0][1], said)
        return found[0]

    def _add(self, lesson: Lesson, rows: Any, said: list[str]) -> None:
        self._course.lessons.append(lesson)
        if is_held_back(self._spec.name) and rows is not None and self._variant != "defined":
            self._course.quizzes.append(Quiz(lesson.question, rows, self._desk.graph, self._spec.now, tuple(said[:-1])))

    def _asked(self, written: Written, earlier: Form | None, earlier_rows: Any) -> Asked:
        question, marks = read_marks(written.marked)
        asked = Asked(question, self._spec.now, marked=True, earlier=earlier, earlier_rows=earlier_rows)
        for mark in marks:
            words = words_in(tokenize(question), mark.start, mark.end)
            asked.values |= {target[1:]: words for target in mark.targets if target.startswith("=") and words}
            parts = [
                item
                for target in mark.targets
                if target[0] != "=" and target not in (NOT_HELD, "when")
                for item in self._items(target)
            ]
            if (words and (parts or NOT_HELD in mark.targets) and written.labels != ["none"]) or (
                words and NOT_HELD in mark.targets
            ):
                asked.labels.append(Label(words, () if NOT_HELD in mark.targets else tuple(parts)))
            for target in (each for each in mark.targets if each in self._spec.definitions and words):
                asked.values[target] = words
        return asked

    def _mark_definitions(self, written: Written, setting: Setting) -> None:
        """Words that spell a definition stand for it. With no definitions, a house term is not held."""
        for name in self._definitions(written):
            definition = self._spec.definitions[name]
            words = setting.values.get(name) or next(
                filter(None, (spelling(each, setting) for each in definition.names)), None
            )
            if definition.private and self._variant != "defined":
                if not words:
                    raise UnsayableError("a house term that is not marked")
                setting.labels.append(Label(words))
            elif words and (parts := self._items(name)):
                setting.labels.append(Label(words, tuple(parts)))

    def _query(self, label: str) -> Json:
        if not self._spec.is_graph:
            return self._desk.from_sql(plain_sql(label, self._spec, self._variant == "defined"), "duckdb")
        query = with_turned(from_cypher(with_periods(label)), self._turned)
        return on_bare_triples(query) if self._variant == "bare" else query

    async def _form(self, label: str, setting: Setting, checked: bool) -> tuple[Form, Any]:
        """With the rows that it gives."""
        if path := path_label(label):
            form, rows = _path_form(path, setting), None
        else:
            is_known = checked and self._variant == "plain"
            rows = (
                [[_cell(cell) for cell in row] for row in self._gold.rows(label) if set(map(str, row)) != {"None"}]
                if is_known
                else None
            )
            form = await form_of(self._desk, self._query(label), setting, rows and _as_periods(rows, label))
        if is_held_back(self._spec.name) and self._variant != "defined":
            with suppress(UnsayableError):
                return form, rows_of(await self._desk.table(form, setting.now), form)
        return form, rows if not is_held_back(self._spec.name) else None


def _cell(cell: Any) -> Any:
    return float(cell) if isinstance(cell, Decimal) else cell


def _as_periods(rows: list[list[Any]], label: str) -> list[list[Any]]:
    """SQL gives a month as its first day."""
    unit = re.search(r"date_trunc\('(\w+)'", label.partition(" FROM ")[0])

    def written(cell: Any) -> Any:
        if not isinstance(cell, date):
            return cell
        periods = {"year": f"{cell:%Y}", "quarter": f"{cell:%Y}-Q{(cell.month + 2) // 3}", "month": f"{cell:%Y-%m}"}
        return periods.get(unit[1], f"{cell:%Y-%m-%d}") if unit else str(cell)

    return [[*map(written, row)] for row in rows]


def _path_form(path: PathLabel, setting: Setting) -> Form:
    catalog, ends = setting.catalog, []
    for name in path.names:
        literal, typed = matching(catalog.anything, name, setting), spelling(name, setting)
        if not (literal or typed):
            raise UnsayableError("a name that is not found")
        ends.append(literal or setting.text(typed or range(0)))
    types = tuple(catalog.relations[name] for name in path.types if name in catalog.relations)
    form = Form(catalog.anything, path=forms.Path(path.kind.lower(), tuple(ends), types, path.directed))
    check_grammar(form, setting)
    return form


def _describe(spec: Spec, desk: Desk, defined: bool) -> None:
    """Puts into the schema what a file of definitions would."""
    first, labels = desk.pages[0], {label.label: label for page in desk.pages for label in page.labels}
    for alias, table in spec.tables.items() if defined else ():
        if not (label := labels.get(table.names[0])):
            continue
        for held in list(label.properties):
            if column := table.columns.get(held.key):
                held.meanings.update(column.meanings)
            elif definition := spec.definitions.get(f"{alias}.{held.key}"):
                held.computed, held.synonyms[:] = True, definition.names[1:]
            elif name := next((name for name in spec.definitions if metric_column(name) == held.key), None):
                first.metrics.add(name=name, label=label.label, synonyms=spec.definitions[name].names[1:])
                label.properties.remove(held)
    desk.read_again()
