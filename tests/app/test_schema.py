import json

from jev_graph import Edge, Node
from tests.support.graphs import write_graph
from tests.support.processes import invoke

NODES = [Node("a", ("Person",), properties={"age": 3}), Node("b", ("Town",))]


def test_the_three_formats(tmp_path):
    graph = write_graph(tmp_path / "g.json", [*NODES, Edge("", 'in "x"]', "a", "b", {"since": 1})])
    (relation,) = json.loads(invoke("schema", "--graph", graph, "--json").stdout)["relations"]
    assert relation == {
        "type": 'in "x"]',
        "count": 1,
        "properties": {"since": ["integer"]},
        "example": "a -> b",
        "ends": [{"src": "Person", "dst": "Town", "count": 1}],
    }
    assert 'n0 -->|"in #34;x#34;#93; 1"| n1' in invoke("schema", "--graph", graph, "--format", "mermaid").stdout
    done = invoke("schema", "--graph", graph, "--max-nodes", "1")
    assert "Person -> Town" in done.stdout
    assert "part of the graph" in done.stderr


def test_diff_reports_types_directions_and_properties(tmp_path):
    one = write_graph(
        tmp_path / "1.json", [*NODES, Edge("", "in", "a", "b"), Edge("", "bare", "x", "y"), Edge("", "old", "a", "a")]
    )
    other = write_graph(tmp_path / "2.json", [*NODES, Edge("", "in", "b", "a", {"w": 1}), Edge("", "bare", "y", "x")])
    done = invoke("schema", "--graph", one, "--diff", other, "--json")
    found = [(difference["kind"], difference["name"]) for difference in json.loads(done.stdout)["differences"]]
    assert (done.returncode, found) == (
        1,
        [("direction", "bare"), ("direction", "in"), ("property", "in.w"), ("type", "old")],
    )
    assert invoke("schema", "--graph", one, "--diff", one).returncode == 0
