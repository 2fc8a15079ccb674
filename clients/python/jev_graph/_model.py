"""Nodes, edges and steps: the graph model that clients and both services share."""

import json
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

Value: TypeAlias = "bool | int | float | str | list[Value] | dict[str, Value] | None"
Direction: TypeAlias = Literal["out", "in"]
Match: TypeAlias = Literal["name", "partial", "text", "embedding", "given", "passage"]


@dataclass(slots=True)
class Node:
    id: str
    labels: tuple[str, ...] = ()
    name: str = ""
    aliases: tuple[str, ...] = ()
    properties: dict[str, Value] = field(default_factory=dict)


@dataclass(slots=True)
class Edge:
    """An edge, always in its stored direction."""

    id: str
    type: str
    src: str
    dst: str
    properties: dict[str, Value] = field(default_factory=dict)

    def ends(self, direction: Direction) -> tuple[str, str]:
        """The node left and the node reached when the edge is followed in `direction`."""
        return (self.src, self.dst) if direction == "out" else (self.dst, self.src)


class Step(NamedTuple):
    """A relation type and the way it is followed."""

    type: str
    direction: Direction

    def reverse(self) -> "Step":
        return Step(self.type, "in" if self.direction == "out" else "out")

    def __str__(self) -> str:
        return f"-{self.type}->" if self.direction == "out" else f"<-{self.type}-"


@dataclass(frozen=True, slots=True)
class Seed:
    """A node that the question may name, in the words `question[start:end]`."""

    node_id: str
    score: float
    mention: str = ""
    start: int = 0
    end: int = 0
    match: Match = "given"
    name: str = ""


def value_text(value: Value) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
