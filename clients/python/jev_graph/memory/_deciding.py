"""Lets a decider order what was recalled, or walk from nodes that the caller gives."""

from collections.abc import Mapping
from dataclasses import replace

from jev_graph._client import Client
from jev_graph._model import Value
from jev_graph._request import WalkOptions
from jev_graph._result import Result
from jev_graph._shared import wire
from jev_graph.memory import _schema as schema
from jev_graph.memory._scopes import recall_scopes
from jev_graph.v1.model_pb2 import Scope

_SHARED = ("name", "display", schema.TEXT, "payload_hash")


def _explored(explorer: Client, question: str, graph: str, decider: str, options: WalkOptions) -> Result:
    """A memory's node has the times of whoever said it first, so those are taken out."""
    asking: WalkOptions = {**options, "answer_labels": [schema.MEMORY]}
    events = list(explorer.stream(question, graph=graph, decider=decider, **asking))
    for visited in (node for event in events for node in event.result.nodes if schema.MEMORY in node.node.labels):
        node = wire.read_node(visited.node)
        kept: Mapping[str, Value] = {key: value for key, value in node.properties.items() if key in _SHARED}
        visited.node.CopyFrom(wire.node_message(replace(node, properties=dict(kept))))
    return Result.from_events(events)


def reordered(recalled: Result, explorer: Client, graph: str, decider: str, options: WalkOptions) -> Result:
    """The decider sees these memories and nothing else. Those that it believes come first."""
    ids = [answer.node_id for answer in recalled.answers]
    alone: WalkOptions = {**options, "seed_ids": ids, "scopes": [Scope(labels=[schema.MEMORY])]}
    judged = _explored(explorer, recalled.question, graph, decider, alone)
    believed = {answer.node_id: answer.score for answer in judged.answers}
    return replace(
        recalled,
        answers=sorted(recalled.answers, key=lambda answer: -believed.get(answer.node_id, 0)),
        run_id=judged.run_id,
        stats=judged.stats,
        warnings=[*recalled.warnings, *judged.warnings],
        events=judged.events,
    )


def walked(
    explorer: Client,
    question: str,
    graph: str,
    decider: str,
    owner: str | None,
    scene: str | None,
    options: WalkOptions,
) -> Result:
    scoped: WalkOptions = {**options, "scopes": [*recall_scopes(owner, scene), *options.get("scopes", ())]}
    result = _explored(explorer, question, graph, decider, scoped)
    texts = {node.id: str(node.properties.get(schema.TEXT) or node.name) for node in result.nodes}
    return replace(result, answers=[replace(answer, text=texts[answer.node_id]) for answer in result.answers])
