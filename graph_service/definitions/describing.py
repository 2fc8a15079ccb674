"""Puts the definitions into a caller's schema, and among the values that a question may mention."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from graph_service.definitions.formulas import ROW, Glossary, Owner, Words, rows_of
from graph_service.definitions.view import View
from graph_service.query.engine import Evaluation
from graph_service.query.profile import Holders, Profile, RelationProfile
from graph_service.query.profile.properties import PropertyProfile, profile_properties
from graph_service.query.reference.source import Work
from graph_service.seeds.values import Mention
from jev_graph import InvalidArgumentError, Node
from jev_graph.v1 import graph_pb2 as pb
from jev_graph.v1 import query_pb2
from service_runtime.language.text import FUNCTION_WORDS
from service_runtime.language.text import words as words_in

# So that the first page, which has all the metrics, fits a reply.
_LONGEST_GLOSS, _LONGEST_SQL, _MOST_SYNONYMS = 300, 1_000, 20
# A field's values are a help to reading and no more, so a costly one is known by its type alone.
# The seconds are for all fields together, and leave a question most of its time.
_SAMPLING_WORK, _SAMPLING_SECONDS = 1_000_000, 5


async def with_computed(view: View, graph: Evaluation) -> Profile:
    """The caller's profile, in which each computed field is judged on as many rows as the stored ones were."""
    computed = (name for name in view.fields if name not in view.glossary.aliases)
    deadline = asyncio.get_running_loop().time() + _SAMPLING_SECONDS
    return view.with_properties({name: await _sampled(view, graph, *name, deadline) for name in computed})


async def _sampled(view: View, graph: Evaluation, owner: Owner, key: str, deadline: float) -> PropertyProfile:
    holders, kind = owner.holders(view.stored), view.fields[owner, key].kind
    query = rows_of(owner, query_pb2.Expression(property=query_pb2.Property(of=ROW, key=key)))
    query.limit = max(holders.seen if holders else 0, 1)
    try:
        async with asyncio.timeout_at(deadline):
            sampling = replace(graph, defined=view, work=Work(_SAMPLING_WORK), is_asked=False)
            rows = (await sampling.table(query, query.limit)).rows
    except (TimeoutError, InvalidArgumentError):
        return replace(PropertyProfile.of_kind(kind), holders=query.limit)
    records = ({key: cell} for (cell,) in rows if not isinstance(cell, Node))
    seen = (await asyncio.to_thread(profile_properties, records)).get(key, PropertyProfile())
    if seen.holders and seen.kind == kind:
        return seen
    return replace(PropertyProfile.of_kind(kind), holders=max(seen.holders, 1), values=seen.values)


def add_words(items: Iterable[pb.LabelSchema | pb.RelationSchema], glossary: Glossary, view: View | None) -> None:
    """With no `view`, the items have no properties."""
    for item in items:
        owner = Owner(item.label) if isinstance(item, pb.LabelSchema) else Owner(item.type, True)
        own = glossary.words.get((owner, ""), Words())
        item.gloss = own.gloss[:_LONGEST_GLOSS] or item.gloss
        if isinstance(item, pb.LabelSchema):
            item.synonyms.extend(own.synonyms[:_MOST_SYNONYMS])
        for held in item.properties:
            held.computed = bool(view and (owner, held.key) in view.fields)
            if words := glossary.words.get((owner, held.key)):
                held.gloss, held.unit = words.gloss[:_LONGEST_GLOSS] or held.gloss, words.unit or held.unit
                held.main_date = words.main_date
                held.synonyms.extend(words.synonyms[:_MOST_SYNONYMS])
                held.meanings.update(words.meanings)


def metric_schemas(view: View) -> Iterator[pb.MetricSchema]:
    for name, (formula, _, sql, words) in sorted(view.metrics.items()):
        yield pb.MetricSchema(
            name=name,
            label=formula.owner.name,
            gloss=words.gloss[:_LONGEST_GLOSS],
            synonyms=words.synonyms[:_MOST_SYNONYMS],
            unit=words.unit,
            expression=sql[:_LONGEST_SQL],
        )


def _as_typed(meaning: str) -> str:
    """Words as common as those of "No show" are found only as they are spelt."""
    said = words_in(meaning)
    return " ".join(said) if said[1:] and FUNCTION_WORDS.issuperset(said) and meaning.isascii() else meaning


class Meanings:
    """`profile` holds what each code means as if that were stored, so that it is found as any value is."""

    def __init__(self, glossary: Glossary, shown: Profile) -> None:
        self.profile = Profile({}, {})
        self._codes: defaultdict[tuple[str, str, str, str], list[str]] = defaultdict(list)
        for (owner, key), words in glossary.words.items():
            if not (words.meanings and (holders := owner.holders(shown)) and key in holders.properties):
                continue
            place = ("", owner.name) if owner.is_edge else (owner.name, "")
            meanings = {code: _as_typed(meaning) for code, meaning in words.meanings.items()}
            for code, meaning in meanings.items():
                self._codes[*place, key, meaning].append(code)
            own = (
                self.profile.relations.setdefault(owner.name, RelationProfile())
                if owner.is_edge
                else self.profile.labels.setdefault(owner.name, Holders())
            )
            own.properties |= profile_properties({key: meaning} for meaning in meanings.values())

    def __bool__(self) -> bool:
        return bool(self._codes)

    def as_codes(self, mentions: Iterable[Mention]) -> Iterator[Mention]:
        for mention in mentions:
            held = mention.held
            for code in self._codes.get((held.label, held.relation, held.key, held.value), ()):
                yield replace(mention, held=held._replace(value=code))
