"""One reading of a question, with what trying it showed."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property

from explorer_service.answering.aspects import Aspect, aspects_of
from explorer_service.answering.coverage import Coverage
from explorer_service.answering.trials import Trial, is_nothing, result_of
from explorer_service.reading.catalog import Item, Kind
from explorer_service.reading.grammar.forms import Form, Test, clauses
from explorer_service.reading.grammar.holding import equated_by
from explorer_service.reading.linking.literals import Literal
from explorer_service.reading.model.decoding import Proposal
from explorer_service.walk.trails import Trail
from jev_graph.v1.query_pb2 import Query, Table
from service_runtime.language.text import FUNCTION_WORDS, words

# The score of a value that the question spells but for its endings.
_SAME_STEMS = 0.8


def _resembles(value: Sequence[str], typed: Sequence[str]) -> bool:
    """As "French" does France, and "UK" the United Kingdom. A code, or a Chinese word, has no spelling to go by."""
    if not all(word.isascii() for word in (*value, *typed)) or max(map(len, value), default=0) <= 2:
        return True
    said = [word.lower() for word in typed if word.lower() not in FUNCTION_WORDS or word.isupper()]
    initials = "".join(word[0] for word in value)
    return initials in said or any(one[:2] == other[:2] for one in value for other in said)


@dataclass(eq=False)
class Candidate:
    """`score` is the chance that this very reading is meant, and `confidence` that its table is right."""

    proposal: Proposal
    query: Query
    coverage: Coverage
    trail: Trail | None
    trial: Trial | None = None
    score: float = 0.0
    confidence: float = 0.0

    @property
    def form(self) -> Form:
        return self.proposal.form

    @cached_property
    def aspects(self) -> dict[str, Aspect]:
        return aspects_of(self.form)

    @property
    def whole(self) -> frozenset[str]:
        """The key that no other form has."""
        return frozenset(key for key, aspect in self.aspects.items() if aspect.role == "routes")

    @property
    def prior(self) -> float:
        """A log-probability, before it is tried."""
        return self.proposal.likelihood + self.coverage.log_held

    @property
    def table(self) -> Table | None:
        return self.trial.response.table if self.trial and self.trial.response else None

    @property
    def result(self) -> Hashable:
        """Equal for readings that give the same rows."""
        return self if self.table is None else None if self.void else result_of(self.table)

    @cached_property
    def equated(self) -> list[tuple[Item, Literal]]:
        return equated_by(self.form)

    @property
    def unknown(self) -> list[tuple[Item, Literal]]:
        """Those that the graph was not found to have."""
        return [(item, literal) for item, literal in self.equated if item not in literal.matches]

    @property
    def is_misplaced(self) -> bool:
        """Whether it finds nothing of a name that the graph holds in some other place, or that is not typed as a name.

        A capitalised word that the graph has nowhere makes the whole name a stranger's.
        """
        if self.table is None or not is_nothing(self.table):
            return False
        linked = self.coverage.decoder.inputs.schema.linked
        found = {word for each in linked.literals if each.score >= _SAME_STEMS for word in each.words}
        capitals = {n for n, token in enumerate(linked.tokens) if not linked.question[token.start].islower()}
        plain = [(item, said) for item, said in self.unknown if (capitals - found).isdisjoint(said.words)]
        uses_capitals = bool(found & capitals - {0})
        return any(found & {*said.words} or (uses_capitals and isinstance(item, Kind)) for item, said in plain)

    @property
    def is_a_leap(self) -> bool:
        """Whether it takes words for a value that they do not resemble, or for a name that is only near them."""
        linked = self.coverage.decoder.inputs.schema.linked
        typed = [linked.question[token.start : token.end] for token in linked.tokens]
        for item, literal in self.equated:
            meant = words(literal.text)
            if literal.guessed and not _resembles(meant, typed):
                return True
            for seed in literal.seeds(item)[:1] if literal.words and literal.text.isascii() else ():
                whole = words(seed.name)
                lacks_a_number = any(word.isdigit() for word in {*whole} - {*meant}) and whole[: len(meant)] == meant
                is_a_respelt_part = len(meant) < len(whole) and not {*meant} <= {*whole}
                if seed.match not in ("name", "given") and (lacks_a_number or is_a_respelt_part):
                    return True
        return False

    @cached_property
    def void(self) -> bool:
        """Whether it asks about a node that the graph does not have, so that even "0" or "no" would mislead."""
        needed = [test for test, *others in clauses(self.form.tests) if not others and isinstance(test, Test)]
        said = [
            *(test.operands[0] for test in needed if test.operator == "="),
            *(self.form.path.ends if self.form.path else ()),
        ]
        return any(isinstance(item, Kind) and literal in said for item, literal in self.unknown)
