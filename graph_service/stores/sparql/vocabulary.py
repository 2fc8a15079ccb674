"""What must be known of an endpoint to compile a query: the IRIs behind its names, and what each property holds."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from graph_service.query import tree
from graph_service.query.values import kind_of
from graph_service.stores.rdf_terms import RDF_TYPE, Statement, local_name, make_node, qualified_keys
from graph_service.stores.sparql.endpoint import CAPPED_ROWS, Endpoint, Row, iris, literal

XSD = "http://www.w3.org/2001/XMLSchema#"
# No text that a query reads may sort after this one.
LAST_TEXT = literal("\U0010ffff")
# An endpoint does not tell when it changes. Its schema is trusted for as long.
_FRESH_SECONDS = 60
# The spellings that every server casts as we read them. SPARQL compares an integer with a real as two doubles, which
# hold 15 digits exactly.
_PATTERNS = {
    "integer": "^[-+]?[0-9]{1,15}$",
    "real": "^[-+]?([0-9]{1,40}([.][0-9]*)?|[.][0-9]+)([eE][-+]?[0-9]{1,2})?$",
    "boolean": "^(true|false|0|1)$",
}


class DeclinedError(Exception):
    """The query is left to the reference evaluator."""


@dataclass(frozen=True)
class Literals:
    """A property's. `datatypes` has those of each form: "integer", "real", "boolean" or "text".

    It is `odd` if a value is not of its datatype, or is past what SPARQL handles exactly.
    """

    datatypes: dict[str, list[str]] = field(default_factory=dict)
    several: bool = False
    odd: bool = False


@dataclass
class Vocabulary:
    """IRIs by local name, with "" for what a query cannot name. `keys` are the `qualified_keys`."""

    classes: dict[str, list[str]]
    predicates: dict[str, list[str]]
    literals: dict[str, Literals] = field(default_factory=dict)
    keys: Mapping[str, str] = field(default_factory=dict)

    def classes_of(self, labels: Iterable[str]) -> list[str]:
        return _written([iri for label in labels for iri in self.classes.get(label, ())])

    def predicates_of(self, name: str) -> list[str]:
        return _written(self.predicates.get(name, ()))

    def holders_of(self, key: str) -> list[str]:
        """The predicates whose literals are a property's values."""
        plain = [iri for iri in self.predicates.get(key, ()) if iri not in self.keys]
        return _written([*plain, *(iri for iri, qualified in self.keys.items() if qualified == key)])


def _written(texts: Sequence[str]) -> list[str]:
    if len(written := iris(dict.fromkeys(texts))) < len(set(texts)):
        raise DeclinedError
    return written


def _by_name(rows: Sequence[Row]) -> dict[str, list[str]]:
    named: dict[str, list[str]] = {}
    for term in (row["x"] for row in rows):
        named.setdefault(local_name(term["value"]), []).append(term["value"] if term["type"] == "uri" else "")
    return named


def _form(datatype: str) -> str:
    sample = make_node("", [Statement("p", "1", datatype)], ()).properties["p"]
    if kind_of(sample) == "number":
        return "real" if isinstance(sample, float) else "integer"
    return str(kind_of(sample))


def _is_true(term: dict[str, str] | None) -> bool:
    return term is not None and term["value"] in ("true", "1")


class Surveyor:
    """Asks once for each thing, until the answers are stale."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._known: Vocabulary | None = None
        self._stale_at = 0.0
        self._with_literals: set[str] = set()
        self.keys: Mapping[str, str] = {}

    def meet(self, predicates: Iterable[str]) -> None:
        """Notes predicates that have literals, so that two of one name get different keys."""
        if new := set(predicates) - self._with_literals:
            self._with_literals |= new
            if (keys := qualified_keys(self._with_literals)) != self.keys:
                self.keys = keys
                self.forget()

    def forget(self) -> None:
        self._stale_at = 0.0

    async def vocabulary(self, query: tree.Query) -> Vocabulary:
        """With the literals of each property that the query reads. Raises DeclinedError."""
        if time.monotonic() >= self._stale_at:
            self._known = await self._names()
            self._stale_at = time.monotonic() + _FRESH_SECONDS
        if (known := self._known) is None:
            raise DeclinedError
        for key in {part.key for part in tree.walk(query) if isinstance(part, tree.Property)} - known.literals.keys():
            known.literals[key] = await self._literals(known.holders_of(key))
        return known

    async def _names(self) -> Vocabulary | None:
        classes, predicates = await self._endpoint.select_all(
            f"SELECT DISTINCT ?x {{ {pattern} }} LIMIT {CAPPED_ROWS}"
            for pattern in ("?s a ?x FILTER(!isBlank(?x))", f"?s ?x ?o FILTER(?x != <{RDF_TYPE}>)")
        )
        is_whole = max(len(classes), len(predicates)) < CAPPED_ROWS
        return Vocabulary(_by_name(classes), _by_name(predicates), keys=self.keys) if is_whole else None

    async def _literals(self, predicates: Sequence[str]) -> Literals:
        if not predicates:
            return Literals()
        held = f"?s {'|'.join(predicates)} ?o FILTER(isIRI(?s) && isLiteral(?o))"
        fits = " ".join(f"BIND(REGEX(STR(?o), {literal(pattern)}) AS ?{form})" for form, pattern in _PATTERNS.items())
        forms, (counts,) = await self._endpoint.select_all(
            (
                f"""SELECT DISTINCT ?type ?integer ?real ?boolean ?text {{
                        {held} BIND(DATATYPE(?o) AS ?type) {fits} BIND(STR(?o) < {LAST_TEXT} AS ?text) }}""",
                f"SELECT (COUNT(*) AS ?values) (COUNT(DISTINCT ?s) AS ?holders) {{ {held} }}",
            )
        )
        datatypes: dict[str, list[str]] = {}
        odd = len(forms) >= CAPPED_ROWS
        for row in forms:
            form = _form(datatype := row.get("type", {}).get("value", ""))
            datatypes.setdefault(form, []).append(datatype)
            odd |= not _is_true(row.get(form))
        return Literals(datatypes, counts["values"]["value"] != counts["holders"]["value"], odd)
