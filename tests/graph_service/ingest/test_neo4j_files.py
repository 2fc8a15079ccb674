"""What APOC exports, and what neo4j-admin and Neptune import."""

import gzip

import pytest

from tests.support.graph_files import json_lines, loaded, refusal

ADA = {"type": "node", "id": "0", "labels": ["Pilot", "User"], "properties": {"name": "Ada", "boats": ["Tern"]}}
PORT = {"type": "node", "id": "1", "labels": ["Port"], "properties": {"name": "Ayr", "type": "tidal"}}
ENDS = {"start": {"id": "0", "labels": ADA["labels"]}, "end": {"id": "1", "labels": ["Port"]}}
SERVES = {"type": "relationship", "id": "0", "label": "SERVES", "properties": {"type": "night"}, **ENDS}
FULL_ENDS = {
    "start": {k: v for k, v in ADA.items() if k != "type"},
    "end": {k: v for k, v in PORT.items() if k != "type"},
}
GRAPHML = """<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="name" for="node" attr.name="name" attr.type="string"/><key id="labels" for="node" attr.name="labels"/>
<key id="boats" for="node" attr.name="boats" attr.type="string" attr.list="string"/>
<key id="type" for="node" attr.name="type"/><key id="type" for="edge" attr.name="type"/>
<key id="label" for="edge" attr.name="label"/>
<graph id="G" edgedefault="directed">
<node id="0" labels=":Pilot:User"><data key="labels">:Pilot:User</data><data key="name">Ada</data>
<data key="boats">["Tern"]</data></node>
<node id="1" labels=":Port"><data key="labels">:Port</data><data key="name">Ayr</data>
<data key="type">tidal</data></node>
<edge id="e0" source="0" target="1" label="SERVES"><data key="label">SERVES</data><data key="type">night</data></edge>
</graph></graphml>"""
EXPORTS = {
    "lines.json": json_lines(ADA, PORT, SERVES),
    "lines.jsonl": json_lines(ADA, PORT, SERVES),
    "array.json": [ADA, PORT, SERVES],
    "object.json": {"nodes": [ADA, PORT], "rels": [SERVES]},
    "ids as keys.json": {"nodes": {"0": ADA, "1": PORT}, "rels": {"0": SERVES}},
    "relationships alone.json": json_lines(SERVES | FULL_ENDS),
    "query.json": json_lines({"a": ADA, "n": 3}, {"path": {"length": 1, "nodes": [ADA, PORT], "rels": [SERVES]}}),
    "one row.json": json_lines({"a": ADA, "r": SERVES, "b": PORT}),
    "all.graphml": GRAPHML,
    "gephi.graphml": GRAPHML.replace('<data key="labels">', '<data key="TYPE">'),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_each_of_apocs_forms_gives_the_same_graph(tmp_path, name):
    read = loaded(tmp_path, {name: EXPORTS[name]})
    assert {node.id: ([*node.labels], node.properties) for node in read.nodes.values()} == {
        node["id"]: (node["labels"], node["properties"]) for node in (ADA, PORT)
    }
    assert read.edges == [("0", "SERVES", "1", {"type": "night"})]
    assert ("the column 'n' was left out" in read.told) == (name == "query.json")


def test_apocs_csv_has_nodes_and_edges_in_one_table(tmp_path):
    table = '"_id","_labels","name","id","_start","_end","_type","since"\n"0",":Pilot:User","Ada","7",,,,\n'
    read = loaded(tmp_path, {"all.csv": table + '"1",":Port","Ayr","",,,,\n,,,,"0","1","SERVES","1999"\n'})
    assert (read.nodes["0"].labels, read.nodes["0"].properties) == (("Pilot", "User"), {"name": "Ada", "id": "7"})
    assert read.edges == [("0", "SERVES", "1", {"since": "1999"})]


@pytest.mark.parametrize(
    ("edges", "expected"),
    [
        (":START_ID(G),:TYPE,:END_ID(G)\naa11,KNOWS,b2", "G:aa11|KNOWS|G:b2"),
        (":START_ID(G),:START_ID(G),:TYPE,:END_ID(G),:END_ID(G)\naa,11,KNOWS,b,2", "G:aa,11|KNOWS|G:b,2"),
    ],
)
@pytest.mark.parametrize("ids", [":ID(G),:ID(G)", "team:ID(G),shirt:ID(G)"])
def test_composite_ids(tmp_path, ids, edges, expected):
    read = loaded(tmp_path, {"nodes.csv": f"{ids},name\naa,11,Ada\nb,2,Bo", "edges.csv": edges})
    assert (read.triples, [node.name for node in read.nodes.values()]) == ([expected], ["Ada", "Bo"])


@pytest.mark.parametrize("quote", ["", '"'])
def test_options_in_braces(tmp_path, quote):
    header = f"{quote}no:ID(P){{label:Pilot, id-type: int}}{quote},:LABEL,:LABEL,at:point{{crs:WGS-84}}"
    header += ',"v:vector{coordinateType:float,dimensions:2}"'
    files = {"n.csv": header + '\n7,A;B,C,"{x:1, y:2}",1;2', "e.csv": ":START_ID(P):int,:END_ID(P),:TYPE\n7,7,R"}
    (node,) = loaded(tmp_path, files).nodes.values()
    assert (node.id, {*node.labels}) == ("P:7", {"Pilot", "A", "B", "C"})
    assert repr(sorted(node.properties.items())) == repr([("at", "{x:1, y:2}"), ("no", 7), ("v", [1.0, 2.0])])


HEADERS = "boatId:ID,name,:LABEL\n", ":START_ID,:END_ID,role,:TYPE\n"
ROWS = "t,Tern,Boat\n", "s,Skua,Boat\n", "t,s,lead,TOWS\n"


@pytest.mark.parametrize(
    "names",
    [
        ("boats_header.csv", "boats_tows_header.csv", "boats.csv", "boats2.csv", "boats_tows.csv"),
        ("boats4-header.csv", "tows4-header.csv", "boats4-part1.csv", "boats4-part2.csv.gz", "tows4-part1.csv"),
        ("h1.csv", "h2.csv", "a.csv", "b.csv", "c.csv"),
    ],
)
def test_headers_in_files_of_their_own(tmp_path, names):
    contents = (text.encode() for text in (*HEADERS, *ROWS))
    files = {
        name: gzip.compress(text) if name.endswith("gz") else text for name, text in zip(names, contents, strict=True)
    }
    read = loaded(tmp_path, files)
    assert [(node.name, node.labels) for node in read.nodes.values()] == [("Skua", ("Boat",)), ("Tern", ("Boat",))]
    assert read.edges == [("t", "TOWS", "s", {"role": "lead"})]
    assert f"as CSV under the header in {names[1]}: 0 nodes and 1 edge." in read.told


def test_rows_that_fit_two_headers_are_refused(tmp_path):
    files = {"h1.csv": HEADERS[0], "h2.csv": ":START_ID,:END_ID,:TYPE", "a.csv": ROWS[0]}
    assert "may be in h1.csv or in h2.csv" in refusal(tmp_path, files)


def test_neptunes_escapes(tmp_path):
    header = r"~id,~label,dc\:title:String,tags:String(set)[],motto:String(single),ns\:date,far:Double"
    (node,) = loaded(tmp_path, {"v.csv": header + "\n" + r'v1,A;B\;C,"a ""b""",x\;y;z,on\;on,soon,NaN'}).nodes.values()
    assert node.labels == ("A", "B;C")
    assert node.properties == {"dc:title": 'a "b"', "tags": ["x;y", "z"], "motto": "on;on", "ns:date": "soon"}


@pytest.mark.parametrize("name", ["movies.cypher", "movies.cql", "movies.txt"])
def test_a_cypher_script_is_sent_to_neo4j(tmp_path, name):
    message = refusal(tmp_path, {name: "// Boats\nCREATE (t:Boat {name: 'Tern'})"})
    assert f"-f {tmp_path / name}`" in message
    assert "--graph neo4j://" in message
