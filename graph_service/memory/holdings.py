"""What each owner holds of a memory. Equal text is one node, so all that is private lies on the owner's own edges."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field

from jev_graph import Edge, FailedPreconditionError, Node
from jev_graph._shared.memory import schema
from jev_graph.v1.memory_pb2 import Whose

_FORMAT_VERSION = 1


@dataclass(frozen=True, slots=True)
class Talk:
    """One occasion on which a memory was stored."""

    user: str = ""
    scene: str = ""
    conversation: str = ""
    at: str = ""
    replaces: str = ""
    details: Mapping[str, str] = field(default_factory=dict)

    @property
    def occasion(self) -> tuple[str, str, str]:
        return self.user, self.scene, self.conversation


@dataclass
class Holding:
    """`naming` is the edge back to the owner, which an offline export may lack."""

    owning: Edge
    naming: Edge | None
    talks: list[Talk]

    @property
    def owner(self) -> str:
        return schema.key_of(self.owning.src)

    @property
    def vector(self) -> str:
        return str(self.naming.properties.get(schema.VECTOR, "")) if self.naming else ""

    def edge(self, vector: str = "") -> Edge:
        """The edge that stores it."""
        ends = self.owning.dst, self.owning.src
        identity = {
            "id": schema.HAS_CHARACTER.edge_id(*ends),
            "type": schema.HAS_CHARACTER.name,
            "src": ends[0],
            "dst": ends[1],
        }
        edge = self.naming or Edge(**identity, properties={**self.owning.properties, **identity})
        talks = [{key: value for key, value in asdict(talk).items() if value} for talk in self.talks]
        stored = json.dumps({"version": _FORMAT_VERSION, "talks": talks}, ensure_ascii=False, sort_keys=True)
        own = {schema.TALKS: stored, **({schema.VECTOR: vector} if vector else {})}
        return Edge(edge.id, edge.type, edge.src, edge.dst, {**edge.properties, **own})


def is_meant(whose: Whose, owner: str, talk: Talk) -> bool:
    actual = {"owner": owner, "user": talk.user, "scene": talk.scene}
    return all(actual[given.name] == value for given, value in whose.ListFields())


def text_of(memory: Node) -> str:
    return str(memory.properties.get(schema.TEXT) or memory.name)


def by_memory(edges: Iterable[Edge]) -> defaultdict[str, list[Edge]]:
    grouped = defaultdict(list)
    for edge in edges:
        grouped[edge.dst if edge.type in (schema.OWNS_MEMORY.name, schema.EVIDENCED_BY.name) else edge.src].append(edge)
    return grouped


def of_type(edges: Iterable[Edge], kind: schema.EdgeType) -> list[Edge]:
    return [edge for edge in edges if edge.type == kind.name]


def holdings(memory: Node, edges: Sequence[Edge]) -> dict[str, Holding]:
    """By owner. `edges` are the memory's own."""
    owning, naming = of_type(edges, schema.OWNS_MEMORY), {e.dst: e for e in of_type(edges, schema.HAS_CHARACTER)}
    found = {}
    for edge in owning:
        back = naming.get(edge.src)
        stored = back and back.properties.get(schema.TALKS)
        talks = _read(str(stored)) if stored else inferred(memory, edges, edge, len(owning) > 1)
        found[schema.key_of(edge.src)] = Holding(edge, back, talks)
    return found


def _read(stored: str) -> list[Talk]:
    parsed = json.loads(stored)
    if parsed["version"] > _FORMAT_VERSION:
        raise FailedPreconditionError("NEWER_FORMAT", "a newer jev-graph wrote these memories: upgrade it")
    return [Talk(**talk) for talk in parsed["talks"]]


def inferred(memory: Node, edges: Sequence[Edge], owning: Edge | None, shared: bool) -> list[Talk]:
    """For a memory from an offline pipeline or an earlier release. The edges of one write have one time."""
    own = owning.properties if owning and owning.properties.get("created_at") else {} if shared else memory.properties
    at = str(own.get("created_at") or "")
    alike = [edge for edge in edges if at and edge.properties.get("created_at") == at]
    scenes = of_type(edges, schema.IN_SCENE)
    scenes = (shared and of_type(alike, schema.IN_SCENE)) or scenes
    conversations = of_type(alike, schema.FROM_CONV) or of_type([] if shared else edges, schema.FROM_CONV)
    user = schema.key_of(owning.src) if owning and text_of(memory).startswith(schema.USER_MARK) else ""
    details: dict[str, str] = {
        key: str(memory.properties[key])
        for key in ("collection", "isolation")
        if key in memory.properties and not shared
    }
    conversation = schema.key_of(conversations[0].dst) if conversations else ""
    return [
        Talk(user, scene, conversation, at, "", details) for scene in [schema.key_of(e.dst) for e in scenes] or [""]
    ]
