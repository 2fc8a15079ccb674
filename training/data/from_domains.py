"""Questions about the invented domains: those that were written, and those that are composed of phrases."""

import json
import random
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from explorer_service.reading.catalog import Relation
from explorer_service.reading.grammar.compiling.parts import COMPARISONS, Json, all_of, negated
from explorer_service.reading.grammar.forms import Form, Ref, Test, UnsayableError, find
from explorer_service.reading.linking.literals import words_in
from explorer_service.reading.linking.vocabulary import Vocabulary
from service_runtime.language.text import tokenize
from training.data.desk import Desk, at_desk
from training.data.domains.asides import aside
from training.data.domains.composing import compose
from training.data.domains.files import Domain, read_domain
from training.data.domains.filling import Spans, fill
from training.data.domains.meanings import Check, Meaning, Move, Reference, Slot, parse_meaning
from training.data.domains.phrases import Phrases, read_phrases
from training.data.domains.values import invented_word
from training.data.domains.worlds import Lifted, World
from training.data.lessons import Course, Label, Lesson, Quiz, is_held_back
from training.data.teaching import Asked, check_grammar, form_of, lesson_of, rows_of, setting_of

DOMAINS = sorted((Path(__file__).parent / "domains" / "written").glob("*.txt"))
# For each of a domain's graphs: whether it is bare triples, and how many written and composed questions it gets.
_GRAPHS = ((False, 70, 60), (False, 60, 80), (True, 60, 40), (True, 0, 130))
_LOWER_CASE, _UNRELATED_VALUES, _STRANGERS, _MISSPELT, _ASIDES, _TIMED = 0.2, 0.12, 0.1, 0.05, 0.05, 0.5
_NOUN = re.compile(r"the (\w+(?: \w+)?) of \{\}|\{\}'s (\w+(?: \w+)?)")
_KINDS = COMPARISONS | {"contains": "contains", "starts": "starts_with", "ends": "ends_with"}
_LIFETIMES = (("since", "until"), ("valid_from", "valid_to"), ("start_date", "end_date"), ("valid_at", "invalid_at"))
_TIMES = {
    "current": ("now", "currently", "at the moment", "today", "these days", "right now", "at present"),
    "ended": ("previously", "in the past", "before", "formerly"),
    "during": ("in {}", "during {}", "back in {}", "as of {}"),
    "before": ("before {}", "prior to {}"),
    "after": ("after {}",),
}


def domain_courses(path: Path, folder: Path, vocabulary: Vocabulary) -> Iterator[Course]:
    for number, (bare, written, composed) in enumerate(_GRAPHS):
        chance, domain = random.Random(f"{path.stem} {number}"), read_domain(path)
        phrases = read_phrases(path.parent.with_name("phrases") / path.name, domain)
        if bare:
            _lend_nouns(domain, phrases, chance)
        world, file = World(domain, bare, chance), folder / f"domain-{path.stem}-{number}.json"
        graph = world.to_json()
        if number == 1:
            _add_lifetimes(graph["edges"], chance)
        file.write_text(json.dumps(graph), encoding="utf-8")
        questions = chance.sample(domain.questions, min(written, len(domain.questions)))
        questions += (
            compose(domain, phrases, chance, bare, chained=not written or chance.random() < 0.3)
            for _ in range(composed)
        )
        yield at_desk(file, vocabulary, _Teacher(world, questions, chance).course)


def _lend_nouns(domain: Domain, phrases: Phrases, chance: random.Random) -> None:
    """Bare triples often call a relation by a noun for its end, such as "children"."""
    for name, relation in domain.relations.items():
        for arrow, turned in ((">", ""), ("<", "~")):
            nouns = [found for (way,) in phrases.get(("of", arrow + name), ()) if (found := _NOUN.fullmatch(way))]
            relation.names += [turned + (found[1] or found[2]) for found in chance.sample(nouns, min(len(nouns), 1))]


def _add_lifetimes(edges: Sequence[Json], chance: random.Random) -> None:
    keys = {
        name: chance.choice(_LIFETIMES) for name in sorted({edge["type"] for edge in edges}) if chance.random() < _TIMED
    }
    for edge in (edge for edge in edges if edge["type"] in keys and "properties" in edge):
        (start, end), year = keys[edge["type"]], chance.randint(1995, 2020)
        edge["properties"] = {start: f"{year}-03-01", **edge["properties"]} | (
            {end: f"{year + 3}-08-15"} if chance.random() < 0.5 else {}
        )


