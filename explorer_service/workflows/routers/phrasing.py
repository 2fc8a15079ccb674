"""Puts questions and conditions as the statements that an entailment model can judge a reply against."""

import re

from service_runtime.language.text import FUNCTION_WORDS, words

_AUXILIARY = r"(?:do|does|did|is|are|was|were|have|has|had|can|could|will|would|shall|should|may)"
_POLAR = re.compile(rf"(?:^|, ){_AUXILIARY}(?:n['’]t)? ", re.IGNORECASE)
_PERSON = r"(?:the )?(?:user|customer|caller|client|person|patient|guest|they)"
_YES = r"yes|yeah|yep|yup|sure|ok(?:ay)?|correct|of course|certainly|absolutely|definitely|please do"
_NO = r"no(?! (?:problem|worries|idea|clue|doubt))|nope|nah|not really|not at all|never"
_OPENING = re.compile(rf"\W*(?:(?:oh|well|um+|hm+)\W+)?(?:({_YES})|{_NO})\b", re.IGNORECASE)
_SAYS = rf"(?:{_PERSON}|the answer|the reply) (?:has )?(?:says?|said|is|answer(?:s|ed)|repl(?:ies|ied))"
_AGREES, _DECLINES = r"(?:has )?(?:agree|confirm|accept)(?:s|d|ed)?", r"(?:has )?(?:decline|refuse|disagree)[sd]?"
_SIDE = re.compile(
    rf"(?:(?:{_SAYS} )?\W?(?:(yes|true)|no|false)|{_PERSON} (?:({_AGREES})|{_DECLINES}))\W*", re.IGNORECASE
)
_UNSURE = re.compile(
    r"\b(?:(?:don['’]?t|do not) (?:know|understand|remember)|not sure|no (?:idea|clue)|unsure|dunno|can['’]?t tell)\b"
    r"|^\W*(?:maybe|perhaps|what|huh|pardon|sorry)\W*$|\bwhat do you mean\b",
    re.IGNORECASE,
)
_NEGATION = re.compile(
    r"\b(?:no(?! problem,| worries)|not|never|none|nothing|nope|cannot|neither|without)\b|n['’]t\b", re.IGNORECASE
)
_IRREGULAR = {"is": "am", "has": "have", "does": "do", "was": "was"}


def side_of(condition: str) -> bool | None:
    """True for a condition that only says "yes", and False for "no"."""
    found = _SIDE.fullmatch(condition.strip())
    return bool(found[1] or found[2]) if found else None


def said_outright(reply: str) -> bool | None:
    found = _OPENING.match(reply)
    return bool(found[1]) if found else None


def is_unsure(reply: str) -> bool:
    return not words(reply) or bool(_UNSURE.search(reply))


def is_question(reply: str) -> bool:
    return bool(re.fullmatch(r"\W*(?:what|how|why|when|where|which|who)\b[^.!]*\?\s*", reply, re.IGNORECASE))


def is_farewell(reply: str) -> bool:
    return bool(
        re.search(r"\b(?:(?:good)?bye|nothing else|that(?:['’]s| is| will be) (?:all|it))\b", reply, re.IGNORECASE)
    )


def is_negated(reply: str) -> bool:
    return bool(_NEGATION.search(reply))


def denied(reply: str) -> str:
    """The word after each negation: "cancel", in "don't cancel it"."""
    return " ".join(word for found in _NEGATION.finditer(reply) for word in words(reply[found.end() :])[:1])


def statement_of(asked: str) -> str:
    """What a "yes" would mean: "Does your car stop?" gives "My car stop.". Empty if it is no such question."""
    sentences = re.split(r"(?<=[.!?])\s+", asked.strip())
    question = next((each for each in reversed(sentences) if each.endswith("?")), sentences[-1])
    if not (found := _POLAR.search(question)):
        return ""
    swapped = {"you": "I", "your": "my", "i": "you", "my": "your", "me": "you"}
    text = re.sub(
        r"\b(?:you|your|i|my|me)\b", lambda word: swapped[word[0].lower()], question[found.end() :], flags=re.I
    )
    return f"{text[:1].upper()}{text[1:].rstrip('?. ')}."


def hypothesis_of(condition: str) -> str:
    """As the user would say it: "The customer wants a refund" gives "I want a refund."."""
    text = condition.strip().rstrip(".").replace("_", " ")
    if found := re.match(rf"{_PERSON}(?:['’]s| (\w+))", text, re.IGNORECASE):
        verb = found[1] and _IRREGULAR.get(found[1], re.sub(r"(?<!s)s$", "", re.sub("ies$", "y", found[1])))
        return (f"I {verb}" if verb else "My") + re.sub(r"\btheir\b", "my", text[found.end() :]) + "."
    is_label = len(said := words(text)) <= 3 and FUNCTION_WORDS.isdisjoint(said)
    return f"This is about {text}." if is_label else f"{text}."
