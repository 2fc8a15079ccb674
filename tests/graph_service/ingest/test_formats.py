import gzip
import json

import duckdb
import networkx as nx
import pyoxigraph as ox
import pytest

from graph_service import StoreSettings
from graph_service.ingest.records import read_records
from jev_graph import Edge, JevGraphError, Node

EDGES = [Edge("", "paid", "007", "a, b", {"note": "1.50"}), Edge("", "owes", "NULL", "Nan")]


def read(tmp_path, name, content=None, **settings):
    if content is not None:
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return list(read_records([tmp_path / name], StoreSettings(**settings)))


CLEAN = 'source,type,target,note\n007,paid,"a, b",1.50\nNULL,owes,Nan,\n'
SAVED = {
    "clean.csv": CLEAN,
    "bom and crlf.csv": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "semicolons.csv": "sep=;\nFROM;Relation;To;note\n007;paid;a, b;1.50\nNULL;owes;Nan;",
    "titled.csv": "Payments, 2026\n,,,\n\nSource ID, Relationship Type, Target ID, note\n"
    '007, paid, "a, b", 1.50\n,,,\nNULL,owes,Nan,',
    "quoted.tsv": '"head"\t"relation"\t"tail"\t"note"\n"007"\t"paid"\t"a, b"\t"1.50"\n"NULL"\t"owes"\t"Nan"\t""\n',
    "joined.csv": CLEAN.replace("NULL", "source,type,target,note\nNULL"),
    "data frame.csv": ',src,label,dst,note,\n0,007,paid,"a, b",1.50,\n1,NULL,owes,Nan,,\n',
    "neo4j.csv": ':START_ID,:TYPE,:END_ID,note:string,x:IGNORE\n007,paid,"a, b",1.50,x\nNULL,owes,Nan,,x\n',
    "zipped.csv.gz": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("name", SAVED)
def test_edge_tables_as_people_save_them(tmp_path, name):
    assert read(tmp_path, name, SAVED[name]) == EDGES


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("ID,Label\n1,Ann", Node("1", properties={"Label": "Ann"})),
        ("id,name,label,source\n1,Ann,A;B,web", Node("1", ("A", "B"), properties={"name": "Ann", "source": "web"})),
        ("id,name,start,end\n1,Ann,a,b", Node("1", properties={"name": "Ann", "start": "a", "end": "b"})),
        (
            "pid:ID(P),n:int[],ok:boolean,:LABEL\n1,2;3,TRUE,A",
            Node("P:1", ("A",), properties={"pid": "1", "n": [2, 3], "ok": True}),
        ),
        (":START_ID(P),:END_ID(M),:TYPE\n1,1,saw", Edge("", "saw", "P:1", "M:1")),
        ("~id,~label,type:String(single),x:Double\n1,A,t,2", Node("1", ("A",), properties={"type": "t", "x": 2.0})),
        ("~id,~from,~to,~label,d:int\n9,1,2,r,5", Edge("9", "r", "1", "2", {"d": 5})),
        ("Source,Target,Type,Label\n1,2,Directed,r", Edge("", "r", "1", "2", {"type": "Directed"})),
        ("source,target\n1,2", Edge("", "related_to", "1", "2")),
    ],
)
def test_the_usual_headers(tmp_path, content, expected):
    assert repr(read(tmp_path, "t.csv", content)) == repr([expected])


def test_other_columns_can_be_named(tmp_path):
    columns = {"src": "Boss", "dst": "worker", "type": "how"}
    assert read(tmp_path, "t.csv", "boss,how,worker\na,r,b", columns=columns) == [Edge("", "r", "a", "b")]
    assert read(tmp_path, "t.csv", "key,name\na,b", columns={"id": "key"}) == [Node("a", properties={"name": "b"})]


