"""The line formats that NetworkX writes: edge lists, adjacency lists and Pajek."""

import ast
import json
import re
from collections.abc import Iterator
from itertools import islice

from graph_service.ingest.formats.attributed.attributes import ParallelEdges, make_edge, make_node
from graph_service.ingest.formats.source import Source
from graph_service.ingest.formats.values import parse_value
from graph_service.ingest.tabular.layout import NUMBER
from graph_service.stores.records import BadRecordError, Record
from jev_graph import Node, Value
from service_runtime.language.spelling import quote

_FIELD = re.compile(r'"([^"]*)"|(\S+)')
_SPACES = "Spaces separate the fields, so a name may hold none"


class _Floats(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Constant(float(node.id)) if node.id in ("nan", "inf") else node


def _dictionary(text: str) -> dict[str, Value]:
    if text == "{}":
        return {}
    try:
        tree = ast.parse(text, mode="eval")
        literal = ast.literal_eval(_Floats().visit(tree) if "nan" in text or "inf" in text else tree)
        # Through JSON, tuples become lists and keys become text.
        found = json.loads(json.dumps(literal))
    except (ValueError, SyntaxError, TypeError, MemoryError):
        found = None
    if not isinstance(found, dict):
        raise BadRecordError(f"{quote(text)} is no dictionary of plain values")
    return found


def _lines(source: Source) -> Iterator[str]:
    with source.text() as file:
        for source.line, line in enumerate(file, 1):
            if (text := line.strip()) and text[0] not in "#%":
                yield text


def _names_and_data(line: str) -> tuple[list[str], dict[str, Value]]:
    names, brace, data = line.partition("{")
    fields = names.strip().split("\t") if "\t" in names else names.split()
    return fields, _dictionary(brace + data) if brace else {}


def read_edges(source: Source) -> Iterator[Record]:
    source.format = "an edge list"
    parallel = ParallelEdges()
    for line in _lines(source):
        fields, attributes = _names_and_data(line)
        if len(fields) == 3 and not line.endswith("}") and NUMBER.match(fields[2]):
            attributes["weight"] = parse_value(fields.pop(), "double", "weight")
        if len(fields) != 2:
            raise BadRecordError(f"expected two nodes, and then a weight or a dictionary. {_SPACES}")
        yield make_edge("", fields[0], fields[1], attributes, parallel.key(*fields))


def read_adjacency(source: Source) -> Iterator[Record]:
    is_multiline = any(line.endswith("}") for line in _lines(source))
    source.format = "a multiline adjacency list" if is_multiline else "an adjacency list"
    lines, parallel = _lines(source), ParallelEdges()
    for line in lines:
        (node_id, *rest), _ = _names_and_data(line)
        yield Node(node_id)
        if is_multiline and not (len(rest) == 1 and rest[0].isdecimal()):
            raise BadRecordError(f"expected a node and its number of neighbours. {_SPACES}")
        count = int(rest[0]) if is_multiline else len(rest)
        for neighbour in islice(lines, count) if is_multiline else rest:
            names, attributes = _names_and_data(neighbour) if is_multiline else ([neighbour], {})
            if len(names) != 1:
                raise BadRecordError(f"expected a neighbour and a dictionary. {_SPACES}")
            count -= 1
            yield make_edge("", node_id, names[0], attributes, parallel.key(node_id, names[0]))
        if count:
            raise BadRecordError(f"the file ends before the last neighbours of {quote(node_id)}")


def _pajek_attributes(fields: list[str]) -> dict[str, Value]:
    return dict(zip(fields[::2], fields[1::2], strict=False))


def read_pajek(source: Source) -> Iterator[Record]:
    source.format = "Pajek"
    section, relation = "", ""
    ids: dict[str, str] = {}
    taken: set[str] = set()
    parallel = ParallelEdges()
    for line in _lines(source):
        first, *rest = (quoted or bare for quoted, bare in _FIELD.findall(line))
        if first.startswith("*"):
            # A network of several relations has sections such as: *Arcs :1 "likes"
            section, relation = first.lower(), rest[1] if len(rest) > 1 and rest[0].startswith(":") else ""
        elif section == "*vertices":
            name = rest[0] if rest else first
            ids[first] = node_id = f"{name} ({first})" if name in taken else name
            taken.add(name)
            # Coordinates and a shape come before the attributes.
            drawing = next((place for place, field in enumerate(rest[1:], 1) if not NUMBER.match(field)), len(rest))
            if len(rest) > 1:
                source.note("positions and shapes were left out")
            yield make_node(node_id, _pajek_attributes(rest[drawing + (len(rest) - drawing) % 2 :]))
        elif section in ("*arcs", "*edges", "*arcslist", "*edgeslist") and rest:
            is_list = section.endswith("list")
            for far in rest if is_list else rest[:1]:
                attributes: dict[str, Value] = {"relation": relation} if relation else {}
                if len(rest) > 1 and not is_list:
                    attributes |= {"weight": parse_value(rest[1], "double", "weight"), **_pajek_attributes(rest[2:])}
                    attributes |= {"label": attributes.pop("l")} if "l" in attributes else {}
                yield make_edge("", ids.get(first, first), ids.get(far, far), attributes, parallel.key(first, far))
        else:
            raise BadRecordError("expected a vertex or an edge, under *Vertices, *Arcs or *Edges")
