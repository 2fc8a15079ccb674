"""What an exploration found, as plain data."""

from dataclasses import asdict, dataclass, field
from typing import Any

from jev_graph._model import Edge, Node, Seed, Step, Value
from jev_graph._table import Table
from jev_graph.v1 import event_pb2 as pb
from jev_graph.v1.query_pb2 import Query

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
class Reading:
    """What a question may mean: a query for `Client.query`, in words, and how likely it is from 0 to 1.

    `trace` is for the next question, which may follow on from this one.
    """

    text: str
    query: Query = field(repr=False)
    score: float = 0.0
    trace: str = field(default="", repr=False)


@dataclass(frozen=True, slots=True)
class Option:
    """One thing that a doubt's words could mean. To pick it, ask again with its `id` among `choices`."""

    id: str
    text: str


@dataclass(frozen=True, slots=True)
class Doubt:
    """The question's characters from `start` to `end`, and what they could mean, the likeliest first."""

    text: str
    start: int
    end: int
    options: tuple[Option, ...] = ()


@dataclass(frozen=True, slots=True)
class Span:
    """What the reading took some of the question for. With no `meaning`, it has no place for it.

    To be offered other meanings, ask again with its `id` among `choices`.
    """

    text: str
    start: int
    end: int
    meaning: str = ""
    id: str = ""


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
class Findings:
    """The data of a `Result`, which is all that an export needs."""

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
    # "answered", "none" or "unsure", and empty if the run did not finish.
    outcome: str = ""
    confidence: float = 0.0
    reading: Reading | None = None
    table: Table | None = None
    doubts: list[Doubt] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)
    # With `explain`: the SQL, Cypher or SPARQL that gave the table, if there is one that the caller may see.
    statement: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """The JSON export, which is also a graph file that jev-graph can read."""
        return {
            "version": JSON_VERSION,
            "question": self.question,
            "run_id": self.run_id,
            "outcome": self.outcome,
            "confidence": self.confidence,
            "reading": self.reading and _reading_dict(self.reading),
            "table": self.table and self.table.to_dict(),
            "doubts": [{**asdict(doubt), "options": [*map(asdict, doubt.options)]} for doubt in self.doubts],
            "spans": [asdict(span) for span in self.spans],
            "statement": self.statement,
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


def answers_say_all(result: Findings) -> bool:
    """Whether the table, if there is one, adds nothing to the answers."""
    table = result.table
    return not (table and table.rows) or (len(table.columns) == 1 and len(result.answers) >= len(table.rows))


def _reading_dict(reading: Reading) -> dict[str, Any]:
    from google.protobuf.json_format import MessageToDict

    query = MessageToDict(reading.query, preserving_proto_field_name=True)
    return {"text": reading.text, "query": query, "trace": reading.trace}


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
