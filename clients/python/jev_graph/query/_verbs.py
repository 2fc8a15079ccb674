"""Relation types as English verbs, judged by the shape of their words."""

from dataclasses import dataclass, replace
from typing import Literal

from jev_graph.query._nouns import ends_in_s, listed, quoted, singular, with_article, with_s, without_s, words

PREPOSITIONS = frozenset(
    "about after against as at before by for from in into near of on over since to under until via with within".split()
)
# Each is a verb's base form, past and participle.
_IRREGULAR = [
    forms.split("/")
    for forms in """bear/bore/born build/built/built buy/bought/bought draw/drew/drawn drive/drove/driven
    give/gave/given hold/held/held know/knew/known lead/led/led make/made/made meet/met/met pay/paid/paid run/ran/run
    see/saw/seen sell/sold/sold send/sent/sent sing/sang/sung speak/spoke/spoken take/took/taken teach/taught/taught
    win/won/won write/wrote/written""".split()
]
_PARTICIPLES = {form: participle for base, past, participle in _IRREGULAR for form in (base, past, participle)}
_PASTS = {form: past for _, past, participle in _IRREGULAR for form in (past, participle)}
# Verbs that are met without an ending. Any other bare word is taken for a noun.
_BARE = frozenset(
    """attend belong contain depend follow include like live love manage own participate play report require serve ship
    study supply use visit work""".split()
) | {base for base, _, _ in _IRREGULAR}
# Before a preposition these are active ("studied at"), and other past forms are passive ("based in").
_INTRANSITIVE = frozenset(
    """acted appeared applied arrived belonged commented competed contributed departed died graduated happened invested
    lived moved occurred participated performed played replied reported served starred stayed studied traveled
    travelled voted worked""".split()
)
_KEY_SUFFIXES = ("id", "ids", "key", "fk")


@dataclass(frozen=True)
class Verb:
    """What stands between a subject and its object. `inverse` swaps the two, where English has a way."""

    tense: Literal["be", "was", "present", "past"]
    head: str = ""
    rest: str = ""
    inverse: "Verb | None" = None
    # What the object is to the subject: it "has" the object "as its director".
    role: str = ""
    # The verbs of a step's other relation types.
    alternatives: "tuple[Verb, ...]" = ()

    def form(self, many: bool, negated: bool = False) -> str:
        if self.tense == "be":
            start = ("are" if many else "is") + " not" * negated
        elif self.tense == "was":
            start = ("were" if many else "was") + " not" * negated
        elif self.tense == "past" and negated:
            start = f"{'have' if many else 'has'} not {_participle(self.head)}"
        elif self.tense == "past":
            start = _PASTS.get(self.head, self.head)
        elif negated:
            start = f"{'do' if many else 'does'} not {self.head}"
        else:
            start = self.head if many else "has" if self.head == "have" else with_s(self.head)
        others = [verb.form(many, negated) for verb in self.alternatives]
        return listed([f"{start} {self.rest}".rstrip(), *others], "and" if negated else "or")


def is_past(word: str) -> bool:
    return word in _PASTS or (len(word) > 3 and word.endswith("ed") and not word.endswith("eed"))


def _participle(verb: str) -> str:
    if verb in _PARTICIPLES or is_past(verb):
        return _PARTICIPLES.get(verb, verb)
    if verb.endswith(("ship", "tag", "stop", "plan", "map", "star")):
        return f"{verb}{verb[-1]}ed"
    return with_s(verb).removesuffix("s").removesuffix("e") + "ed"


def _being(rest: str, inverse: Verb | None = None) -> Verb:
    return Verb("be", rest=rest, inverse=inverse)


def _having(role: str) -> Verb:
    return Verb("present", "have", inverse=_being(f"the {role} of"), role=role)


def _linked(types: list[str]) -> Verb:
    names = [quoted(" ".join(words(name)) or name) for name in types]
    by = f"linked by {listed(names, 'or')}" if types else "linked"
    return _being(f"{by} to", _being(f"{by} from"))


def _acting(head: str, after: list[str]) -> Verb:
    passive = None if after else Verb("was" if is_past(head) else "be", rest=f"{_participle(head)} by")
    return Verb("past" if is_past(head) else "present", head, " ".join(after), passive)


def _any_of(verbs: list[Verb]) -> Verb:
    return replace(verbs[0], alternatives=tuple(verbs[1:]))


def verb_of(types: list[str], object_noun: str) -> Verb:
    verbs = [_verb(name, object_noun) for name in types]
    if not verbs or (len(verbs) > 1 and any(verb.role for verb in verbs)):
        return _linked(types)
    inverses = [verb.inverse for verb in verbs if verb.inverse]
    return replace(_any_of(verbs), inverse=_any_of(inverses) if len(inverses) == len(verbs) else None)


def _verb(name: str, object_noun: str) -> Verb:
    """`object_noun` is left out of the verb: IN_CATEGORY before a category is "is in"."""
    said = words(name)
    if not said or not all(word.isascii() and word.isalpha() for word in said):
        return _linked([name])
    if len(said) > 1 and said[-1] in _KEY_SUFFIXES:
        said.pop()
        if said[-1] not in PREPOSITIONS:
            return _having(" ".join(said))
    first, *after = said
    if first in ("has", "have") and after and after[-1] not in PREPOSITIONS:
        return _having(singular(" ".join(after)))
    if first in ("has", "have"):
        return Verb("present", "have", " ".join(after))
    if first in ("is", "are", "was", "were"):
        return _being(" ".join(word for word in after if word not in ("a", "an")) or "a kind of")
    is_verb = is_past(first) or first in _BARE or (ends_in_s(first) and first != "friends")
    if after and singular(after[-1]) == object_noun and (is_verb or said[-2] in PREPOSITIONS):
        after.pop()
    phrase = " ".join([first, *after])
    if first in PREPOSITIONS:
        return _being(phrase) if phrase.split()[-1] in PREPOSITIONS else _linked([name])
    if after and after[-1] not in PREPOSITIONS:
        return _linked([name]) if is_verb else _having(phrase)
    if first == "born":
        return Verb("was", rest=phrase)
    if is_past(first) and after == ["by"]:
        return _being(phrase, Verb("past", first))
    if is_past(first) and after and first not in _INTRANSITIVE:
        return _being(phrase)
    if is_verb and singular(first) != object_noun:
        return _acting(without_s(first) if ends_in_s(first) else first, after)
    if after:
        return _being(with_article(phrase) if after[-1] == "of" and first != "part" else phrase)
    return _having(singular(first))
