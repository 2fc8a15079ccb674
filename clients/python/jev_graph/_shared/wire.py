"""Converts the graph model to and from its protobuf messages."""

from collections.abc import Iterator, Mapping
from typing import Any, cast

from jev_graph._model import Direction, Edge, Match, Node, Seed, Step, Value
from jev_graph.v1 import model_pb2 as pb

# The kinds of a query's expression that sum up a group.
AGGREGATES = ("count", "sum", "mean", "least", "greatest", "median", "percentile", "deviation")
_DIRECTIONS: dict[Direction, "pb.Direction.ValueType"] = {"out": pb.DIRECTION_OUTGOING, "in": pb.DIRECTION_INCOMING}


def inner_messages(message: Any) -> Iterator[Any]:
    """Those in its own fields. It must have no map."""
    for field, value in message.ListFields():
        if field.message_type:
            yield from [value] if hasattr(value, "ListFields") else value


def parts(message: Any) -> Iterator[Any]:
    """The message and all those inside it."""
    yield message
    for inner in inner_messages(message):
        yield from parts(inner)


def write_value(value: Value, message: pb.Value) -> None:
    if isinstance(value, str):
        message.string_value = value
    elif isinstance(value, bool):
        message.bool_value = value
    elif isinstance(value, int):
        message.int_value = value
    elif isinstance(value, float):
        message.double_value = value
    elif isinstance(value, list):
        message.list_value.SetInParent()
        for item in value:
            write_value(item, message.list_value.values.add())
    elif isinstance(value, dict):
        message.map_value.SetInParent()
        _write_map(value, message.map_value.values)


def _write_map(values: Mapping[str, Value], messages: Any) -> None:
    for key, value in values.items():
        write_value(value, messages[key])


def read_value(message: pb.Value) -> Value:
    kind = message.WhichOneof("kind")
    if kind == "list_value":
        return [read_value(item) for item in message.list_value.values]
    if kind == "map_value":
        return _read_map(message.map_value.values)
    return cast(Value, getattr(message, kind)) if kind else None


def _read_map(messages: Mapping[str, pb.Value]) -> dict[str, Value]:
    # A protobuf map's order changes from process to process.
    return {key: read_value(messages[key]) for key in sorted(messages)} if messages else {}


def node_message(node: Node) -> pb.Node:
    message = pb.Node(id=node.id, labels=node.labels, name=node.name, aliases=node.aliases)
    if node.properties:
        _write_map(node.properties, message.properties)
    return message


def read_node(message: pb.Node) -> Node:
    return Node(message.id, tuple(message.labels), message.name, tuple(message.aliases), _read_map(message.properties))


def edge_message(edge: Edge) -> pb.Edge:
    message = pb.Edge(id=edge.id, type=edge.type, src=edge.src, dst=edge.dst)
    if edge.properties:
        _write_map(edge.properties, message.properties)
    return message


def read_edge(message: pb.Edge) -> Edge:
    return Edge(message.id, message.type, message.src, message.dst, _read_map(message.properties))


def step_message(step: Step) -> pb.Step:
    return pb.Step(type=step.type, direction=_DIRECTIONS[step.direction])


def is_step(message: pb.Step) -> bool:
    return bool(message.type) and message.direction in _DIRECTIONS.values()


def read_step(message: pb.Step) -> Step:
    return Step(message.type, "in" if message.direction == pb.DIRECTION_INCOMING else "out")


def seed_message(seed: Seed) -> pb.Seed:
    return pb.Seed(
        node_id=seed.node_id,
        score=seed.score,
        mention=seed.mention,
        start=seed.start,
        end=seed.end,
        match=pb.MatchKind.Value(f"MATCH_KIND_{seed.match.upper()}"),
        name=seed.name,
    )


def read_seed(message: pb.Seed) -> Seed:
    match = cast(Match, enum_word(pb.MatchKind, message.match))
    return Seed(message.node_id, message.score, message.mention, message.start, message.end, match, message.name)


def enum_word(enum: Any, number: int) -> str:
    """STOP_REASON_DEADLINE as "deadline". A value from a newer server reads as "unspecified"."""
    values = enum.DESCRIPTOR.values_by_number
    prefix = values[0].name.removesuffix("UNSPECIFIED")
    return str(values.get(number, values[0]).name.removeprefix(prefix).lower())
