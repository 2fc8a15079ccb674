"""Memories as the service gives them, and as a result."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

from jev_graph._findings import Answer, Cut, Path, Stats, VisitedNode
from jev_graph._model import Seed, Value
from jev_graph._result import Result
from jev_graph.memory import _schema as schema
from jev_graph.memory._entry import caption
from jev_graph.v1 import memory_pb2 as pb


@dataclass(frozen=True, slots=True)
class Recollection:
    """A memory, as one owner holds it from one conversation. What is not known is empty."""

    id: str
    text: str
    owner: str
    user: str
    scene: str
    conversation: str
    at: str
    replaces: str = ""
    replaced_by: str = ""
    topics: tuple[str, ...] = ()
    details: dict[str, str] = field(default_factory=dict)

    @classmethod
    def _read(cls, m: pb.Recollection) -> Self:
        where = m.owner, m.user, m.scene, m.conversation, m.at
        return cls(m.id, m.text, *where, m.replaces, m.replaced_by, tuple(m.topics), dict(sorted(m.details.items())))


class Erased(int):
    """How many memories were erased. `unattributed` ones were kept, since they do not say whom they were with."""

    unattributed: int = 0
    scrubbed: bool = False

    @classmethod
    def _read(cls, reply: pb.EraseResponse) -> Self:
        erased = cls(reply.memories)
        erased.unattributed, erased.scrubbed = reply.unattributed, reply.scrubbed
        return erased


def properties_of(memory: pb.Recollection) -> dict[str, Value]:
    """Only what its own owner gave, since the stored node may be another's too."""
    name, digest = caption(memory.text), schema.key_of(memory.id)
    own = {key: getattr(memory, key) for key in ("at", "owner", "scene", "conversation", "replaces", "replaced_by")}
    given = {"name": name, "display": name, schema.TEXT: memory.text, "payload_hash": digest, **memory.details, **own}
    return {key: value for key, value in sorted({**given, "topics": [*memory.topics]}.items()) if value}


def result_of(
    question: str, memories: Sequence[pb.Recollection], reply: pb.RecallResponse, elapsed_ms: float
) -> Result:
    scores = [round(memory.score, 6) for memory in memories]
    scored = list(zip(memories, scores, strict=True))
    return Result(
        question,
        seeds=[Seed(m.id, score, match="passage", name=caption(m.text)) for m, score in scored],
        answers=[Answer(m.id, m.text, score, (Path((m.id,), (), ()),)) for m, score in scored],
        nodes=[VisitedNode(m.id, (schema.MEMORY,), caption(m.text), (), properties_of(m), 0, s) for m, s in scored],
        stop_reason="sufficient" if memories else "frontier_empty",
        outcome="answered" if memories else "none",
        confidence=max(scores, default=0.0),
        truncated=reply.more,
        cuts=[Cut("limit", f"more memories match than these {len(memories)}")] if reply.more else [],
        warnings=list(reply.warnings),
        stats=Stats(elapsed_ms=elapsed_ms),
    )
