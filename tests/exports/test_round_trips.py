"""What another program reads back is what was exported."""

import json
import re

import networkx
import pytest
from neo4j import GraphDatabase

from jev_graph import Edge, Node
from jev_graph_app import explore
from tests.exports.graphs import contents, typed, whole
from tests.support.databases import NEO4J_PASSWORD
from tests.support.graphs import DEMO_QUESTION


@pytest.fixture(scope="module")
def plain():
    return explore(DEMO_QUESTION, graph="sample:makers", decider="rules")


def test_our_loader_reads_json_back(hostile, tmp_path):
    hostile.save(tmp_path / "result.json")
    assert contents(whole(graph=tmp_path / "result.json")) == contents(hostile)
    assert json.loads(hostile.export("json")) == hostile.to_dict()


def unescaped(text):
    """XML cannot hold most control characters, even as references."""
    return re.sub(r"\\u([0-9a-f]{4})", lambda match: chr(int(match[1], 16)), text)


def decoded(attributes, own):
    """A record's own fields and its properties, read as docs/exports.md says."""
    untyped = json.loads(attributes.get("_json", "[]"))
    values = {}
    for key, value in attributes.items():
        name = unescaped(key)
        values[name] = json.loads(value) if name in untyped else unescaped(value) if type(value) is str else value
    fields = {name: values.pop(name, None) for name in ("_json", *own)}
    return fields, typed({name.removeprefix("property."): value for name, value in values.items()})


def read_graphml(result, folder):
    result.save(folder / "result.graphml")
    return networkx.read_graphml(folder / "result.graphml", force_multigraph=True, edge_key_type=str)


def test_networkx_reads_graphml_back(hostile, tmp_path):
    graph, nodes, edges = read_graphml(hostile, tmp_path), {}, {}
    for node_id, attributes in graph.nodes(data=True):
        own, properties = decoded(attributes, ("name", "labels", "aliases", "_depth", "_score", "_answer"))
        labels = own["labels"].split(":")[1:] if type(own["labels"]) is str else own["labels"] or ()
        nodes[unescaped(node_id)] = (tuple(labels), own["name"], tuple(own["aliases"] or ()), properties)
    for src, dst, edge_id, attributes in graph.edges(keys=True, data=True):
        own, properties = decoded(attributes, ("type",))
        edges[unescaped(edge_id)] = (own["type"], unescaped(src), unescaped(dst), properties)
    assert (nodes, edges) == contents(hostile)
    assert unescaped(graph.graph["question"]) == hostile.question


def test_ordinary_graphml_needs_no_decoding(plain, tmp_path):
    graph = read_graphml(plain, tmp_path)
    for node in plain.nodes:
        assert graph.nodes[node.id]["name"] == node.name
        assert typed({key: graph.nodes[node.id][key] for key in node.properties}) == typed(node.properties)
    assert {(*ends, own["type"]) for *ends, own in graph.edges(keys=True, data=True)} == {
        (edge.src, edge.dst, edge.id, edge.type) for edge in plain.edges
    }
    assert graph.nodes[plain.answers[0].node_id]["_answer"] == 1


EVERYTHING = """MATCH (n) OPTIONAL MATCH (n)-[r]->()
                RETURN elementId(n) AS a, elementId(r) AS b, labels(n), properties(n), properties(r) ORDER BY a, b"""


def run_script(neo4j, script):
    with GraphDatabase.driver(neo4j.url, auth=("neo4j", NEO4J_PASSWORD)) as driver:
        for statement in script.split(";\n")[:-1]:
            driver.execute_query(statement)


@pytest.mark.slow
def test_neo4j_holds_the_result_after_the_cypher_and_is_unchanged_by_a_second_run(hostile, neo4j):
    run_script(neo4j, hostile.export("cypher"))
    first = neo4j.run(EVERYTHING)
    run_script(neo4j, hostile.export("cypher"))
    assert neo4j.run(EVERYTHING) == first
    assert neo4j.run("RETURN COUNT { () }, COUNT { ()-[]->() }") == [[len(hostile.nodes), len(hostile.edges)]]
    native = neo4j.run("MATCH (n:Thing) RETURN n.largest, n.smallest, n.whole, n.yes, n.digits, n.numbers")
    assert typed(native) == typed([[2**63 - 1, -(2**63), 1.0, True, "007", [1, 2]]])
    assert contents(whole(graph="", config={"store": neo4j.settings})) == contents(hostile)


@pytest.mark.slow
def test_cypher_of_more_rows_than_one_statement_holds_loses_none(neo4j):
    result = whole([Node("Hub"), *(Edge("", "HAS", "Hub", f"leaf {number}") for number in range(700))])
    run_script(neo4j, result.export("cypher"))
    assert neo4j.run("RETURN COUNT { () }, COUNT { ()-[]->() }") == [[701, 700]]
