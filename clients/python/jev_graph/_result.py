"""The result of an exploration, built from its events."""

import os
import pathlib
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any

from jev_graph import _exports, _wire
from jev_graph._files import write_atomically
from jev_graph._model import Edge, Node, Seed, Step, Value
from jev_graph.v1 import event_pb2 as pb

JSON_VERSION = 1


@dataclass(slots=True)
class VisitedNode(Node):
    """A node of a result: `depth` hops from a seed, with a `score` from 0 to 1."""

    depth: int = 0
    score: float = 0.0


@dataclass(frozen=True, slots=True)
class Path:
    """A walk from a seed, with one edge and one step between each two nodes."""

    node_ids: tuple[str, ...]
    edge_ids: tuple[str, ...]
    steps: tuple[Step, ...]


@dataclass(frozen=True, slots=True)
class Answer:
    """A node, or if `property` is set, that property of the node or of the edge `edge_id`."""

    node_id: str
    text: str
    score: float
    paths: tuple[Path, ...]
    property: str = ""
    value: Value = None
    edge_id: str = ""


@dataclass(frozen=True, slots=True)
class Cut:
    """What the setting named in `limit` left out."""

    limit: str
    detail: str


@dataclass(frozen=True, slots=True)
class Stats:
    decider: str = ""
    rounds: int = 0
    model_requests: int = 0
    input_tokens: int = 0
    degraded_decisions: int = 0
    elapsed_ms: float = 0.0
    visited_nodes: int = 0


@dataclass(slots=True)
class Result:
    """Ranked answers, and the small subgraph that holds their paths. `events` are those it was built from."""

    question: str = ""
    run_id: str = ""
    seeds: list[Seed] = field(default_factory=list)
    answers: list[Answer] = field(default_factory=list)
    nodes: list[VisitedNode] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)
    stop_reason: str = "interrupted"
    truncated: bool = False
    cuts: list[Cut] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    stats: Stats = field(default_factory=Stats)
    events: list[pb.Event] = field(default_factory=list, repr=False, compare=False)

    @classmethod
    def from_events(cls, events: Iterable[pb.Event]) -> "Result":
        """The result of a run. If the events end before it, what was visited so far, as `interrupted`."""
        result = cls(events=list(events))
        updates: list[pb.SubgraphUpdated] = []
        parts: list[pb.ResultPart] = []
        finished = False
        for event in result.events:
            match event.WhichOneof("kind"):
                case "run_started":
                    result.question, result.run_id = event.run_started.question, event.run_id
                    result.stats = Stats(decider=event.run_started.decider)
                case "seeds_resolved":
                    result.seeds = [_wire.read_seed(seed) for seed in event.seeds_resolved.seeds]
                case "subgraph_updated":
                    updates.append(event.subgraph_updated)
                case "round_finished":
                    result.stats = Stats(result.stats.decider, event.round_finished.round, elapsed_ms=event.elapsed_ms)
                case "result":
                    parts.append(event.result)
                case "run_finished":
                    result._finish(event.run_finished)
                    finished = True
        subgraphs: list[pb.ResultPart] | list[pb.SubgraphUpdated] = parts if finished else updates
        result.nodes = [_read_visited(node) for part in subgraphs for node in part.nodes]
        result.edges = [_wire.read_edge(edge) for part in subgraphs for edge in part.edges]
        if finished:
            result.answers = [_read_answer(answer) for part in parts for answer in part.answers]
        else:
            result.truncated = True
            result.cuts = [Cut("interrupted", "the run ended before its answers were ranked")]
        return result

    def _finish(self, event: pb.RunFinished) -> None:
        self.stop_reason = _wire.enum_word(pb.StopReason, event.stop_reason)
        self.truncated = event.truncated
        self.cuts = [Cut(cut.limit, cut.detail) for cut in event.cuts]
        self.warnings = list(event.warnings)
        self.stats = Stats(**{name: getattr(event.stats, name) for name in Stats.__dataclass_fields__})

    def to_dict(self) -> dict[str, Any]:
        """The JSON export, which is also a graph file that jev-graph can read."""
        return {
            "version": JSON_VERSION,
            "question": self.question,
            "run_id": self.run_id,
            "seeds": [_fields(seed) for seed in self.seeds],
            "answers": [_answer_dict(answer) for answer in self.answers],
            "nodes": [_fields(node) for node in self.nodes],
            "edges": [_fields(edge) for edge in self.edges],
            "stop_reason": self.stop_reason,
            "truncated": self.truncated,
            "cuts": [asdict(cut) for cut in self.cuts],
            "warnings": list(self.warnings),
            "stats": asdict(self.stats),
        }

    def export(self, format: str, *, max_bytes: int | None = None) -> str:
        """The result as json, graphml, mermaid, cypher, text or html.

        Text is cut to `max_bytes` of UTF-8, 4,096 by default. Any other format is an error if it is larger.
        """
        return _exports.export(self, format, max_bytes)

    def save(self, path: str | os.PathLike[str], format: str | None = None, *, max_bytes: int | None = None) -> None:
        """Writes an export whole or not at all. By default, the path's suffix gives the format."""
        file = pathlib.Path(path)
        write_atomically(file, self.export(_exports.format_of(file) if format is None else format, max_bytes=max_bytes))


def _fields(record: Seed | VisitedNode | Edge) -> dict[str, Any]:
    values = {name: getattr(record, name) for name in record.__dataclass_fields__}
    return {name: list(value) if isinstance(value, tuple) else value for name, value in values.items()}


def _answer_dict(answer: Answer) -> dict[str, Any]:
    fields: dict[str, Any] = {"node_id": answer.node_id, "property": answer.property, "text": answer.text}
    if answer.property:
        fields["value"] = answer.value
    if answer.edge_id:
        fields["edge_id"] = answer.edge_id
    paths = [
        {"node_ids": list(path.node_ids), "edge_ids": list(path.edge_ids), "steps": [s._asdict() for s in path.steps]}
        for path in answer.paths
    ]
    return {**fields, "score": answer.score, "paths": paths}


def _read_visited(message: pb.VisitedNode) -> VisitedNode:
    node = _wire.read_node(message.node)
    return VisitedNode(node.id, node.labels, node.name, node.aliases, node.properties, message.depth, message.score)


def _read_answer(message: pb.Answer) -> Answer:
    paths = tuple(
        Path(tuple(path.node_ids), tuple(path.edge_ids), tuple(map(_wire.read_step, path.steps)))
        for path in message.paths
    )
    value = _wire.read_value(message.value)
    return Answer(message.node_id, message.text, message.score, paths, message.property, value, message.edge_id)
