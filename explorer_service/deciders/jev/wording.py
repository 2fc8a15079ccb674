"""The text that Jev reads. It never sees question ids, so each question carries its own candidate."""

import json
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import islice

from explorer_service.walk.branch import Branch
from explorer_service.walk.deciding.decision import Context, Target
from explorer_service.walk.graph import Group
from jev_graph import Doubt, Edge, Node, Reading, Step
from jev_graph._shared.client import value_text
from service_runtime.language.text import FUNCTION_WORDS, identifier_words, name_key, stem, words

_MOST_CHARACTERS, _LONGEST_READING = 120, 600
_SHOWN = 3
# People ask for a phone, and the key is phone_number.
_GENERIC = frozenset(map(stem, "number num no id code name date time amount value text address".split()))


def _clip(text: str) -> str:
    return text if len(text) <= _MOST_CHARACTERS else text[:_MOST_CHARACTERS] + "…"


def _quoted(text: str) -> str:
    return json.dumps(_clip(text), ensure_ascii=False)


def _arrow(step: Step) -> str:
    return str(Step(_clip(step.type), step.direction))


def _some(texts: Iterable[str], count: int) -> str:
    shown = list(islice(texts, _SHOWN))
    return ", ".join(shown) + (f" and {count - len(shown)} more" if count > len(shown) > 0 else "")


def name(node: Node) -> str:
    return _quoted(node.name) + (f" ({_clip(', '.join(node.labels))})" if node.labels else "")


def route(context: Context, branch: Branch, *more: Step) -> str:
    return " ".join((name(context.nodes[branch.seed.node_id]), *map(_arrow, (*branch.steps, *more))))


def ends(context: Context, branch: Branch) -> str:
    return _some((name(context.nodes[node_id]) for node_id in branch.reached), len(branch.reached))


def fact(context: Context, edge: Edge) -> str:
    src, dst = (_quoted(context.nodes[end].name) for end in (edge.src, edge.dst))
    return f"{src} {_arrow(Step(edge.type, 'out'))} {dst}"


@lru_cache(maxsize=16)
def _spaced(question: str) -> str:
    return f" {name_key(question)} "


@lru_cache(maxsize=256)
def _names_key(question: str, key: str, kinds: tuple[str, ...]) -> bool:
    """Whether the question has each word of the key that tells it from the other keys of those labels or that type."""
    understood = _GENERIC | {stem(word) for kind in kinds for word in identifier_words(kind)}
    own = {stem(word) for word in identifier_words(key) if word not in FUNCTION_WORDS}
    return bool(own) and (own - understood or own) <= set(map(stem, identifier_words(question) + words(question)))


def _property_fact(context: Context, key: str, holder: Node | Edge) -> str:
    """With its value only if the question refers to it, by the key or by that value."""
    subject = f"{_clip(key)} of {fact(context, holder) if isinstance(holder, Edge) else _quoted(holder.name)}"
    value = value_text(holder.properties[key])
    is_quoted = len(value) <= _MOST_CHARACTERS and f" {name_key(value)} " in _spaced(context.question)
    if is_quoted or _names_key(context.question, key, (holder.type,) if isinstance(holder, Edge) else holder.labels):
        return f"{subject} is {_quoted(value)}"
    return f"{subject} is known"


def property_facts(context: Context, target: Target) -> list[str]:
    branch, key = context.branches[target.branch], target.property
    holders: Sequence[Node | Edge] = (
        [context.edges[edge_id] for edge_id in branch.edge_ids()]
        if target.on_edge
        else [context.nodes[node_id] for node_id in branch.reached]
    )
    return [_property_fact(context, key, holder) for holder in holders if key in holder.properties]


CONTINUE = "Judging only by the listed `facts`, is a fact that is needed to answer `goal` still missing?"


def allow(context: Context, branch: Branch, group: Group) -> str:
    gloss = context.schema.relation(group.step.type).gloss
    return (
        f"Does this path lead toward the answer to `goal`, even if only as an intermediate link? "
        f"Path: {route(context, branch, group.step)} {_some(map(name, group.samples), group.edge_count)}"
        + (f" [{_clip(group.step.type)} means: {_clip(gloss)}]" if gloss else "")
    ).rstrip()


def expand(context: Context, branch: Branch, node_id: str) -> str:
    where = f"{route(context, branch)} {name(context.nodes[node_id])}" if branch.steps else route(context, branch)
    return (
        f"Is the last node here a link on the way to answering `goal`, so that its relations are needed? Path: {where}"
    )


def answer(context: Context, target: Target) -> str:
    branch = context.branches[target.branch]
    if not target.property:
        reached = f" {ends(context, branch)}" if branch.steps else ""
        return f"Path: {route(context, branch)}{reached}"
    facts = property_facts(context, target)
    return f"Path: {route(context, branch)}; {_some(facts, len(facts))}"


def reading(reading: Reading) -> str:
    return f"Query: {json.dumps(reading.text[:_LONGEST_READING], ensure_ascii=False)}"


def exact(candidate: str) -> str:
    """One question for a reading and for an answer of the walk, so that their scores compare."""
    return f"Does this give exactly what `goal` asks for, with each of its conditions? {candidate}"


WHICH = "Which of these gives exactly what `goal` asks for, with each of its conditions?"
NONE = "None of these"


def meaning(doubt: Doubt) -> str:
    return f"What do these words of `goal` ask for? Words: {json.dumps(doubt.text, ensure_ascii=False)}"


def option(text: str) -> str:
    return text[:_LONGEST_READING]
