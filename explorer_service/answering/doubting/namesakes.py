"""A name that several nodes go by."""

from collections.abc import Sequence

from explorer_service.answering.candidate import Candidate
from explorer_service.answering.doubting.aspects import Pin, digest
from explorer_service.reading.catalog import Catalog, Kind
from explorer_service.reading.grammar.forms import Aggregate, Ref, Test, find
from explorer_service.reading.linking.literals import Literal, Mentions
from explorer_service.reading.wording.forms import Wording
from jev_graph import Option, Seed
from jev_graph._shared.client import short, value_text

# Where fewer of the nodes than this have names of their own, a name is a value that many are meant to share.
_TELLS_APART = 0.6
_MOST_FACTS = 2


def namesakes(candidate: Candidate, catalog: Catalog, pins: Sequence[Pin]) -> list[tuple[Literal, Sequence[Seed]]]:
    """The names whose nodes the reading would merge. Names that differ only in case are one thing, written twice."""
    form, settled = candidate.form, {pin.words for pin in pins if pin.node}
    listed = all((each.of if isinstance(each, Aggregate) else each) == Ref(form.subject) for each in form.columns)
    of_subject = [
        test.operands[0] for test in find(form, Test, own=True) if test.term == Ref(form.subject) and test.operands
    ]
    found = []
    for item, literal in candidate.equated:
        seeds = literal.seeds(item)
        twins = len({seed.name.casefold() for seed in seeds}) == 1 and len({seed.name for seed in seeds}) == len(seeds)
        names = catalog.name_fields(item) if isinstance(item, Kind) else []
        shared = len(names) == 1 and names[0].distinct < _TELLS_APART * item.count  # type: ignore[union-attr]
        is_the_answer = listed and literal in of_subject and not (form.yes_no or form.everything)
        if seeds[1:] and literal.words and literal.words not in settled and not (twins or shared or is_the_answer):
            found.append((literal, seeds))
    return found


def options(literal: Literal, seeds: Sequence[Seed], mentions: Mentions, wording: Wording) -> list[Option]:
    """Each node with what tells it from the others, and then all of them."""
    nodes = [mentions.nodes[seed.node_id] for seed in seeds]
    facts = [
        {"": ", ".join(node.labels)} | {key: short(value_text(v)) for key, v in node.properties.items()}
        for node in nodes
    ]
    keys = [key for key in facts[0] if len({each.get(key) for each in facts}) > 1]
    # A word tells a person more than a number does.
    keys.sort(key=lambda key: (facts[0][key] in nodes[0].name, not facts[0][key][:1].isalpha()))
    found = []
    for node, own in zip(nodes, facts, strict=True):
        told = [f"{key} {own[key]}".strip() for key in keys if own.get(key)][:_MOST_FACTS] or [node.id]
        is_unique = sum(other.name == node.name for other in nodes) == 1
        text = node.name if is_unique else f"{node.name} ({', '.join(told)})"
        found.append(Option(Pin(literal.words, node=digest(node.id)).id, text))
    return [*found, Option(Pin(literal.words, node="all").id, wording.say("all of them"))]
