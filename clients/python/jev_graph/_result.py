"""The result of an exploration, built from its events."""

import os
import pathlib
from collections.abc import Iterable
from dataclasses import dataclass

from jev_graph import _exports
from jev_graph._findings import Answer, Cut, Findings, Path, Reading, Span, Stats, VisitedNode
from jev_graph._shared import wire
from jev_graph._shared.files import write_atomically
from jev_graph._steering import read_doubt
from jev_graph._table import Table
from jev_graph.v1 import event_pb2 as pb
from jev_graph.v1.graph_pb2 import EvaluateResponse


@dataclass(slots=True)
class Result(Findings):
    """Ranked answers, and the small subgraph that holds their paths. `events` are those it was built from.

    If the question was read, `reading` says how, and `table` is the whole answer.
    """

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
                    result.seeds = [wire.read_seed(seed) for seed in event.seeds_resolved.seeds]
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
        result.edges = [wire.read_edge(edge) for part in subgraphs for edge in part.edges]
        if finished:
            result.answers = [_read_answer(answer) for part in parts for answer in part.answers]
            if parts and parts[0].HasField("reading"):
                result._read_reading(parts[0])
            if pages := [EvaluateResponse(table=part.table) for part in parts if part.HasField("table")]:
                result.table = Table._from_pages(pages)
        else:
            result.truncated = True
            result.cuts = [Cut("interrupted", "the run ended before its answers were ranked")]
        return result

    def _read_reading(self, part: pb.ResultPart) -> None:
        self.reading = Reading(part.reading.text, part.reading.query, part.reading.score, part.reading.trace)
        self.doubts = [*map(read_doubt, part.doubts)]
        self.spans = [Span(span.text, span.start, span.end, span.meaning, span.id) for span in part.spans]
        self.statement = part.statement or None

    def _finish(self, event: pb.RunFinished) -> None:
        self.stop_reason = wire.enum_word(pb.StopReason, event.stop_reason)
        self.truncated = event.truncated
        self.outcome = wire.enum_word(pb.Outcome, event.outcome) if event.outcome else ""
        self.confidence = event.confidence
        self.cuts = [Cut(cut.limit, cut.detail) for cut in event.cuts]
        self.warnings = list(event.warnings)
        self.stats = Stats(**{name: getattr(event.stats, name) for name in Stats.__dataclass_fields__})

    @property
    def context(self) -> Reading | None:
        """What to pass as `previous` with the next question: the reading, unless it was too unsure to answer."""
        return None if self.outcome == "unsure" else self.reading

    def export(self, format: str, *, max_bytes: int | None = None) -> str:
        """The result as json, graphml, mermaid, cypher, text, html, or rounds, which is html with all that was visited.

        Text is cut to `max_bytes` of UTF-8, 4,096 by default. Any other format is an error if it is larger.
        """
        return _exports.export(self, format, max_bytes)

    def save(self, path: str | os.PathLike[str], format: str | None = None, *, max_bytes: int | None = None) -> None:
        """Writes an export whole or not at all. By default, the path's suffix gives the format."""
        file = pathlib.Path(path)
        write_atomically(file, self.export(_exports.format_of(file) if format is None else format, max_bytes=max_bytes))


def _read_visited(message: pb.VisitedNode) -> VisitedNode:
    node = wire.read_node(message.node)
    return VisitedNode(node.id, node.labels, node.name, node.aliases, node.properties, message.depth, message.score)


def _read_answer(message: pb.Answer) -> Answer:
    paths = tuple(
        Path(tuple(path.node_ids), tuple(path.edge_ids), tuple(map(wire.read_step, path.steps)))
        for path in message.paths
    )
    value = wire.read_value(message.value)
    return Answer(message.node_id, message.text, message.score, paths, message.property, value, message.edge_id)
