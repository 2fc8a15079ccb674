"""Parses a question's meaning, in the domain's own names."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from explorer_service.reading.grammar.forms import AGGREGATES, NODE_BLOCKS, ORDERINGS, TEXT_TESTS, WITH_NO_VALUE
from training.data.domains.files import Domain, DomainError

_TOKEN = re.compile(r"[<>]\w+\*?|[.@]\w*(?<![.]\d)|\{\d+(?::\w+)?\}|[<>!]?=|\d+(?:\.\d+)?|\w+|\S")
_SLOT = re.compile(r"\{(\d+)(?::(year|month))?\}")


class Move(NamedTuple):
    relation: str
    backward: bool
    repeats: bool


class Reference(NamedTuple):
    """`label` is that of the node at the end of `moves`."""

    moves: tuple[Move, ...]
    label: str
    key: str = ""
    on_edge: bool = False
    function: str = ""


class Slot(NamedTuple):
    name: str
    part: str


@dataclass
class Check:
    reference: Reference
    operator: str
    operands: list["Slot | float | Meaning | Reference"]
    otherwise: bool


@dataclass
class Meaning:
    """The first of `blocks` has the plain tests, and no kind."""

    subject: str
    columns: list[Reference] = field(default_factory=list)
    blocks: list[tuple[str, list[Check]]] = field(default_factory=lambda: [("", [])])
    order: Reference | None = None
    descending: bool = False
    limit: Slot | float | None = None
    group: Reference | None = None
    yes_no: bool = False


def parse_meaning(question: str, text: str, domain: Domain) -> Meaning:
    parser = _Parser(text, domain)
    meaning = parser.meaning()
    if parser.next:
        raise DomainError(f"{parser.next} is out of place")
    if {found[1] for found in _SLOT.finditer(question)} != {found[1] for found in _SLOT.finditer(text)}:
        raise DomainError("the question and its meaning have different slots")
    return meaning


class _Parser:
    def __init__(self, text: str, domain: Domain) -> None:
        self._tokens = _TOKEN.findall(text)[::-1]
        self._domain = domain

    @property
    def next(self) -> str:
        return str(self._tokens[-1]) if self._tokens else ""

    def _take(self, *wanted: str) -> str:
        """The next token, if it is one of these or none is given."""
        return str(self._tokens.pop()) if self._tokens and (not wanted or self.next in wanted) else ""

    def meaning(self) -> Meaning:
        meaning = Meaning(self._take())
        if meaning.subject not in self._domain.labels or not self._take(":"):
            raise DomainError("a meaning starts with a kind and a colon")
        meaning.yes_no = bool(self._take("?"))
        meaning.columns = [Reference((), meaning.subject) if meaning.yes_no else self._reference(meaning.subject)]
        while self._take(","):
            meaning.columns.append(self._reference(meaning.subject))
        while self._take(";"):
            self._clause(meaning)
        return meaning

    def _clause(self, meaning: Meaning) -> None:
        if direction := self._take("asc", "desc"):
            meaning.order, meaning.descending = self._reference(meaning.subject), direction == "desc"
        elif self._take("top"):
            meaning.limit = self._constant()
        elif self._take("by"):
            meaning.group = self._reference(meaning.subject)
        else:
            if kind := self._take(*NODE_BLOCKS):
                meaning.blocks.append((kind, []))
            checks = meaning.blocks[-1][1]
            checks.append(self._check(meaning.subject, bool(checks and self._take("or"))))
            while self._take("or"):
                checks.append(self._check(meaning.subject, True))

    def _check(self, subject: str, otherwise: bool) -> Check:
        reference = self._reference(subject)
        operator = self._take("=", "!=", "between", *ORDERINGS, *TEXT_TESTS, *WITH_NO_VALUE)
        if not operator:
            raise DomainError(f"a test needs an operator, not {self.next or 'nothing'}")
        wanted = 0 if operator in WITH_NO_VALUE else 2 if operator == "between" else 1
        return Check(reference, operator, [self._operand(subject) for _ in range(wanted)], otherwise)

    def _operand(self, subject: str) -> Slot | float | Meaning | Reference:
        if self._take("("):
            inner = self.meaning()
            if not self._take(")"):
                raise DomainError("a bracket is not closed")
            return inner
        return self._reference(subject) if self.next[:1] in (".", "<", ">") else self._constant()

    def _constant(self) -> Slot | float:
        token = self._take()
        if slot := _SLOT.fullmatch(token):
            return Slot(slot[1], slot[2] or "")
        if not token[:1].isdigit():
            raise DomainError(f"a value is a slot, a number or a query, not {token or 'nothing'}")
        return float(token)

    def _reference(self, label: str) -> Reference:
        function, moves = self._take(*AGGREGATES), list[Move]()
        while re.match(r"[<>]\w", self.next):
            token = self._take()
            name, backward = token[1:].rstrip("*"), token[0] == "<"
            relation = self._domain.relations.get(name)
            if not relation or label != (relation.dst if backward else relation.src):
                raise DomainError(f"{token} does not lead on from {label}")
            moves.append(Move(name, backward and not relation.mutual, token.endswith("*")))
            label = relation.src if backward else relation.dst
        ending = self._take() if self.next[:1] in (".", "@") else ""
        key, on_edge = ending[1:], ending.startswith("@")
        if not (moves or ending) or (on_edge and not moves):
            raise DomainError(f"a reference was expected at {self.next or 'the end'}")
        holder = self._domain.relations[moves[-1].relation] if on_edge else self._domain.labels[label]
        if key and key not in holder.properties:
            raise DomainError(f"{holder.names[0]} has no property {key}")
        return Reference(tuple(moves), label, key, on_edge, function)
