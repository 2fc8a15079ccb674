"""What closed-class words say about a question's content words. English and Chinese."""

from dataclasses import dataclass
from typing import Literal

from service_runtime.language.text import FUNCTION_PAIRS, FUNCTION_WORDS, Token, is_unspaced

# The kind of thing that a question word asks for.
_ASKS = {
    ("who",): "person",
    ("whom",): "person",
    ("where",): "place",
    ("when",): "time",
    ("how", "many"): "number",
    ("how", "much"): "number",
    **dict.fromkeys(map(tuple, ("谁", "哪些人", "什么人", "哪位")), "person"),
    **dict.fromkeys(map(tuple, ("哪里", "哪儿", "在哪", "在哪里", "在哪儿", "何处")), "place"),
    **dict.fromkeys(map(tuple, ("什么时候", "何时", "哪年", "哪天")), "time"),
    **dict.fromkeys(map(tuple, ("多少", "几")), "number"),
}
_IDLE = frozenset({"name", "names", "named", "called", "tell", "find", "used", "using", "other", "own"})
_WHICH = frozenset({"which", "what"})
_AUXILIARIES = frozenset({"is", "are", "was", "were", "do", "does", "did", "has", "have"})
_BE = frozenset({"is", "are", "was", "were", "the", "a", "an", "by", "as", "s"})
_MOST_CUES_A_SIDE = 16

Usage = Literal["role", "value", "active", "passive"]


@dataclass(slots=True)
class Cue:
    """A word that may stand for a step, `distance` cues from the seed's name on one side of it.

    `forms` are the word, or for an unspaced character the pairs that it is in. `usage` is "role" in
    "the maker of X" and "X's maker", "value" in "whose maker is X", and otherwise a verb's voice.
    """

    position: int
    forms: tuple[str, ...]
    left: bool
    distance: int = 0
    usage: Usage = "active"
    asks: str = ""
    focus: bool = False
    noun: bool = False
    size: float = 1.0


def read_cues(tokens: list[Token], start: int, end: int, skipped: set[int]) -> list[Cue]:
    """The cues outside the seed's name at `start:end`, in the question's order."""
    words = [token.word for token in tokens]
    outside = [token.end <= start or end <= token.start for token in tokens]
    cues: list[Cue] = []
    taken = set(skipped)
    for index, word in enumerate(words):
        if not outside[index] or index in taken:
            continue
        left = tokens[index].end <= start or start == end
        ahead = [tuple(words[index : index + size]) for size in (4, 3, 2, 1)]
        if phrase := next((phrase for phrase in ahead if phrase in _ASKS), None):
            # After a noun, "who" and "where" open a clause and ask nothing, unless the verb comes next.
            inverted = word != "who" and not _AUXILIARIES.isdisjoint(words[index + len(phrase) :][:1])
            if is_unspaced(word) or not cues or inverted or index == len(words) - 1:
                cues.append(Cue(index, (), left, asks=_ASKS[phrase]))
            taken.update(range(index, index + len(phrase)))
        elif "".join(ahead[2]) in FUNCTION_PAIRS:
            taken.add(index + 1)
        elif word in FUNCTION_WORDS or word in _IDLE:
            continue
        elif is_unspaced(word):
            near = [i for i in (index - 1, index + 1) if 0 <= i < len(words) and outside[i] and is_unspaced(words[i])]
            pairs = [words[min(i, index)] + words[max(i, index)] for i in near]
            role = not left and "的" in words[max(index - 3, 0) : index]
            cues.append(Cue(index, (*pairs, word), left, usage="role" if role else "active", size=0.5))
        else:
            cues.append(Cue(index, (word,), left, usage=_usage(words, index, left)))
    _mark_focus(words, cues)
    lefts = [cue for cue in reversed(cues) if cue.left][:_MOST_CUES_A_SIDE]
    rights = [cue for cue in cues if not cue.left][:_MOST_CUES_A_SIDE]
    for side in (lefts, rights):
        for distance, cue in enumerate(side, 1):
            cue.distance = distance
    return [*reversed(lefts), *rights]


def _usage(words: list[str], index: int, left: bool) -> Usage:
    before, after = words[max(index - 2, 0) : index], words[index + 1 : index + 2]
    if (left and after == ["of"]) or (not left and before[-1:] == ["s"]):
        return "role"
    if not left and before[:1] == ["s"] and len(before) == 2 and before[1] in ("other", "own"):
        return "role"
    if left and before[-1:] and before[-1] in ("whose", "has", "have", "with") and not words[index].endswith("ed"):
        return "value"
    return "passive" if after == ["by"] else "active"


def _mark_focus(words: list[str], cues: list[Cue]) -> None:
    """Marks the words for what is asked: a question word, or the noun after "which" or "what"."""
    for number, cue in enumerate(cues):
        before = words[max(cue.position - 2, 0) : cue.position]
        # In "which other film", the question word is two words back.
        asking = before if before[-1:] == ["other"] else before[-1:]
        if cue.forms and (_WHICH.intersection(asking) or {"哪", "么"}.intersection(before)):
            cue.focus = cue.noun = True
        elif cue.asks:
            cue.focus = True
            # "Who founded" and "how many wheels" say more of what is asked. "Where was the founder" does not.
            at_end = cue.position == len(words) - 1
            for other in cues[max(number - 1, 0) : number] if at_end else cues[number + 1 : number + 2]:
                low, high = sorted((cue.position, other.position))
                if other.forms and (cue.asks == "number" or (cue.asks == "person" and {*words[low + 1 : high]} <= _BE)):
                    other.focus, other.noun = True, cue.asks == "number"
    if not any(cue.focus for cue in cues):
        content = [cue for cue in cues if cue.forms]
        # "What did the founder build" asks with its last word, and "the price of" with its first.
        lefts = [] if {"do", "does", "did"} & {*words[:3]} else [cue for cue in content if cue.left]
        for cue in lefts[:1] or content[-1:]:
            cue.focus = True


def implied_direction(cue: Cue, relation: tuple[str, ...]) -> Literal["out", "in"]:
    """The way that a step named by `cue` would go along a relation with these words, judging by grammar alone."""
    word, first, last = cue.forms[0], relation[0], relation[-1]
    agent = ("er", "or", "ers", "ors", "ee", "ees")
    noun = first in ("has", "have") or last.endswith(agent)
    usage = "role" if cue.noun else cue.usage
    if usage in ("role", "value"):
        # The maker of X: made_by and has_maker lead out of X, while maker_of and makes lead into it.
        verb = not noun and word.endswith(agent) and first.endswith(("s", "ed")) and first[:4] == word[:4] != first
        inward = last == "of" or (verb and last != "by")
        return "in" if inward == (usage == "role") else "out"
    passive = last == "by" or noun
    seed_acts = (not cue.left) == (cue.usage == "active")
    return "out" if seed_acts != passive else "in"
