"""Finds where a run starts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from explorer_service.walk.graph import Graph, Schema, Start
from explorer_service.walk.plan import Plan
from explorer_service.walk.walk import Walk
from jev_graph import Cut, InvalidArgumentError, Node, NotFoundError, Seed
from service_runtime.language.spelling import quote, unknown
from service_runtime.language.text import Token, name_key, tokenize
from service_runtime.serving.pacing import paced

# Nodes that match the question but are no seed still come first in a group over its cap.
MATCHES = 48


async def begin(plan: Plan, graph: Graph) -> tuple[Walk, Start]:
    """The walk may have no seed."""
    most = min(plan.settings.max_seeds, plan.settings.max_visited)
    reading = plan.reader is not None and plan.reader.may_read(plan.question)
    asked = None if plan.seed_ids and not reading else plan.question
    start = await graph.start(asked, max(MATCHES, most + 1), most, reading)
    _check_filter(plan, start.schema)
    if plan.seed_ids:
        nodes = await graph.nodes(plan.seed_ids)
        tokens = tokenize(plan.question)
        matches = [_given(plan, tokens, node_id, nodes) async for node_id in paced(plan.seed_ids)]
        most, start = plan.settings.max_visited, _with_given(start, matches, nodes)
    else:
        matches = list(start.seeds)
        nodes = await graph.nodes([seed.node_id for seed in matches[:most]]) if matches else {}
    roots = [(seed, nodes[seed.node_id]) for seed in matches[:most] if seed.node_id in nodes]
    walk = Walk(roots, matches, frozenset(plan.filter.answer_labels))
    if any(seed.score >= matches[0].score for seed in matches[most:]):
        limit = "max_visited" if most == plan.settings.max_visited else "max_seeds"
        walk.cuts.append(Cut(limit, f"more than {most} nodes match the question equally well"))
    return walk, start


def no_seed(start: Start) -> NotFoundError:
    nearest = ", ".join(map(quote, start.suggestions))
    message = "the question names no node of the graph" + (f"; the nearest names are {nearest}" if nearest else "")
    details = {"suggestions": "\n".join(start.suggestions), "warnings": "\n".join(start.warnings)}
    return NotFoundError("NO_SEED", "; ".join((message, *start.warnings)), **details)


def _with_given(start: Start, given: Sequence[Seed], nodes: Mapping[str, Node]) -> Start:
    """The caller's seeds take the place of any others for the same words."""
    others = [seed for seed in start.seeds if not any(seed.start < g.end and g.start < seed.end for g in given)]
    seeds = [*given, *others]
    mentions = replace(start.mentions, seeds=seeds, nodes={**start.mentions.nodes, **nodes})
    return replace(start, seeds=seeds, mentions=mentions, warnings=())


def _given(plan: Plan, tokens: Sequence[Token], node_id: str, nodes: Mapping[str, Node]) -> Seed:
    node = nodes.get(node_id)
    if node is None:
        raise NotFoundError("UNKNOWN_SEED", f"the graph has no node with the id {quote(node_id)}")
    # A decider reads the question outward from the seed's name, if the name is there.
    words = [token.word for token in tokens]
    for name in (name_key(name).split() for name in (node.name, *node.aliases)):
        for first in range(len(words) if name else 0):
            if words[first] == name[0] and words[first : first + len(name)] == name:
                start, end = tokens[first].start, tokens[first + len(name) - 1].end
                return Seed(node.id, 1.0, plan.question[start:end], start, end, "given", node.name)
    return Seed(node.id, 1.0, name=node.name)


def _check_filter(plan: Plan, schema: Schema) -> None:
    # Whether a name is used outside the scopes is not for their caller to know.
    if plan.filter.scopes:
        return
    for relation in (*plan.filter.relations, *plan.filter.exclude_relations):
        if relation not in schema.relations:
            raise InvalidArgumentError("UNKNOWN_RELATION", unknown("relation type", relation, schema.relations))
    for label in (*plan.filter.labels, *plan.filter.exclude_labels, *plan.filter.answer_labels):
        if label not in schema.labels:
            raise InvalidArgumentError("UNKNOWN_LABEL", unknown("label", label, schema.labels))
