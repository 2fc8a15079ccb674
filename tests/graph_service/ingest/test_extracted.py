"""Graphs that a model extracted from text: GraphRAG's, LightRAG's and the MCP memory server's."""

import duckdb
import networkx as nx
import pytest

from graph_service import StoreSettings
from graph_service.ingest.tidying import edge_text
from graph_service.ingest.tidying.phrases import find_phrase
from graph_service.stores.registry import open_store
from jev_graph_app import Session
from tests.support.graph_files import json_lines, loaded, save
from tests.support.graphs import texts

CHUNK = "chunk-" + "ab" * 16


def graphrag(folder, prefix, title):
    folder.mkdir(parents=True, exist_ok=True)
    tables = {
        "entities": f"""(VALUES ('u1', 0, 'ADA', 'PERSON', 'A pilot.', ['t']),
            ('u2', 1, 'AYR', 'GEO', 'A port.', ['t']),
            ('u3', 2, 'AYR', 'ORGANIZATION', 'A council.', ['t']), ('u4', 3, '', '', '', ['t']))
            t(id, human_readable_id, {title}, type, description, text_unit_ids)""",
        "relationships": """(VALUES ('r1', 0, 'AYR', 'ADA', 'Ada lives in Ayr', 2.0::DOUBLE, 3))
            t(id, human_readable_id, source, target, description, weight, combined_degree)""",
        "communities": "(VALUES ('c1', 0, 'Community 0')) t(id, human_readable_id, title)",
    }
    for name, rows in tables.items():
        duckdb.execute(f"COPY (FROM {rows}) TO '{folder}/{prefix}{name}.parquet'")
    (folder / "stats.json").write_text('{"total_runtime": 1}')


@pytest.mark.parametrize(
    ("place", "prefix", "title"),
    [
        (".", "", "title"),
        ("output", "", "title"),
        (".", "create_final_", "name"),
        ("0730/artifacts", "create_final_", "name"),
    ],
)
def test_graphrags_relationships_join_its_entities(tmp_path, place, prefix, title):
    graphrag(tmp_path / place, prefix, title)
    read = loaded(tmp_path)
    assert {node.name: (node.labels, node.properties) for node in read.nodes.values()} == {
        "ADA": (("PERSON",), {"description": "A pilot."}),
        "AYR": (("GEO", "ORGANIZATION"), {"description": "A port. A council."}),
    }
    assert read.edges == [("ADA", "lives_in", "AYR", {"description": "Ada lives in Ayr", "weight": 2.0})]
    for said in (
        f"{prefix}communities.parquet, ",
        "title, which were left out: 1",
        "(combined_degree, ",
        "Turned round",
    ):
        assert said in read.told


def lightrag(folder, quote=""):
    graph = nx.Graph()
    kinds = {"Ada Lind": "person", "Ayr": "geo", "Kelp Ltd": "organization", "Bo Rask": "person", "Tern": "boat"}
    for name, kind in kinds.items():
        texts = {"entity_type": f"{quote}{kind}{quote}", "description": f"{quote}One.{quote}<SEP>{quote}Two.{quote}"}
        graph.add_node(f"{quote}{name}{quote}", **texts, source_id=CHUNK, created_at=17)
    for other, text, keywords in [
        ("Ayr", "Ada Lind was born in Ayr.", "origin,birthplace"),
        ("Kelp Ltd", "Kelp Ltd employs Ada as a pilot.", "employment"),
        ("Bo Rask", "Ada Lind and Bo Rask are married.", "family<SEP>spouse"),
        ("Tern", "She paid for it in cash.", "ownership, purchase"),
    ]:
        data = {"description": text, "keywords": keywords, "source_id": CHUNK, "file_path": "a.txt", "created_at": 17}
        graph.add_edge(f"{quote}Ada Lind{quote}", f"{quote}{other}{quote}", weight=1.0, **data)
    nx.write_graphml(graph, folder / "graph_chunk_entity_relation.graphml")
    return save(folder, {"kv_store_full_docs.json": {"doc-1": {}}, "vdb_entities.json": {"data": []}})


@pytest.mark.parametrize("quote", ["", '"'])
def test_lightrags_folder(tmp_path, quote):
    read = loaded(lightrag(tmp_path, quote))
    ada = read.nodes[f"{quote}Ada Lind{quote}"]
    assert (ada.name, ada.labels, ada.properties) == ("Ada Lind", ("person",), {"description": "One. Two."})
    assert [triple.replace('"', "") for triple in read.triples] == [
        *("Ada Lind|born_in|Ayr", "Ada Lind|married|Bo Rask", "Ada Lind|ownership|Tern", "Kelp Ltd|employs|Ada Lind"),
    ]
    assert read.glosses["employs"] == "employment, pilot"
    assert "kv_store_full_docs.json, vdb_entities.json" in read.told


