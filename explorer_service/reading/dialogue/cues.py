"""Finds the words by which a question leans on the one before it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from explorer_service.reading.catalog import Kind
from explorer_service.reading.linking import NAMES, Linked
from service_runtime.text import FUNCTION_WORDS


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_PERSONAL, _PLURAL = _set("he she him her his hers"), _set("they them their theirs those these ones")
_SUBJECTS, _OBJECTS = _set("he she it they"), _set("him her it them")
_POSSESSIVES, _POINTERS = _set("his her its their"), _set("this that these those")
_BE = _set("is are was were be been being s isn aren wasn weren t")
_AUXILIARIES = _BE | _set("do does did has have had can could will would should")
_ASKING = _set("what which who whom whose where when why how")
_COMMANDS = _set("list show give tell find name count return sort order display get")
_JOINING = _ASKING | _set("and or but that if while because with without having")
_PARTITIVES = _set("of among amongst")
_CHOOSING = _set("which who many much any all each none one")
# After "those" or "the ones", these say which are meant.
_DEFINING = _set("who whose that which with without where having")
_OPENERS = [
    each.split() for each in ("and what about", "and how about", "what about", "how about", "and", "same for", "only")
]

Use: TypeAlias = Literal["subject", "possessive", "part", "place", "count"]


@dataclass(frozen=True)
class Pointer:
    """The question's characters `start` to `end` stand for nodes of the last reading, of `kind` if it is said.

    A "part" asks about some of them: "which of them". A "count" is the "many" of a bare "how many?".
    """

    start: int
    end: int
    use: Use
    plural: bool = False
    personal: bool | None = None
    kind: Kind | None = None


def after_opener(linked: Linked) -> int:
    """How many words open the question as "and" or "what about" do."""
    words = [token.word for token in linked.tokens]
    length = next((len(each) for each in _OPENERS if words[: len(each)] == each and len(words) > len(each)), 0)
    return 0 if _in_a_name(linked, 0) else length


def is_sentence(linked: Linked, first: int) -> bool:
    """Whether the words from `first` on are a question or a command, and not a mere phrase."""
    words = [token.word for token in linked.tokens[first:]]
    return words[0] in _AUXILIARIES | _COMMANDS or not _ASKING.isdisjoint(words[:2])


def kind_named(linked: Linked, word: int) -> Kind | None:
    if word >= len(linked.tokens) or any(word in each.words for each in linked.literals if each.nodes and each.marked):
        return None
    strengths = {kind: linked.strengths[word, linked.glossary.numbers[kind]] for kind in _kinds(linked)}
    best = max(strengths, key=strengths.__getitem__)
    return best if strengths[best] >= NAMES else None


def _kinds(linked: Linked) -> Sequence[Kind]:
    return list(linked.glossary.catalog.kinds.values())


def _in_a_name(linked: Linked, word: int) -> bool:
    token = linked.tokens[word]
    capital = word > 0 and linked.question[token.start].isupper() and not linked.question.isupper()
    named = any(
        seed.match == "name" and seed.start <= token.start < seed.end and len(seed.mention) > len(token.word)
        for seed in linked.mentions.seeds
    )
    valued = (each for each in linked.literals if each.quoted or (each.values and each.first < each.last))
    return capital or named or any(word in each.words for each in valued)


def find_pointer(linked: Linked) -> Pointer | None:
    """The first pronoun that nothing in the question itself accounts for."""
    first = after_opener(linked)
    words = [token.word for token in linked.tokens[first:]]
    if words[:2] == ["how", "many"] and {*words[2:]} <= _BE | {"there", "that", "in", "total"}:
        return Pointer(linked.tokens[first + 1].start, linked.tokens[first + 1].end, "count", plural=True)
    for word in range(first, len(linked.tokens)):
        if not _in_a_name(linked, word) and (found := _pointer(linked, word)) and not _is_bound(linked, first, word):
            return found
    return None


def _pointer(linked: Linked, number: int) -> Pointer | None:
    tokens = linked.tokens
    before, word, after, then = (tokens[n].word if 0 <= n < len(tokens) else "" for n in range(number - 1, number + 3))
    start, end, plural = tokens[number].start, tokens[number].end, word in _PLURAL
    personal = True if word in _PERSONAL else False if word in ("it", "its") else None
    if word == "there":
        near = [token.word for token in tokens[max(number - 1, 0) : number + 2]]
        return None if after.startswith("exist") or not _BE.isdisjoint(near) else Pointer(start, end, "place")
    if (
        word in ("one", "ones")
        and before == "which"
        and after not in _PARTITIVES
        and not kind_named(linked, number + 1)
    ):
        return Pointer(start, end, "part", plural=True)
    if word == "ones" and before == "the":
        return Pointer(tokens[number - 1].start, end, "subject", plural=True)
    if word in _POINTERS and (kind := kind_named(linked, number + 1)):
        relative = word == "that" and number > 0 and kind_named(linked, number - 1)
        titled = any(each.marked and number + 2 in each.words for each in linked.literals)
        if relative or titled or (word == "that" and after.endswith("s")) or (plural and then in _DEFINING):
            return None
        if plural:
            return Pointer(
                start, tokens[number + 1].end, "part" if before in _PARTITIVES else "subject", True, None, kind
            )
        return Pointer(start, tokens[number + 1].end, "subject", kind=kind)
    # In "the names of those living there", what follows says who they are.
    chosen = before in _PARTITIVES and tokens[max(number - 2, 0)].word in _CHOOSING
    if word in ("these", "those") and after not in _DEFINING and (chosen or not after or after in _AUXILIARIES):
        return Pointer(start, end, "part" if before in _PARTITIVES else "subject", True)
    if word in _POSSESSIVES and (word != "her" or (after and after not in FUNCTION_WORDS)):
        return None if after == "own" else Pointer(start, end, "possessive", plural, personal)
    # "Is it true that" and "how long does it take" speak of nothing.
    if word == "it" and (after in ("take", "takes", "true") or (before in _BE and then in ("that", "to"))):
        return None
    if word in _SUBJECTS | _OBJECTS:
        return Pointer(start, end, "part" if plural and before in _PARTITIVES else "subject", plural, personal)
    return None


def _is_bound(linked: Linked, first: int, number: int) -> bool:
    """Whether an earlier word can be what the pronoun means.

    In one clause, "which companies supply it" cannot mean themselves, while "which companies ship their goods" can.
    """
    tokens = linked.tokens
    words, word = [token.word for token in tokens], tokens[number].word
    content = [n for n in range(first, number) if words[n] not in FUNCTION_WORDS | _COMMANDS]
    if not content:
        return False
    nouns = [n for n in content if kind_named(linked, n) or linked.names_node(n)]
    joints = _JOINING.intersection(words[content[0] : number])
    # "The name and price of them" is one clause.
    if joints == {"and"} and not nouns and words[number - 1] in _PARTITIVES:
        joints = frozenset()
    if joints or any(mark in linked.question[tokens[content[0]].end : tokens[number].start] for mark in ",;.?"):
        return True
    if word in _POSSESSIVES and (word != "her" or number + 1 < len(tokens)):
        has_subject = not {"who", "each"}.isdisjoint(words[first:number]) and words[first + 1] not in _BE
        # A noun that the graph does not know may be the owner, unless it is what is owned: "the prices of their goods".
        owners = [n for n in content if words[n].endswith("s") and words[n + 1] not in _PARTITIVES]
        return bool(nouns or has_subject or (word == "their" and owners))
    if word in _SUBJECTS - {"it"}:
        return bool(nouns) and words[number - 1] not in _AUXILIARIES
    return len({kind_named(linked, n) for n in nouns}) > 1 or "each" in words[:number]