@pytest.mark.parametrize("content", ["subject|predicate|object\na|r|b", "a | r | b", '"a"|"r"|"b"', "a|r|b||"])
def test_triples_with_a_header_padding_or_quotes(tmp_path, content):
    assert read(tmp_path, "t.txt", content) == [Edge("", "r", "a", "b")]


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("t.csv", "boss,how,worker\nc,r,d", "--src-column"),
        ("t.csv", "id,source,destination_code\n1,a,b", "--src-column"),
        ("t.csv", 'src,dst\n"a\nb",c\nd', "line 4: the row has 1 fields"),
        ("t.csv", "src,dst\na,b,c", "line 2: the row has 3 fields"),
        ("t.csv", 'src,dst\na,"b\nc,d', "line 2: not valid CSV"),
        ("t.csv", "src,dst,w,W\na,b,1,2", "twice"),
        ("t.csv", "src;dst;w:double\na;b;1,5", "line 2: 'w' holds '1,5', which is no double"),
        ("t.csv", "src,dst\na,b\nTotal,", "line 3: the edge's dst is empty"),
        ("t.csv", "src,dst\na,b".encode("utf-16"), "not UTF-8"),
        ("t.csv.gz", gzip.compress(CLEAN.encode(), mtime=0)[:-9], "cannot read"),
        ("t.ttl", "<a> <b> <c> .\n<a> <b> .", "line 2: not valid Turtle"),
        ("t.jsonld", '{"@context": "http://127.0.0.1:9/context", "@id": "a"}', "not valid JSON-LD"),
        ("t.graphml", "<graphml>\n<graph>\n<edge source='a'/></graph></graphml>", "line 3: the edge's dst is empty"),
        ("t.graphml", "<graphml>\n<graph>", "line 2: not valid XML"),
        ("t.graphml", '<!DOCTYPE g [<!ENTITY x SYSTEM "other.xml">]><graphml>&x;</graphml>', "not valid XML"),
        ("t.parquet", "not parquet", "not a readable Parquet"),
    ],
    ids=range(16),
)
def test_what_cannot_be_read_surely_is_refused(tmp_path, name, content, said):
    with pytest.raises(JevGraphError) as raised:
        read(tmp_path, name, content)
    assert said in raised.value.message


@pytest.mark.parametrize("extension", ["ttl", "nt", "nq", "trig", "rdf", "jsonld", "json"])
def test_every_rdf_syntax_gives_the_same_graph(tmp_path, extension):
    turtle = """@prefix : <http://example.org/ns#> . :a :label "Apfel"@de ; :eats :b ; a :Thing ; :n 1, 2.5, true .
                :b :code "007" . :a :label "Apple"@en ."""
    syntax = ox.RdfFormat.from_extension(extension.replace("json", "jsonld").replace("ldld", "ld"))
    content = ox.serialize(ox.parse(turtle, ox.RdfFormat.TURTLE), format=syntax)
    a, b = "http://example.org/ns#a", "http://example.org/ns#b"
    assert read(tmp_path, f"g.{extension}", b"\xef\xbb\xbf" + content) == [
        Edge("", "eats", a, b),
        Node(a, ("Thing",), properties={"label": ["Apple", "Apfel"], "n": [1, 2.5, True]}),
        Node(b, properties={"code": "007"}),
    ]


def test_blank_nodes_get_the_same_ids_each_time(tmp_path):
    assert read(tmp_path, "g.ttl", "<a> <b> [ <c> 1 ], [] .") == read(tmp_path, "g.ttl")


@pytest.mark.parametrize("name", ["g.graphml", "links.json", "edges.json"])
def test_what_networkx_writes(tmp_path, name):
    graph = nx.MultiDiGraph()
    graph.add_node("007", type="Agent", age=40, fit=True)
    graph.add_edges_from(
        [("007", "b", {"relation": "r", "w": 0.5}), ("b", "c", {"relation": "r"}), ("b", "c", {"relation": "r"})]
    )
    if name == "g.graphml":
        nx.write_graphml(graph, tmp_path / name)
    else:
        (tmp_path / name).write_text(json.dumps(nx.node_link_data(graph, edges=name.removesuffix(".json"))))
    first, _, _, *edges = read(tmp_path, name)
    assert first == Node("007", ("Agent",), properties={"age": 40, "fit": True})
    assert [(e.src, e.type, e.dst, e.properties) for e in edges] == [
        ("007", "r", "b", {"w": 0.5}),
        *[("b", "r", "c", {})] * 2,
    ]
    assert edges[1].id != edges[2].id


def test_parquet_keeps_its_types(tmp_path):
    row = "7 AS Source, 'r' AS type, '007' AS target, 9007199254740993 AS big, "
    row += "DATE '2026-01-02' AS day, 'NaN'::DOUBLE AS gap, [1.5::DOUBLE] AS xs"
    duckdb.execute(f"COPY (SELECT {row}) TO '{tmp_path}/plain.parquet'")
    (tmp_path / "plain.parquet").rename(tmp_path / "e[1]*.parquet")
    assert read(tmp_path, "e[1]*.parquet") == [
        Edge("", "r", "7", "007", {"big": 9007199254740993, "day": "2026-01-02", "xs": [1.5]})
    ]
