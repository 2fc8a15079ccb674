"""Every tabular format reads the same however it was saved."""

import json

import pytest

from tests.support.graph_files import loaded

TABLES = {
    "edges": ["source relation target weight", "Ada sails Tern 1", "Bo owns Tern 2"],
    "triples": ["subject predicate object", "Ada sails Tern", "Bo owns Tern"],
    "bare triples": [None, "Ada sails Tern", "Bo owns Tern"],
    "nodes": ["id name labels", "a Ada Pilot", "b Bo Pilot"],
    "neo4j nodes": ["pilotId:ID name age:int :LABEL", "a Ada 31 Pilot", "b Bo 40 Pilot"],
    "neo4j edges": [":START_ID :END_ID :TYPE n:int", "a b TOWS 1", "b a TOWS 2"],
    "gremlin": ["~id ~from ~to ~label n:Int", "1 a b tows 1", "2 b a tows 2"],
    "plain table": ["code name length crew", "T Tern 7.5 3", "S Skua 9.25 4"],
}
WAYS = {
    "marked": {"start": "\ufeff", "newline": "\r\n"},
    "semicolons": {"separator": ";"},
    "tabs": {"separator": "\t"},
    "bars": {"separator": "|"},
    "tsv": {"separator": "\t", "suffix": "tsv", "above": ["Fleet of 2026", ""], "gaps": True},
    "tsv with commas": {"suffix": "tsv"},
    "txt": {"separator": "|", "suffix": "txt", "above": ["Fleet"], "heading": str.upper},
    "txt with tabs": {"separator": "\t", "suffix": "txt"},
    "padded": {"heading": lambda text: f"  {text} "},
    "upper": {"heading": str.upper},
    "lower": {"heading": str.lower},
    "gaps": {"gaps": True},
    "titled": {"above": ["Node"]},
    "long title": {"above": ["Fleet, as of May 3, 2026, by Ada, Bo and Cy", ""]},
    "workbook": {"suffix": "xlsx", "above": ["Fleet", ""], "gaps": True, "heading": lambda text: f" {text.upper()} "},
}


def saved(table, suffix="csv", separator=",", newline="\n", start="", above=(), gaps=False, heading=str):
    header, *body = TABLES[table]
    rows = [[title] for title in above] + ([[*map(heading, header.split())]] if header else [])
    for row in body:
        rows += [row.split(), *([[], [""] * len(row.split())] if gaps else [])]
    text = start + "".join(separator.join(row) + newline for row in rows)
    if table == "plain table":
        rows = [[json.loads(cell) if cell[:1].isdigit() else cell for cell in row] for row in rows]
    return {f"fleet.{suffix}": {"fleet": rows} if suffix == "xlsx" else text}


def contents(folder, files):
    """A property's key is its heading, and so has its case."""

    def folded(properties):
        return {key.lower(): value for key, value in properties.items()}

    read = loaded(folder, files)
    nodes = {node.id: (node.name, node.labels, folded(node.properties)) for node in read.nodes.values()}
    return nodes, [(*edge[:3], folded(edge[3])) for edge in read.edges]


@pytest.mark.parametrize("table", TABLES)
def test_a_table_reads_like_a_clean_one(tmp_path, table):
    clean = contents(tmp_path / "clean", saved(table))
    assert len(clean[0]) in (2, 3)
    ways = [way for way in WAYS if table != "plain table" or "txt" not in way]
    assert {way: contents(tmp_path / way, saved(table, **WAYS[way])) for way in ways} == dict.fromkeys(ways, clean)


@pytest.mark.parametrize(
    ("table", "types"),
    [
        ("source,relation,target\na,DIRECTED,b\nc,directed,d", ["DIRECTED", "directed"]),
        ("source,type,target\na,DIRECTED,b", ["DIRECTED"]),
        ("source,Type,target\na,Directed,b\nc,Wrote,d", ["Directed", "Wrote"]),
        (":START_ID,:TYPE,:END_ID\na,Directed,b", ["Directed"]),
        ("Source,Type,Target\na,Directed,b\nc,Undirected,d", ["related_to"] * 2),
        ("source,type,target,label\na,directed,b,tows", ["tows"]),
        ("ada,DIRECTED,tide\nbo,ACTED_IN,ebb", ["DIRECTED", "ACTED_IN"]),
    ],
)
def test_directed_is_a_type_unless_the_column_is_gephis(tmp_path, table, types):
    assert [edge[1] for edge in loaded(tmp_path, {"e.csv": table}).edges] == types


def test_a_prefixed_heading_is_a_name(tmp_path):
    cells = {"wiki:id": "Q1", "rdfs:label": "Ada", "osm:id": "9", "geo:long": "4.5", "dc:date": "May", "rdf:type": "x"}
    table = f"id,{','.join(cells)}\na,{','.join(cells.values())}"
    node = loaded(tmp_path / "graph", {"n.csv": table, "e.csv": "source,target\na,a"}).nodes["a"]
    assert (node.name, node.labels, node.properties) == ("Ada", (), cells)
    assert "as tables" in loaded(tmp_path / "table", {"t.csv": "wiki:id,rdfs:label\nQ1,Ada\nQ2,Bo"}).told


def test_what_is_left_out_of_a_table_is_said(tmp_path):
    told = loaded(tmp_path, {"e.csv": "Fleet\n:START_ID,:END_ID,x:IGNORE\na,b,c"}).told
    assert "e.csv as CSV: 0 nodes and 1 edge." in told
    assert "above the header, on line 2, was left out" in told
    assert "the column 'x:IGNORE' was left out" in told
