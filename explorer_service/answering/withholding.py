"""Why a reading that has a place for every word may still be no answer, however sure the judge is of it."""

from collections.abc import Sequence
from itertools import takewhile

from explorer_service.answering.candidate import Candidate
from explorer_service.answering.trials import is_nothing
from explorer_service.reading.catalog import Kind
from explorer_service.reading.grammar.forms import Converted, Move, find
from explorer_service.reading.linking.links import Link
from explorer_service.reading.linking.literals import Literal
from jev_graph import Reading
from service_runtime.language.text import FUNCTION_WORDS, words

# The score of a value that the question spells but for its endings.
_SAME_STEMS = 0.8
# A rival whose log-probability is no further below a reading's may as well be meant.
_AS_LIKELY = 2.5
# A step to many neighbours that is this surely not in the question was not asked for.
_UNASKED = 0.8
_ONLY_POINTING = "they", "them", "their"
_PLURAL = *_ONLY_POINTING, "those", "these"


def is_a_guess(candidate: Candidate, rivals: Sequence[Candidate]) -> bool:
    """Whether it is unsure what one of the reading's names or values refers to."""
    is_odd = _is_a_leap(candidate) or _is_misplaced(candidate) or _is_also_a_unit(candidate)
    return is_odd or _is_of_either_kind(candidate, rivals)


def is_a_detour(candidate: Candidate) -> bool:
    return candidate.coverage.detour > _UNASKED


def loose_pronouns(candidate: Candidate, previous: Reading | None) -> list[str]:
    """After a reading of only some nodes, "their total" is not that of all. With none before, it needs a noun."""
    said = [token.word for token in candidate.coverage.linked.tokens]
    if previous is None:
        return [word for word in takewhile(FUNCTION_WORDS.__contains__, said) if word in _ONLY_POINTING]
    is_narrow = bool(previous.query.match.steps or previous.query.HasField("where"))
    is_of_all = not (candidate.form.tests or candidate.form.order or any(find(candidate.form, Move)))
    return [word for word in said if word in _PLURAL and is_narrow and is_of_all]


def _is_misplaced(candidate: Candidate) -> bool:
    """Whether it finds nothing of a name that the graph holds in some other place, or that is not typed as a name.

    A capitalised word that the graph has nowhere makes the whole name a stranger's.
    """
    if candidate.table is None or not is_nothing(candidate.table):
        return False
    linked = candidate.coverage.linked
    found = {word for each in linked.literals if each.score >= _SAME_STEMS for word in each.words}
    capitals = {n for n, token in enumerate(linked.tokens) if not linked.question[token.start].islower()}
    plain = [(item, said) for item, said in candidate.unknown if (capitals - found).isdisjoint(said.words)]
    uses_capitals = bool(found & capitals - {0})
    return any(found & {*said.words} or (uses_capitals and isinstance(item, Kind)) for item, said in plain)


def _is_also_a_unit(candidate: Candidate) -> bool:
    """Whether the words of the unit to answer in are taken for a name or a value too."""
    units = {word for each in find(candidate.form, Converted) for word in each.unit.words}
    return any(units.intersection(said.words) for _, said in candidate.unknown)


def _is_a_leap(candidate: Candidate) -> bool:
    """Whether it takes words for a value that they do not resemble, or for a name that is only near them."""
    linked = candidate.coverage.linked
    typed = [linked.question[token.start : token.end] for token in linked.tokens]
    for item, literal in candidate.equated:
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


def _resembles(value: Sequence[str], typed: Sequence[str]) -> bool:
    """As "French" does France, and "UK" the United Kingdom. A code, or a Chinese word, has no spelling to go by."""
    if not all(word.isascii() for word in (*value, *typed)) or max(map(len, value), default=0) <= 2:
        return True
    said = [word.lower() for word in typed if word.lower() not in FUNCTION_WORDS or word.isupper()]
    initials = "".join(word[0] for word in value)
    return initials in said or any(one[:2] == other[:2] for one in value for other in said)


def _is_of_either_kind(candidate: Candidate, rivals: Sequence[Candidate]) -> bool:
    """Whether a likely rival takes one of its names for a node of another kind, and the question says no kind."""
    linked = candidate.coverage.linked

    def named(reading: Candidate) -> dict[Literal, Kind]:
        return {
            literal: item
            for item, literal in reading.equated
            if isinstance(item, Kind) and item.name and any(seed.match == "name" for seed in literal.seeds(item))
        }

    for rival in (each for each in rivals if each.proposal.likelihood > candidate.proposal.likelihood - _AS_LIKELY):
        for literal, kind in named(candidate).items():
            other = named(rival).get(literal, kind)
            is_said = (linked.links[:, linked.glossary.numbers[kind]] == Link.WHOLE_NAME).any()
            is_apart = not set(literal.seeds(kind)) & set(literal.seeds(other))
            if is_apart and not is_said and rival.result not in (None, candidate.result):
                return True
    return False