class _Teacher:
    def __init__(self, world: World, questions: Sequence[tuple[str, str]], chance: random.Random) -> None:
        self._world, self._questions, self._chance = world, questions, chance

    async def course(self, desk: Desk) -> Course:
        world, chance = self._world, self._chance
        course = Course("bare domains" if world.bare else "domains", world.domain.name, desk.catalog)
        for template, text in self._questions:
            meaning = parse_meaning(template, text, world.domain)
            apart = chance.random() < (0.5 if meaning.yes_no else _UNRELATED_VALUES)
            if not (filled := fill(template, meaning, world, chance, apart)):
                continue
            stranger = chance.random() < _STRANGERS and _with_stranger(*filled, meaning, chance)
            question, spans = stranger or filled
            question = (
                _misspelt(question, spans, meaning, chance)
                if not stranger and chance.random() < _MISSPELT
                else question
            )
            question = question.lower().rstrip("?.") if chance.random() < _LOWER_CASE else question
            try:
                await self._teach(desk, course, question, _Query(world, spans).of(meaning), spans if stranger else {})
            except UnsayableError as error:
                course.dropped += [(str(error), f"{question} => {text}")] * (not world.bare)
            if spans and chance.random() < _ASIDES:
                linked = await desk.link(said := aside(question, spans, meaning.yes_no, chance), Asked("").now)
                course.lessons.append(Lesson(said, list(linked.literals), []))
                course.quizzes += [Quiz(said, [], desk.graph)] * is_held_back(course.graph)
        return course

    async def _teach(self, desk: Desk, course: Course, question: str, query: Json, strangers: Spans) -> None:
        setting = await setting_of(desk, Asked(question))
        for words in (words_in(tokenize(question), *span) for span in strangers.values()):
            setting.strangers.append(words)
        form = await form_of(desk, query, setting, None)
        course.lessons.append(lesson_of([form], setting))
        if is_held_back(course.graph):
            course.quizzes.append(
                Quiz(question, [] if strangers else rows_of(await desk.table(form, setting.now), form), desk.graph)
            )
        timed = [ref for ref in _edges_of(form) if ref.item in desk.catalog.lifetimes]
        if len(timed) == 1 and not (strangers or form.tests[1:] or form.order):
            with suppress(UnsayableError):
                course.lessons.append(await self._in_time(desk, question, query, timed[0]))

    async def _in_time(self, desk: Desk, question: str, query: Json, edge: Ref) -> Lesson:
        operator = self._chance.choice(("current", "current", *_TIMES))
        phrase, plain = (
            self._chance.choice(_TIMES[operator]).format(self._chance.randint(1998, 2023)),
            question.rstrip("?."),
        )
        setting = await setting_of(desk, Asked(f"{plain} {phrase}{question[len(plain) :]}"))
        form, words = await form_of(desk, query, setting, None), range(len(tokenize(plain)), len(setting.linked.tokens))
        years = tuple(
            each for each in setting.linked.literals if each.period and each.number and each.words[0] in words
        )
        form = replace(form, tests=(*form.tests, Test(edge, operator, years)))
        check_grammar(form, setting)
        setting.labels += [Label(words[-1:], (edge.item,))] * (not years)
        return lesson_of([form], setting)


def _edges_of(form: Form) -> list[Ref]:
    routes = dict.fromkeys(ref.route[:n] for ref in find(form, Ref, own=True) for n in range(1, len(ref.route) + 1))
    return [
        Ref(route[-1].hop.relation, route)
        for route in routes
        if isinstance(route[-1].hop.relation, Relation) and not route[-1].repeats
    ]


