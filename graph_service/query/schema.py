"""Describes a graph's labels and relation types, from its outline and its profile."""

import asyncio
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import cast

from graph_service.query.meanings import add_keys, add_meaning
from graph_service.query.profile import UNLABELLED, Holders, Profile
from graph_service.query.profile.properties import PropertyProfile
from graph_service.query.tree import DateForms
from graph_service.query.values import COUNTS, typed
from graph_service.stores import GraphStore, Outline
from graph_service.stores.naming import Naming
from graph_service.stores.table_keys import Keys
from jev_graph import Node
from jev_graph._shared.wire import write_value
from jev_graph.v1 import graph_pb2 as pb
from service_runtime.serving.pacing import paced

# Shared among the types, so that a graph with thousands of them still has a small schema.
_EXAMPLE_EDGES = 4_096
_MOST_NAME_CHARACTERS = 80
_MOST_KEYS = 200
_DESCRIBED = "schema"
_MOST_PROPERTIES, _EXAMPLE_VALUES, _MOST_GLOSS_CHARACTERS = 1_000, 5, 300


def _keys(records: Iterable[Iterable[str]]) -> list[str]:
    return sorted({key[:200] for keys in records for key in keys})[:_MOST_KEYS]


def _end(nodes: Sequence[Node], naming: Naming) -> pb.EndSchema:
    labels = Counter(label for node in nodes for label in node.labels)
    return pb.EndSchema(
        labels=sorted(labels, key=lambda label: (-labels[label], label))[:_MOST_KEYS],
        examples=list(dict.fromkeys(node.name[:_MOST_NAME_CHARACTERS] for node in nodes)),
        property_keys=_keys(node.properties for node in nodes),
        passages=2 * sum(bool(naming.passage(node)) for node in nodes) > len(nodes),
    )


def _declared_ends(name: str, keys: Keys, profile: Profile | None) -> list[pb.EndSchema]:
    """From a database's keys, for a relation type with no example."""
    joins = [*profile.relations[name].joins] if profile else keys.joins.get(name, ())
    ends = []
    for labels in ([*dict.fromkeys(join[side] for join in joins)] for side in (0, 1)):
        names = profile.labels[labels[0]].names.every if profile and labels else ()
        columns = _keys(keys.tables[label].columns for label in labels)
        ends.append(pb.EndSchema(labels=labels[:_MOST_KEYS], examples=names[:_EXAMPLE_VALUES], property_keys=columns))
    return ends


def _property(key: str, values: PropertyProfile, seen: int, gloss: str, order: DateForms | None) -> pb.PropertySchema:
    kind = values.kind if values.holders else values.stated_kind
    message = pb.PropertySchema(
        key=key[:_MOST_KEYS],
        type=pb.PropertyType.Value(f"PROPERTY_TYPE_{(kind or 'unspecified').upper()}"),
        in_text=values.in_text(kind),
        ambiguous_dates=kind == "date" and values.date_forms(order) is None,
        lists=values.lists,
        present=min(values.holders / max(seen, 1), 1),
        distinct_values=len(values.values),
        gloss=gloss[:_MOST_GLOSS_CHARACTERS],
    )
    if extremes := values.extremes(order):
        write_value(extremes[0], message.least)
        write_value(extremes[1], message.greatest)
    for (_, value), _ in values.values.most_common(_EXAMPLE_VALUES):
        if values.notation in COUNTS:
            value = typed(value, "date", True, values.notation) or value
        write_value(value[:_MOST_NAME_CHARACTERS] if isinstance(value, str) else value, message.examples.add())
    add_meaning(message, values)
    return message


def _properties(
    owner: str, holders: Holders, profile: Profile, outline: Outline, order: DateForms | None
) -> list[pb.PropertySchema]:
    # Each page of a schema describes it all.
    if (known := holders.derived.get(_DESCRIBED)) and known[0] is holders.properties and known[1][0] == order:
        return cast(list[pb.PropertySchema], known[1][1])
    properties = [
        _property(key, values, holders.seen, outline.glosses.get(f"{owner}.{key}", ""), order)
        for key, values in sorted(holders.properties.items())[:_MOST_PROPERTIES]
    ]
    add_keys(properties, owner, profile.keys)
    for each in properties:
        each.is_name = each.key in holders.names.keys
    holders.derived[_DESCRIBED] = holders.properties, (order, properties)
    return properties


def describe_label(label: str, profile: Profile, outline: Outline, order: DateForms | None) -> pb.LabelSchema:
    holders = profile.labels[label]
    return pb.LabelSchema(
        label=label,
        node_count=holders.count,
        properties=_properties(label, holders, profile, outline, order),
        names=() if holders.sampled else holders.names.every,
        sampled=holders.sampled,
        gloss=outline.glosses.get(label, ""),
    )


def _add_profile(message: pb.RelationSchema, profile: Profile, outline: Outline, order: DateForms | None) -> None:
    relation = profile.relations[message.type]
    message.edge_count, message.sampled = relation.count, relation.sampled
    message.many_out, message.many_in = relation.many_out, relation.many_in
    message.properties.extend(_properties(message.type, relation, profile, outline, order))
    message.joins.extend(pb.Join(src_label=a, dst_label=b) for (a, b), _ in relation.joins.most_common(_MOST_KEYS))
    if not message.src.examples:
        for end, labels in zip((message.src, message.dst), zip(*relation.joins, strict=True), strict=False):
            end.labels.extend(sorted(set(labels) - {UNLABELLED})[:_MOST_KEYS])


async def describe(
    store: GraphStore, outline: Outline, profile: Profile | None, order: DateForms | None, keys: Keys
) -> list[pb.LabelSchema | pb.RelationSchema]:
    """`store` and `profile` hold only what the caller may see. With no profile, that must be the whole graph."""
    names = sorted(outline.relations.keys() & (profile or outline).relations.keys())
    share = max(_EXAMPLE_EDGES // max(len(names), 1), 2)
    examples = {name: outline.relations[name].examples[:share] for name in names}
    nodes = await store.get_nodes(sorted({end for edges in examples.values() for e in edges for end in (e.src, e.dst)}))
    relations = []
    async for name in paced(names):
        edges = [edge for edge in examples[name] if edge.src in nodes and edge.dst in nodes]
        src, dst = (_end([nodes[edge.ends(way)[0]] for edge in edges], store.naming) for way in ("out", "in"))
        if keys.is_wide and not edges:
            src, dst = _declared_ends(name, keys, profile)
        relations.append(
            pb.RelationSchema(
                type=name,
                edge_count=outline.relations[name].count,
                gloss=outline.glosses.get(name, ""),
                src=src,
                dst=dst,
                property_keys=_keys(edge.properties for edge in edges),
            )
        )
    if profile is None:
        return [*(pb.LabelSchema(label=label, node_count=n) for label, n in sorted(outline.labels.items())), *relations]

    def detail() -> list[pb.LabelSchema]:
        for relation in relations:
            _add_profile(relation, profile, outline, order)
        return [describe_label(label, profile, outline, order) for label in profile.labels if label != UNLABELLED]

    return [*await asyncio.to_thread(detail), *relations]
