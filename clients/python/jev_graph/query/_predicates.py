"""The fixed words for tests, keys and the manner of a step."""

import re

from jev_graph.query._nouns import ends_in_s, quoted, words
from jev_graph.query._verbs import PREPOSITIONS, Verb, is_past
from jev_graph.v1 import query_pb2 as pb

_TEXT_TESTS = {
    "contains": Verb("present", "contain"),
    "starts_with": Verb("present", "start", "with"),
    "ends_with": Verb("present", "end", "with"),
    "like": Verb("present", "fit", "the pattern"),
}
_AMOUNTS = {"less": "less than", "at_most": "at most", "greater": "more than", "at_least": "at least"}
_TIMES = {"less": "before", "at_most": "no later than", "greater": "after", "at_least": "no earlier than"}
_OPPOSITES = {"equal": "not_equal", "less": "at_least", "greater": "at_most"}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()}
_DATE = re.compile(r"\d{4}-\d\d(-\d\d([T ].*)?)?")
# Keys that say when something happened, and read as "was born after 1980".
_EVENTS = frozenset("born built created established founded hired launched opened published released updated".split())
_YEARS = range(1000, 3000)

COMPARISONS = frozenset({*_TEXT_TESTS, *_OPPOSITES})


def key_words(key: str) -> str:
    """A key that is no noun, such as "born" or "since", is quoted."""
    said = words(key)
    if not said or is_past(said[-1]) or said[-1] in PREPOSITIONS or said[0] in ("is", "has"):
        return f"{quoted(' '.join(said) or key)} value"
    return " ".join(said)


def is_plural(value: pb.Expression) -> bool:
    return ends_in_s(key_words(value.property.key))


def comparing(kind: str, right: pb.Expression, many: bool, negated: bool) -> str:
    if kind in _TEXT_TESTS:
        return _TEXT_TESTS[kind].form(many, negated)
    kind = _OPPOSITES[kind] if negated else kind
    scale = (
        _TIMES if _DATE.fullmatch(right.text) or right.WhichOneof("kind") in ("now", "shift", "period") else _AMOUNTS
    )
    return Verb("be", rest=scale.get(kind, "")).form(many, kind == "not_equal")


def happening(kind: str, comparison: pb.Comparison, negated: bool) -> str:
    """As in "born after", or empty if the comparison is not of an event with a time."""
    event, time = comparison.left.property.key.lower(), comparison.right
    is_time = time.number in _YEARS or time.integer in _YEARS or _DATE.fullmatch(time.text)
    if event not in _EVENTS or not is_time or kind in _TEXT_TESTS or comparison.ignore_case:
        return ""
    kind = _OPPOSITES[kind] if negated else kind
    during = "on" if time.text.count("-") > 1 else "in"
    return f"{'not ' * (kind == 'not_equal')}{event} {_TIMES.get(kind, during)}"


def manner(step: pb.MatchStep) -> str:
    """How the step is followed, or empty for one edge in its own direction."""
    ways = ["in either direction"] if step.either_way else []
    if step.HasField("repeat"):
        least = step.repeat.least if step.repeat.HasField("least") else 1
        if not step.repeat.HasField("most"):
            ways.append("directly or indirectly" if least == 1 else f"in {least} or more steps")
        elif least == step.repeat.most:
            ways.append(f"in exactly {least} step{'s' * (least != 1)}")
        else:
            ways.append(f"in {least} to {step.repeat.most} steps")
    return " and ".join(ways)


def constant_words(value: pb.Expression) -> str | None:
    match value.WhichOneof("kind"):
        case "text":
            return (
                value.text
                if _DATE.fullmatch(value.text) and len(value.text) <= len("2017-08-06")
                else quoted(value.text)
            )
        case "number":
            return repr(value.number).removesuffix(".0")
        case "integer":
            return str(value.integer)
        case "boolean":
            return "true" if value.boolean else "false"
        case None:
            return "an unspecified value"
    return None