class _Query:
    """A meaning as a query on one of its domain's graphs. A slot is the words that fill it."""

    def __init__(self, world: World, spans: Spans) -> None:
        self._world, self._spans, self._count = world, spans, 0

    def _start(self, label: str) -> tuple[Json, dict[tuple[Move | str, ...], str]]:
        match: Json = {"nodes": [], "steps": []}
        return match, {(): self._node(match, self._world.labels[label])}

    def _node(self, match: Json, label: str) -> str:
        self._count += 1
        match["nodes"].append({"name": f"v{self._count}", "labels": [label] * bool(label)})
        return f"v{self._count}"

    def of(self, meaning: Meaning) -> Json:
        match, known = self._start(meaning.subject)
        (_, checks), *blocks = meaning.blocks
        tests, having = (
            self._tests([c for c in checks if bool(c.reference.function) == wanted], match, known)
            for wanted in (False, True)
        )
        for kind, own in blocks:
            inner: Json = {"nodes": [], "steps": []}
            exists = {"exists": {"match": inner, "where": all_of(self._tests(own, inner, {(): known[()]}))}}
            plain = exists if inner["nodes"] else exists["exists"]["where"] or {}
            tests.append(negated(plain) if kind == "without" else plain)
        query = {
            "match": match,
            "yes_no": meaning.yes_no,
            "columns": [{"value": self._value(c, match, known)} for c in meaning.columns],
        }
        query["group_by"] = [self._value(meaning.group, match, known)] if meaning.group else []
        if meaning.order:
            query["order_by"] = [{"value": self._value(meaning.order, match, known), "descending": meaning.descending}]
        if isinstance(limit := meaning.limit, Slot):
            query["limit_said"] = self._spans[limit.name]
        is_anchored = any(check.operator == "=" for check in checks) or bool(match["steps"])
        if self._world.bare and (not is_anchored or (meaning.order and not meaning.order.function)):
            raise UnsayableError("a kind with no label")
        return query | {
            "where": all_of(tests),
            "having": all_of(having),
            "limit": int(limit) if isinstance(limit, float) else None,
        }

    def _value(self, reference: Reference, match: Json, known: dict[tuple[Move | str, ...], str]) -> Json:
        world, moves = self._world, reference.moves
        for length, move in enumerate(moves, 1):
            if moves[:length] not in known:
                relation, name = world.domain.relations[move.relation], world.types[move.relation]
                end = known[moves[:length]] = self._node(
                    match, world.labels[relation.src if move.backward else relation.dst]
                )
                step: Json = {
                    "start": known[moves[: length - 1]],
                    "end": end,
                    "types": [name.lstrip("~")],
                    "edge": f"to {end}",
                }
                step |= {
                    "either_way": relation.mutual and not move.repeats,
                    "backward": not relation.mutual and move.backward != (name[0] == "~"),
                }
                match["steps"].append(step | ({"repeat": {}} if move.repeats else {}))
        variable = f"to {known[moves]}" if reference.on_edge else known[moves]
        key = (
            world.keys[moves[-1].relation if reference.on_edge else reference.label, reference.key]
            if reference.key
            else ""
        )
        if isinstance(key, Lifted):
            if (*moves, key.type) not in known:
                known[(*moves, key.type)] = self._node(match, key.label)
                match["steps"].append({"start": variable, "end": known[(*moves, key.type)], "types": [key.type]})
            variable, key = known[(*moves, key.type)], ""
        value: Json = {"property": {"of": variable, "key": key}} if key else {"variable": variable}
        if reference.function in ("count", "different"):
            return {"count": {"of": value, "distinct": True}}
        return {reference.function: {"of": value}} if reference.function else value

    def _tests(self, checks: Sequence[Check], match: Json, known: dict[tuple[Move | str, ...], str]) -> list[Json]:
        tests: list[Json] = []
        for check in checks:
            left, test = self._value(check.reference, match, known), None
            operands = [self._operand(each, match, known) for each in check.operands]
            if check.operator in ("true", "false"):
                test = {"equal": {"left": left, "right": {"boolean": check.operator == "true"}}}
            elif check.operator == "between":
                test = {"between": {"value": left, "low": operands[0], "high": operands[1]}}
            elif operands:
                test = {_KINDS[check.operator]: {"left": left, "right": operands[0]}}
            elif "property" in left:
                test = {"missing": left} if check.operator == "missing" else negated({"missing": left})
            if test:
                tests.append({"any_of": {"conditions": [tests.pop(), test]}} if check.otherwise and tests else test)
        return tests

    def _operand(
        self, operand: Slot | float | Meaning | Reference, match: Json, known: dict[tuple[Move | str, ...], str]
    ) -> Json:
        if isinstance(operand, Meaning):
            return {"query": self.of(operand)}
        if isinstance(operand, Reference):
            return self._value(operand, match, known)
        return {"said": self._spans[operand.name]} if isinstance(operand, Slot) else {"number": operand}


def _misspelt(question: str, spans: Spans, meaning: Meaning, chance: random.Random) -> str:
    """With two letters of a node's name changed over."""
    checks = meaning.blocks[0][1]
    if len(spans) == 1 and checks and not checks[0].reference.key:
        ((start, end),) = spans.values()
        if places := [at for at in range(start + 2, end - 2) if question[at - 2 : at + 3].isalpha()]:
            at = chance.choice(places)
            return question[:at] + question[at + 1] + question[at] + question[at + 2 :]
    return question


def _with_stranger(question: str, spans: Spans, meaning: Meaning, chance: random.Random) -> tuple[str, Spans] | None:
    """The question with a name that the graph does not have, which may share a word with one that it has."""
    (_, checks), *blocks = meaning.blocks
    if blocks or len(spans) != 1 or checks[:1] == [] or checks[0].reference.key or checks[0].operator != "=":
        return None
    ((slot, (start, end)),) = spans.items()
    words = question[start:end].split()
    words[chance.randrange(len(words))] = invented_word(chance)
    name = " ".join(words if chance.random() < 0.5 else (invented_word(chance) for _ in words))
    return question[:start] + name + question[end:], {slot: (start, start + len(name))}