def test_questions_choose_edges_by_their_text(tmp_path):
    asked = {
        "Where was Ada Lind born?": "Ayr",
        "Who employs Ada Lind?": "Kelp Ltd",
        "Who is Bo Rask's spouse?": "Ada Lind",
    }
    with Session(str(lightrag(tmp_path)), decider="rules") as session:
        assert {question: texts(session.explore(question)) for question in asked} == {q: [a] for q, a in asked.items()}


async def test_both_readings_can_be_overruled_and_the_index_follows(tmp_path):
    read = loaded(lightrag(tmp_path), edge_text=[], keep_bookkeeping=True)
    assert {(relation, data["source_id"]) for _, relation, _, data in read.edges} == {("related_to", CHUNK)}
    types = []
    for settings in ({}, {"edge_text": []}):
        store = open_store(StoreSettings(source=str(tmp_path), **settings))
        types.append(len((await store.outline()).relations))
        await store.close()
    assert types == [4, 1]


@pytest.mark.parametrize(
    ("text", "relation", "is_reversed"),
    [
        ("Ada Lind is a member of the Harbour Guild.", "member_of", False),
        ("The Harbour Guild was founded in 1990 by Ada Lind.", "founded_by", True),
        ("Lind, a pilot from Ayr, chairs the Guild.", "chairs", False),
        ("Ada Lind doesn't trust the Harbour Guild.", "not_trust", False),
        ("Ada Lind is the Harbour Guild's treasurer, since May.", "treasurer_of", False),
        ("Dues rose. Ada Lind is in the Harbour Guild.", "in", False),
        ("The merger of Ada Lind and Harbour Guild", "merger_of", False),
        ("pays dues to", "pays_dues_to", False),
    ],
)
def test_the_phrase_between_two_names(text, relation, is_reversed):
    assert find_phrase(text, "ADA LIND", "HARBOUR GUILD")[:2] == (relation, is_reversed)


def test_a_phrase_in_chinese_and_texts_with_none():
    assert find_phrase("林岚毕业于海港大学。", "海港大学", "林岚")[:2] == ("毕业于", True)
    assert [find_phrase(text, "Ada", "?") for text in ("", "...", "Ada", "the 7")] == [None] * 4


def test_any_files_edges_are_typed_by_their_text(tmp_path):
    files = {"n.csv": "id,name\n1,Ada\n2,Tern", "e.csv": "source,target,Description\n2,1,Ada sails the Tern\n1,1,"}
    assert loaded(tmp_path, files).triples == ["1|related_to|1", "1|sails|2"]


@pytest.mark.parametrize(("other", "expected"), [("RELATED", "Ada|sails|Tern"), ("OWNS", "Ada|RELATED|Tern")])
def test_a_vague_type_is_replaced_only_where_no_edge_has_a_better(tmp_path, other, expected):
    table = f"source,target,type,fact\nAda,Tern,RELATED,Ada sails the Tern\nBo,Skua,{other},"
    assert loaded(tmp_path, {"e.csv": table}).triples[0] == expected


def test_types_beyond_the_limit_are_reported(tmp_path, monkeypatch):
    monkeypatch.setattr(edge_text, "_MOST_TYPES", 1)
    read = loaded(tmp_path, {"e.csv": "source,target,text\nAda,Bo,tows\nAda,Cy,sinks\nBo,Cy,sinks"})
    assert read.triples == ["Ada|related_to|Bo", "Ada|sinks|Cy", "Bo|sinks|Cy"]
    assert "types are kept: 1." in read.told


ENTITY = {"name": "Ada_Lind", "entityType": "person", "observations": ["Likes tea"]}
RELATION = {"from": "Ada_Lind", "to": "Ayr", "relationType": "lives_in"}
LINES = json_lines({"type": "entity", **ENTITY}, {"type": "relation", **RELATION})


@pytest.mark.parametrize(
    "files",
    [{"memory.jsonl": LINES}, {"memory.json": LINES}, {"g.json": {"entities": [ENTITY], "relations": [RELATION]}}],
)
def test_the_mcp_memory_server(tmp_path, files):
    read = loaded(tmp_path, files)
    assert (read.nodes["Ada_Lind"].labels, read.nodes["Ada_Lind"].properties) == (
        ("person",),
        {"observations": ["Likes tea"]},
    )
    assert read.edges == [("Ada_Lind", "lives_in", "Ayr", {})]
    assert "as MCP memory: 1 node and 1 edge." in read.told
