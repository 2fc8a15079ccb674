"""A form's terms and tests in words."""

from collections.abc import Sequence
from dataclasses import replace

from explorer_service.reading.catalog import Catalog, Field, Hop, Item, Kind, Metric, Relation
from explorer_service.reading.grammar import forms
from explorer_service.reading.grammar.compiling.constants import number_for, period_for
from explorer_service.reading.grammar.forms import (
    Aggregate,
    Arithmetic,
    Block,
    Condition,
    Converted,
    Figure,
    Form,
    Move,
    Per,
    Ref,
    Route,
    Term,
    Test,
    clauses,
    field_of,
    type_of,
)
from explorer_service.reading.language import Language
from explorer_service.reading.linking.literals import Literal
from explorer_service.reading.wording.periods import cycle_text, period_text
from explorer_service.reading.wording.phrasebook import PHRASES
from jev_graph._shared.client import plural, singular, value_text
from service_runtime.language.calendar import period_of
from service_runtime.language.text import identifier_words, stem

_SHOWN = 3


def _stems(name: str) -> str:
    return "".join(map(stem, identifier_words(name)))


class PartWording:
    def __init__(self, catalog: Catalog, language: Language) -> None:
        self.catalog, self.language = catalog, language

    def say(self, phrase: str, *parts: object) -> str:
        return str(getattr(PHRASES[phrase], self.language)).format(*parts)

    def listed(self, texts: Sequence[str], last: str = "last of a list") -> str:
        *others, final = texts
        return self.say(last).join([self.say("comma").join(others), final]) if others else final

    def some(self, texts: Sequence[str]) -> str:
        shown = self.say("comma").join(texts[:_SHOWN])
        return self.say("more", shown, len(texts) - _SHOWN * (self.language == "en")) if texts[_SHOWN:] else shown

    def form(self, form: Form) -> str:
        raise NotImplementedError

    def noun(self, item: Item, many: bool = False) -> str:
        words = identifier_words(item.name)
        said = ("" if words and not words[0].isascii() else " ").join(words) or item.name
        if isinstance(item, Kind):
            said = singular(item.name) if item.name else self.say("anything")
        elif isinstance(item, Relation):
            said = self.say("edge", said) if item.name else self.say("links")
        return plural(said) if many and self.language == "en" and item is not self.catalog.any_relation else said

    def goes_without_saying(self, move: Move) -> bool:
        """Whether the hop is the only one between its kinds, and is called after one of them, as a foreign key is."""
        hop, name = move.hop, _stems(move.hop.relation.name)
        ends = [_stems(kind.name) for kind in (hop.start, hop.end) if kind.name]
        others = (each for each in self.catalog.hops if each.start is hop.start and each.end is hop.end and each != hop)
        is_plain = move == Move(hop) and bool(name)
        return is_plain and any(end in name or name in end for end in ends) and not any(others)

    def _relation(self, hop: Hop) -> str:
        words = identifier_words(hop.relation.name)
        return ("" if words and not words[0].isascii() else " ").join(words) or self.say("links")

    def _move(self, move: Move) -> str:
        said = self.listed([*map(self._relation, move.types or (move.hop,))], "or")
        if move.either_way and (move.types or move.hop.relation.name):
            said = self.say("either way", said)
        elif move.hop.backward and (move.types or move.hop.start is move.hop.end):
            said = self.say("backward", said)
        if move.repeats:
            said = self.say("within", said, move.most.text) if move.most else self.say("repeated", said)
        return said

    def _along(self, said: str, route: Route) -> str:
        moves = [self._move(move) for move in route if not self.goes_without_saying(move)]
        return self.say("via", said, self.say("then").join(moves)) if moves else said

    def owned(self, ref: Ref) -> str:
        return self._ref(ref, with_holder=True)

    def _ref(self, ref: Ref, many: bool = False, with_holder: bool = False) -> str:
        item, said = ref.item, self.noun(ref.item, many)
        if isinstance(item, Field) and (ref.route or with_holder) and _stems(item.holder.name) not in _stems(item.name):
            said = self.say("field of", self.noun(item.holder), said) if isinstance(item.holder, Kind) else said
        if isinstance(item, Metric) or (isinstance(item, Field) and item.computed):
            said = self.say("by definition", said)
        said = self._along(said, ref.route[:-1] if isinstance(item, Relation) and not item.name else ref.route)
        return self.say(ref.part, said) if ref.part else said

    def term(self, term: object, many: bool = False) -> str:
        match term:
            case Ref():
                return self._ref(term, many)
            case Aggregate("metric", of):
                return self.term(of)
            case Aggregate(function, of, percentile):
                dated = {"least": "earliest", "greatest": "latest"} if type_of(of) == "date" else {}
                said = (
                    self._enclosed(of)
                    if isinstance(of, Arithmetic)
                    else self.term(of, function in ("count", "different"))
                )
                if function == "sum" and said.startswith("total"):
                    return said
                return self.say(dated.get(function, function), said, percentile and percentile.text)
            case Arithmetic(operator, left, right):
                return self.say(operator, self._enclosed(left), self._enclosed(right))
            case Figure():
                return self._figure(term)
            case Per(function, key, measure):
                each = self.term(measure).removeprefix("total ")
                return self.say(function, self.say("per", each, self.term(key)))
            case Converted(inner, unit):
                return self.say("converted", self.term(inner), unit.text)
            case Form():
                return self.say("bracketed", self.form(term))
        return term.text if isinstance(term, Literal) else self.say(str(term))

    def _enclosed(self, term: object) -> str:
        return self.say("bracketed", self.term(term)) if isinstance(term, Arithmetic) else self.term(term)

    def _figure(self, figure: Figure) -> str:
        measure, kind = self.term(figure.measure), figure.kind
        if kind == "share":
            measure, kind = measure.removeprefix("number of "), kind if figure.tests else "share of all"
        times = [self.time_of(tests[0]) if len(tests) == 1 else "" for tests in (figure.tests, figure.baseline)]
        if kind == "growth" and all(times):
            return self.say("growth in time", measure, *times)
        return self.say(kind, measure, self.conditions(figure.tests), self.conditions(figure.baseline))

    def time_of(self, test: Condition) -> str:
        """The period alone, if the test is that the only date of its kind lies in it."""
        held = field_of(test.term) if isinstance(test, Test) and test.operator == "=" else None
        if not (held and isinstance(test, Test) and isinstance(said := test.operands[0], Literal) and said.period):
            return ""
        dates = [each for each in self.catalog.fields[held.holder].values() if each.type == "date" or each.holds_years]
        is_plain = isinstance(test.term, Ref) and all(map(self.goes_without_saying, test.term.route))
        return period_text(said.period, self.language) if dates == [held] and is_plain else ""

    def operand(self, term: Term, operand: forms.Operand, operator: str = "=") -> str:
        if not isinstance(operand, Literal):
            return self.term(operand)
        kind, period = type_of(term), operand.period
        if operand.rows:
            return self.say("answers")
        if period and kind in forms.CYCLES:
            return cycle_text(period, kind, self.language)
        if period and (kind in ("date", "edge") or (kind == "number" and not operand.number)):
            exact = period_of(period.moment, "day") if period.moment and operator in forms.ORDERINGS else period
            return period_text(period_for(term, exact), self.language)
        if operand.number and kind == "number":
            number = number_for(term, operand)
            # The start of a range takes its "million" from the end.
            is_as_typed = number == operand.number.value and not (operand.number.scaled and operand.text[-1].isdigit())
            return operand.text if is_as_typed else f"{operand.text} ({value_text(number)})"
        match = operand.matches.get(term.item) if isinstance(term, Ref) and operator not in forms.TEXT_TESTS else None
        texts = [*map(value_text, match.values), *(seed.name for seed in match.seeds)] if match else [operand.text]
        once = {text.casefold(): text for text in reversed(texts)}
        return self.listed([self.say("quoted", text) for text in reversed(once.values())][:_SHOWN], "or")

    def test(self, test: Condition) -> str:
        if isinstance(test, Block):
            return self._block(test)
        operator, kind = test.operator, type_of(test.term)
        operands = [self.operand(test.term, each, operator) for each in test.operands]
        operator = "given" if operator == "exists" and kind != "node" else operator
        operator = f"date {operator}" if kind == "date" and f"date {operator}" in PHRASES else operator
        return self.say(operator, self.term(test.term), *operands)

    def _block(self, block: Block) -> str:
        first = block.tests[0]
        if (
            block.kind == "without"
            and len(block.tests) == 1
            and isinstance(first, Test)
            and type_of(first.term) == "node"
        ):
            said = self.say(
                "with no", " ".join([self.term(first.term), *(self.operand(first.term, o) for o in first.operands)])
            )
            said = said if first.operator in ("exists", "=") else self.say(block.kind, self.test(first))
        else:
            said = self.say(block.kind, self.conditions(block.tests))
        return (
            self.say("for its", self.term(Ref(block.anchor[-1].hop.end, block.anchor)), said) if block.anchor else said
        )

    def clause(self, clause: Sequence[Condition]) -> str:
        tests = [each for each in clause if isinstance(each, Test)]
        if tests[1:] and all(replace(each, operands=(), otherwise=False) == Test(tests[0].term, "=") for each in tests):
            values = [self.operand(each.term, each.operands[0]) for each in tests]
            return self.say("=", self.term(tests[0].term), self.listed(values, "or"))
        return self.say("or").join(map(self.test, clause))

    def conditions(self, tests: tuple[Condition, ...]) -> str:
        found = clauses(tests)
        said = [self.say("bracketed", self.clause(c)) if c[1:] and found[1:] else self.clause(c) for c in found]
        return self.say("and").join(said)
