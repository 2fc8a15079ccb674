"""What is wrong with an edge of a memory graph."""

from collections.abc import Iterator
from typing import NamedTuple

from jev_graph._model import Edge, Node
from jev_graph.memory import _schema as schema


class Problem(NamedTuple):
    """`kind` is type, direction, end_label, id or property."""

    edge_id: str
    kind: str
    detail: str


def _is(node: Node, labels: tuple[str, ...]) -> bool:
    return not set(labels).isdisjoint(node.labels)


def _seems(node: Node, labels: tuple[str, ...]) -> bool:
    """An end that no file declared has no label, but its id still tells its kind."""
    return _is(node, labels) if node.labels else node.id.startswith(tuple(schema.node_id(name, "") for name in labels))


def problems(edge: Edge, src: Node, dst: Node) -> Iterator[Problem]:
    kind = schema.EDGE_TYPES.get(edge.type)
    if kind is None:
        yield Problem(edge.id, "type", f"{edge.type} is not one of the {len(schema.EDGE_TYPES)} edge types")
        return
    if _seems(src, kind.targets) and _seems(dst, kind.sources) and not _seems(src, kind.sources):
        way = f"from {' or '.join(kind.sources)} to {' or '.join(kind.targets)}"
        yield Problem(edge.id, "direction", f"{edge.type} goes {way}, and this goes the other way")
    else:
        for end, node, labels in (("src", src, kind.sources), ("dst", dst, kind.targets)):
            if not _is(node, labels):
                found = " and ".join(node.labels) or "undeclared or unlabelled"
                yield Problem(edge.id, "end_label", f"its {end} {node.id} is {found}, not {' or '.join(labels)}")
            elif not node.id.startswith(
                prefixes := tuple(schema.node_id(name, "") for name in labels if _is(node, (name,)))
            ):
                yield Problem(edge.id, "id", f"the id of its {end} {node.id} should start with {prefixes[0]}")
    if not kind.live:
        return
    if edge.id != (expected := kind.edge_id(edge.src, edge.dst)):
        yield Problem(edge.id, "id", f"its id should be {expected}")
    if missing := [key for key in schema.PROVENANCE if edge.properties.get(key) in (None, "")]:
        yield Problem(edge.id, "property", f"it has no {', '.join(missing)}")
    # Every edge has these four, so an export need not repeat them. One that does must agree.
    for key in ("id", "type", "src", "dst"):
        if edge.properties.get(key, getattr(edge, key)) != getattr(edge, key):
            yield Problem(
                edge.id, "property", f"its property {key} is {edge.properties[key]}, not {getattr(edge, key)}"
            )
