"""What NetworkX writes comes back as the graph that it held."""

import json
import math
from random import Random

import networkx as nx
import pytest

from tests.support.graph_files import loaded

TEXTS = ["007", "1.50", "NULL", "a, b", "naïve 茶", 'say "hi" & <go>', "x#y [z]", "&amp;"]


def as_json(convert):
    return lambda graph, path: path.write_text(json.dumps(convert(graph)))


WRITERS = {
    "g.graphml": nx.write_graphml,
    "g.gexf": nx.write_gexf,
    "new.gexf": lambda graph, path: nx.write_gexf(graph, path, version="1.3"),
    "g.gml": nx.write_gml,
    "g.gml.gz": nx.write_gml,
    "edges.json": as_json(nx.node_link_data),
    "links.json": as_json(lambda graph: nx.node_link_data(graph, edges="links")),
    "adjacency.json": as_json(nx.adjacency_data),
    "cytoscape.json": as_json(nx.cytoscape_data),
    "g.edgelist": nx.write_edgelist,
    "multiline.adjlist": nx.write_multiline_adjlist,
    "g.adjlist": nx.write_adjlist,
    "g.net": nx.write_pajek,
}


def random_graph(kind, seed, name):
    """With as much as the format of that name can hold."""
    random, graph = Random(seed), kind()
    is_list = name.endswith("list")

    def properties():
        if name == "g.net":
            return {"note": random.choice(TEXTS[:5])}
        flag = {} if ".gml" in name else {"flag": random.random() < 0.5}
        found = {"count": random.randint(-9, 9), "share": random.choice([0.5, 2.0, 1e-9]), **flag}
        found["note"] = random.choice(TEXTS)
        return {key: value for key, value in found.items() if random.random() < 0.7}

    names = [f"n{number}" if is_list else f"Nö {number}" for number in range(8)]
    if name != "g.edgelist":
        graph.add_nodes_from((node, {} if is_list else properties()) for node in [*names, "alone"])
    for _ in range(20):
        data = {"relation": random.choice(["knows", "DIRECTED"]), **properties()} if name != "g.adjlist" else {}
        data |= {"weight": 0.5} if name == "g.net" else {}
        ends = random.choices(names, k=2)
        graph.add_edges_from([(*ends, dict(data)) for _ in range(random.randint(1, 2))])
    return graph


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
@pytest.mark.parametrize("name", WRITERS)
def test_a_round_trip_keeps_nodes_parallel_edges_and_typed_properties(tmp_path, name, kind):
    graph = random_graph(kind, f"{name} {kind.__name__}", name)
    WRITERS[name](graph, tmp_path / name)
    read = loaded(tmp_path)

    def spelled(src, dst, data):
        return json.dumps([[src, dst] if graph.is_directed() else sorted([src, dst]), data], sort_keys=True)

    nodes = {node.id: node.properties for node in read.nodes.values()}
    assert json.dumps(nodes, sort_keys=True) == json.dumps(dict(graph.nodes(data=True)), sort_keys=True)
    assert sorted(
        spelled(src, dst, {"relation": relation, **data}) for src, relation, dst, data in read.edges
    ) == sorted(spelled(src, dst, {"relation": "related_to", **data}) for src, dst, data in graph.edges(data=True))


KEYED = [name for name in WRITERS if not name.endswith(("list", ".net"))]


@pytest.mark.parametrize("name", KEYED)
def test_a_multigraphs_keys_are_its_types(tmp_path, name):
    graph = nx.MultiDiGraph([("a", "b", "likes", {}), ("a", "b", "works for", {}), ("b", "a", "likes", {})])
    WRITERS[name](graph, tmp_path / name)
    assert loaded(tmp_path).triples == ["a|likes|b", "a|works for|b", "b|likes|a"]


@pytest.mark.parametrize("name", [*KEYED, "g.edgelist"])
def test_nan_is_missing_and_infinity_is_text(tmp_path, name):
    graph = nx.DiGraph([("a", "b", {"relation": math.nan, "gap": math.nan, "far": math.inf, "n": 1})])
    WRITERS[name](graph, tmp_path / name)
    read = loaded(tmp_path)
    assert read.edges == [("a", "related_to", "b", {"far": "inf", "n": 1})]
    assert "NaN values, which were read as missing: 2." in read.told


def test_a_tree(tmp_path):
    tree = nx.DiGraph([("a", "b"), ("b", "c")])
    tree.nodes["c"]["age"] = 3
    read = loaded(tmp_path, {"tree.json": nx.tree_data(tree, "a")})
    assert (read.triples, read.nodes["c"].properties) == (["a|has_child|b", "b|has_child|c"], {"age": 3})


def test_gml_keeps_lists_and_maps(tmp_path):
    graph, held = nx.Graph(), {"one": ["x"], "two": [1, 2], "none": [], "map": {"k": 1.5}}
    graph.add_node("a", **held)
    nx.write_gml(graph, tmp_path / "g.gml")
    assert loaded(tmp_path).nodes["a"].properties == held
