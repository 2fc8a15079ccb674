"""The graph that the suites read."""

from jev_graph import Edge, Node, Step, Value

ODD = (
    'it\'s "quoted"',
    "`back`ticks` \\u0060 \\",
    "{braces} $param ?var }) DETACH DELETE n //",
    "a* OR b~2 AND NOT (c:d) NEAR/2 ^",
    "'; DROP TABLE nodes; -- %_",
    "line\nbreak\ttab",
    "007",
    "上海 Ünï 😀",
)
HUB_SIZE = 1_200
VALUES: dict[str, Value] = {"big": 2**63 - 1, "flag": True, "n": 1, "real": 1.5, "tags": ["a", "b"], "zip": "007"}
NESTED: dict[str, Value] = {"id": "other", "map": {"a": [1, {}]}, "mixed": [1, "a", None], "none": None, "one": 1.0}
OUT, IN = Step("knows", "out"), Step("knows", "in")


def records(triples_only: bool = False) -> list[Node | Edge]:
    """The graph under test. For RDF, an id, type, label or key is the percent-encoded last part of an IRI."""
    found: list[Node | Edge] = [
        Node("ann", ("Admin", "Person"), properties={"name": "Ann Arbuthnot", "aliases": "Annie", **VALUES}),
        Node("bob", ("Person",), properties={"name": "Bob Blackwood", "bio": "keeps marmalade bees"}),
        Node("cat", ("Pet",), properties={"name": "北京大学的猫"}),
        *(Edge("", "knows", src, dst) for src, dst in (("ann", "cat"), ("ann", "bob"), ("bob", "cat"), ("ann", "ann"))),
        *(Edge("", "holds", "hub", f"leaf{number:04}") for number in reversed(range(HUB_SIZE))),
        *(Node(text, (text,), properties={"name": f"odd {text}", text: text}) for text in ODD),
        *(Edge("", text, "odd", text) for text in ODD),
    ]
    if not triples_only:
        found += [Edge(edge_id, "paid", "ann", "bob", {"amount": n}) for n, edge_id in enumerate(("p2", "p1", "p3"))]
        found += [Node("nested", name="Given Name", properties=NESTED), Edge("e", "has", "nested", "bob", NESTED)]
    return found
