"""Reads OWL's class expressions as edges: "a soup has some bean" is soup -has-> bean."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from graph_service.stores.rdf_terms import RDF_TYPE
from jev_graph import Value

_OWL, _RDF = "http://www.w3.org/2002/07/owl#", "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_SUBCLASS = "http://www.w3.org/2000/01/rdf-schema#subClassOf"
_AXIOMS = frozenset((_SUBCLASS, f"{_OWL}equivalentClass", RDF_TYPE))
_FILLERS = {"someValuesFrom": "some", "allValuesFrom": "only", "hasValue": "value", "onClass": "some"}
_COUNTS = {"qualifiedCardinality": "exactly", "minQualifiedCardinality": "min", "maxQualifiedCardinality": "max"}
_PARTS = frozenset(
    (
        *(
            _OWL + name
            for name in ("onProperty", "inverseOf", "intersectionOf", "unionOf", "oneOf", *_FILLERS, *_COUNTS)
        ),
        *(_RDF + name for name in ("first", "rest")),
    )
)


class Triple(NamedTuple):
    """`datatype` is empty unless `target` is a literal."""

    subject: str
    predicate: str
    target: str
    datatype: str = ""
    language: str = ""


class Fact(NamedTuple):
    triple: Triple
    properties: dict[str, Value]


def is_part(triple: Triple) -> bool:
    """Whether it may belong to a class expression, and so must wait for the rest."""
    if triple.predicate in _AXIOMS and triple.target.startswith("_:") and not triple.datatype:
        return True
    is_typed = triple.predicate == RDF_TYPE and triple.target in (f"{_OWL}Restriction", f"{_OWL}Class")
    return triple.subject.startswith("_:") and (is_typed or triple.predicate in _PARTS)


class _TooComplexError(Exception):
    """Edges would say something else than the expression does."""


@dataclass
class _Axiom:
    db: sqlite3.Connection
    subject: str
    # How the subject relates to a named class in the expression.
    predicate: str
    read: set[str] = field(default_factory=set)
    is_whole: bool = True

    def _parts(self, blank: str) -> dict[str, Triple]:
        if blank in self.read:
            raise _TooComplexError
        self.read.add(blank)
        parts = defaultdict(list)
        for triple in map(Triple._make, self.db.execute("SELECT * FROM parts WHERE subject = ?", [blank])):
            parts[triple.predicate.rpartition("#")[2]].append(triple)
        return {name: triples[0] for name, triples in parts.items()}

    def _members(self, head: Triple) -> list[Triple]:
        members = []
        while head.target != f"{_RDF}nil":
            if not {"first", "rest"} <= (parts := self._parts(head.target)).keys():
                raise _TooComplexError
            members.append(parts["first"])
            head = parts["rest"]
        return members

    def facts(self, expression: str) -> Iterator[Fact]:
        if not expression.startswith("_:"):
            yield Fact(Triple(self.subject, self.predicate, expression), {})
            return
        try:
            parts = self._parts(expression)
            if "intersectionOf" in parts:
                for member in self._members(parts["intersectionOf"]):
                    yield from self.facts(member.target)
            else:
                yield from self._restriction(parts)
        except _TooComplexError:
            self.is_whole = False

    def _restriction(self, parts: dict[str, Triple]) -> list[Fact]:
        filler = next((name for name in _FILLERS if name in parts), None)
        if filler is None or "onProperty" not in parts:
            raise _TooComplexError
        restriction = _FILLERS[filler]
        for name in _COUNTS.keys() & parts.keys():
            # "At most" and "none" do not say that there is one.
            if _COUNTS[name] == "max" or not parts[name].target.strip("0"):
                raise _TooComplexError
            restriction = f"{_COUNTS[name]} {parts[name].target}"
        predicate, is_inverse = parts["onProperty"].target, parts["onProperty"].target.startswith("_:")
        if is_inverse:
            if not (inverse := self._parts(predicate).get("inverseOf")):
                raise _TooComplexError
            predicate = inverse.target
        targets = [parts[filler]]
        if not targets[0].datatype and targets[0].target.startswith("_:"):
            inner = self._parts(targets[0].target)
            if not (kind := next((name for name in ("unionOf", "oneOf", "intersectionOf") if name in inner), None)):
                raise _TooComplexError
            targets = self._members(inner[kind])
            restriction += "" if kind == "intersectionOf" else ", one of several"
        named = [target for target in targets if target.datatype or not target.target.startswith("_:")]
        self.is_whole &= len(named) == len(targets)
        triples = [
            Triple(end.target, predicate, self.subject)
            if is_inverse and not end.datatype
            else end._replace(subject=self.subject, predicate=predicate)
            for end in named
        ]
        return [Fact(triple, {"restriction": restriction}) for triple in triples]


class Expressions:
    """Holds the parts of class expressions in `db` until the file ends."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self.flattened = self.kept = 0
        db.execute("CREATE TABLE parts (subject, predicate, target, datatype, language)")

    def add(self, triple: Triple) -> None:
        self._db.execute("INSERT INTO parts VALUES (?, ?, ?, ?, ?)", triple)

    def facts(self) -> Iterator[Fact]:
        """What the expressions say, and then the triples of those that edges cannot say whole."""
        execute = self._db.execute
        execute("CREATE INDEX by_subject ON parts (subject)")
        execute("CREATE TABLE said (blank PRIMARY KEY)")
        execute("CREATE TABLE needed (blank PRIMARY KEY)")
        for triple in map(Triple._make, execute("SELECT * FROM parts WHERE subject NOT GLOB '_:*'")):
            axiom = _Axiom(self._db, triple.subject, RDF_TYPE if triple.predicate == RDF_TYPE else _SUBCLASS)
            yield from axiom.facts(triple.target)
            table = "said" if axiom.is_whole else "needed"
            self._db.executemany(f"INSERT OR IGNORE INTO {table} VALUES (?)", zip(axiom.read))
            self.flattened, self.kept = self.flattened + axiom.is_whole, self.kept + (not axiom.is_whole)
            if not axiom.is_whole:
                yield Fact(triple, {})
        left = "SELECT * FROM parts WHERE subject GLOB '_:*' AND (subject NOT IN said OR subject IN needed)"
        yield from (Fact(Triple._make(row), {}) for row in execute(left))
