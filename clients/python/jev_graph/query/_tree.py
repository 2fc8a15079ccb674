"""What the builder's values hold, and the Query message that they make."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from jev_graph._errors import InvalidArgumentError
from jev_graph.query._nouns import words
from jev_graph.v1 import query_pb2 as pb

# A message's fields by name, with a Slot for each variable's name and a Block for each query or sub-match.
Fields: TypeAlias = Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Slot:
    """A variable. It gets its name, and the match that declares it, when the whole query is known."""

    labels: tuple[str, ...] = ()
    ids: tuple[str, ...] = ()
    is_edge: bool = False
    rows: "Block | None" = None


@dataclass(frozen=True, eq=False)
class Block:
    """A match, and the other fields of its Query or SubMatch. `optional` has the condition of each such source."""

    slots: tuple[Slot, ...] = ()
    steps: tuple[Fields, ...] = ()
    distinct_edges: bool = False
    fields: Fields = field(default_factory=dict)
    optional: Mapping[Slot, Fields] = field(default_factory=dict)

    def updated(self, **fields: Any) -> "Block":
        return replace(self, fields={**self.fields, **fields})


def _slots(part: object) -> Iterator[Slot]:
    """Those used outside any inner block."""
    if isinstance(part, Slot):
        yield part
    elif isinstance(part, Mapping | tuple):
        for inner in part.values() if isinstance(part, Mapping) else part:
            yield from _slots(inner)


class _Writer:
    def __init__(self) -> None:
        self._names: dict[Slot, str] = {}

    def _name(self, slot: Slot) -> str:
        if slot not in self._names:
            label = "_".join(words(slot.labels[0])) if slot.labels else ""
            name = stem = "edge" if slot.is_edge else "rows" if slot.rows else label or "node"
            taken, number = set(self._names.values()), 1
            while name in taken:
                number += 1
                name = f"{stem}{number}"
            self._names[slot] = name
        return self._names[slot]

    def write(self, part: object, in_sight: frozenset[Slot]) -> Any:
        if isinstance(part, Slot):
            return self._name(part)
        if isinstance(part, Block):
            return self._block(part, in_sight)
        if isinstance(part, Mapping):
            return {key: self.write(inner, in_sight) for key, inner in part.items() if inner is not None}
        if isinstance(part, tuple):
            return [self.write(inner, in_sight) for inner in part]
        return part

    def _block(self, block: Block, in_sight: frozenset[Slot]) -> Any:
        if not block.slots and not block.steps:
            return self.write(block.fields, in_sight)
        used = dict.fromkeys(_slots((block.slots, block.steps, block.optional, block.fields)))
        own = [slot for slot in used if slot not in in_sight]
        named_edges = {step["edge"] for step in block.steps}
        if any(slot.is_edge and slot not in named_edges for slot in own):
            raise InvalidArgumentError("INVALID_REQUEST", "an edge() is used, but no step was given it as edge=")
        if not own and not block.steps:
            message = "a sub-query matches only nodes of the query around it: give it a node() of its own"
            raise InvalidArgumentError("INVALID_REQUEST", message)
        nodes = tuple({"name": s, "labels": s.labels, "ids": s.ids} for s in own if not (s.is_edge or s.rows))
        sources = tuple(
            {"name": s, "query": self.write(s.rows, frozenset()), "optional": s in block.optional}
            | {"where": block.optional.get(s)}
            for s in own
            if s.rows
        )
        match = {"nodes": nodes, "steps": block.steps, "sources": sources, "distinct_edges": block.distinct_edges}
        return self.write({"match": match, **block.fields}, in_sight.union(own))


def message_of(block: Block) -> pb.Query:
    try:
        return pb.Query(**_Writer().write(block, frozenset()))
    except RecursionError:
        raise InvalidArgumentError("INVALID_REQUEST", "the query is nested too deeply") from None
    except (TypeError, ValueError) as error:
        raise InvalidArgumentError("INVALID_REQUEST", f"the query is not valid: {error}") from None
