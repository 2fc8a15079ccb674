"""Graphs that are hard to export, and results that hold all of them."""

import json
import unicodedata

from jev_graph import Edge, Node
from jev_graph_app import explore
from tests.support.graphs import store

HOSTILE = [
    "say \"hi\" and 'bye'",
    "a[0](b){c}|d|",
    "back\\slash\\",
    "\\u0060 \\u0027 `tick`",
    "two\nlines\r\n\tand a tab",
    "</script><script>alert(1)</script>",
    "<!-- <img src=x onerror=alert(2)> ]]> &amp;",
    "\x1b[31mred\x1b]0;title\x07\x9b",
    "沈若溪「环湖」🏃",
    "end",
    "x'}); MATCH (n) DETACH DELETE n;\n// ",
    "direction LR",
    "%%{init: {}}%% #35; --> **b** $$x$$ fa:fa-car",
    "\u202eright to left\u2028",
    "$script ${data} __proto__",
    "1. 1_000 _a_ b--c - \\n",
]
TYPED = {
    "yes": True,
    "largest": 2**63 - 1,
    "smallest": -(2**63),
    "whole": 1.0,
    "huge": 1e300,
    "tiny": -5e-324,
    "digits": "007",
    "word": "true",
    "blank": "",
    "spaces": "  padded  ",
    "nothing": None,
    "numbers": [1, 2],
    "mixed": [1, 1.5, "a", None, [True]],
    "empty": [],
    "nested": {"a": {"b": [2**53 + 1, "\x1b\\u001b"]}},
}
# Names that an export uses for fields of its own.
CLASHING = dict.fromkeys(["id", "labels", "type", "key", "_depth", "_json", "property.x", "__proto__", "_jev_graph"], 7)


def hostile_records():
    yield Node("Hub", ("Node", "Thing"), "Hub", ("The hub",), {**TYPED, **CLASHING})
    yield Node("other types", properties={"yes": "maybe", "largest": 0.5})
    yield Edge("typed", "LINKS", "Hub", "other types", {**TYPED, **CLASHING})
    yield Edge("parallel", "LINKS", "Hub", "other types")
    yield Edge("loop", "LINKS", "Hub", "Hub")
    for text in HOSTILE:
        yield Node(f"id {text}", (text,), text, (f"alias {text}",), {text: text})
        yield Edge(f"edge {text}", text, "Hub", f"id {text}", {text: [text]})


def whole(records=(), question="Hub", graph=None, config=None, **options):
    """A result with every neighbour of the node Hub, in these records or in a graph."""
    config = {"probe": {"beam": 100}, "exploration": {"group_cap": 1_000}, **(config or {})}
    options = {"seed_ids": ["Hub"], "max_depth": 1, "max_nodes": 5_000, **options}
    return explore(
        question, graph=store(*records) if graph is None else graph, decider="probe", config=config, **options
    )


def crowd_records(teams=9, members=21):
    """A hub, its teams and their members: by default 200 nodes with its town, half of them named in Chinese."""
    yield Node("Hub", ("Club",), "晨风跑团")
    yield Node("town", ("Place",), "苏州")
    yield Edge("", "LOCATED_IN", "Hub", "town")
    for team in range(teams):
        yield Node(f"t{team}", ("Team",), f"第{team + 1}分队")
        yield Edge("", "HAS_TEAM", "Hub", f"t{team}")
        for member in range(members):
            number = team * members + member
            name = f"Runner {number}" if number % 2 else f"{'沈顾唐韩陆程白'[number % 7]}若溪{number}"
            yield Node(f"m{number}", ("Person",), name, properties={"number": number})
            yield Edge("", "MEMBER_OF", f"m{number}", f"t{team}")


def typed(value):
    """Text that tells 1 from 1.0 and from True, as == does not."""
    return json.dumps(value, sort_keys=True)


def contents(result):
    nodes = {node.id: (node.labels, node.name, node.aliases, typed(node.properties)) for node in result.nodes}
    return nodes, {edge.id: (edge.type, edge.src, edge.dst, typed(edge.properties)) for edge in result.edges}


def shown(text):
    """As the formats for reading show it."""
    return "".join(f"\\u{ord(c):04x}" if unicodedata.category(c) in ("Cc", "Cf", "Zl") else c for c in text)
