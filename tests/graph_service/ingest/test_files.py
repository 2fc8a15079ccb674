import gzip
import json
import os
from contextlib import aclosing

import pytest

from graph_service import EdgeRead, NodeFilter, StoreSettings
from graph_service.ingest.formats import graph_files
from graph_service.ingest.records import read_records
from graph_service.stores.registry import open_store
from jev_graph import Edge, JevGraphError, Node, Step
from tests.support.graphs import edges, store


def records(path):
    return [record for record in read_records(graph_files(path), StoreSettings()) if isinstance(record, Node | Edge)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("g.txt", b"007|is|NULL\nNan|is|1.50\n"),
        ("g.TSV", b"\xef\xbb\xbf007\tis\tNULL\r\n\r\n\t\t\r\nNan\tis\t1.50"),
        ("g.txt.gz", gzip.compress(b"007|is|NULL\rNan|is|1.50\r", mtime=0)),
        ("g.jsonl", b'{"src": "007", "type": "is", "dst": "NULL"}\n\n{"src": "Nan", "type": "is", "dst": "1.50"}\n'),
    ],
)
def test_files_as_people_save_them(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert records(tmp_path / name) == edges("007|is|NULL", "Nan|is|1.50")


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("g.txt", "a|r|b\na|r\n", "g.txt, line 2: expected"),
        ("g.tsv", "a\t\tb\n", "line 1: the edge's type is empty"),
        ("g.txt", "\n", "no node and no edge"),
        ("g.txt", "caf\udce9|r|b", "not UTF-8"),
        ("g.json", '{"nodes": [\n{"id": "a"},\n{"id" "b"}]}', "line 3: not valid JSON"),
        (
            "g.json",
            '{"nodes": [{"id": "a"}],\n"edges": [\n{"src": "a", "dst": "a", "type": "t"},\n{"src": "a"}]}',
            'line 4, edges[1]: "dst" is missing',
        ),
        ("g.json", "[]", '"nodes" and "edges"'),
        ("g.json", '{"version": 2, "nodes": []}', "format 2"),
        ("g.jsonl", '{"id": "a"}\n{"id": "a", "id": "b"}', "line 2: the key 'id' is repeated"),
        ("g.jsonl", '{"id": "a", "props": {"n": NaN}}', "not a finite number"),
        ("g.jsonl", '{"id": "a", "props": {"n": 9223372036854775808}}', "beyond 64 bits"),
        ("g.jsonl", '{"id": "a", "props": {"n": "\\ud800"}}', "surrogate"),
        ("g.jsonl", '{"id": "a\\u0000"}', "NUL"),
        ("g.jsonl", json.dumps({"id": "a", "props": {"n": "x" * 2**20 + "x"}}), "over the limit of 1,048,576"),
        ("g.jsonl", '{"id": "a", "n": ' + "[" * 33 + "]" * 33 + "}", "nests over the limit"),
        ("g.jsonl", "[" * 100_000, "nested too deeply"),
        (
            "g.jsonl",
            '{"id":"e","src":"a","type":"r","dst":"b"}\n{"id":"e","src":"a","type":"r","dst":"c"}',
            "given to two edges",
        ),
        ("g.xyz", "", "its name ends in none of"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_broken_file_names_the_place_and_the_cause(tmp_path, name, content, said):
    (tmp_path / name).write_text(content, errors="surrogateescape")
    with pytest.raises(JevGraphError) as raised:
        open_store(StoreSettings(source=str(tmp_path / name)))
    assert said in raised.value.message


async def test_a_folder_is_the_union_of_its_files(tmp_path):
    (tmp_path / "README.txt").write_text("not a graph")
    (tmp_path / "a.jsonl").write_text('{"id": 1, "labels": ["A"], "props": {"name": "Old", "kept": 1}, "loose": true}')
    (tmp_path / "b.jsonl").write_text('{"id": "1", "labels": "B", "properties": {"name": "New"}}')
    async with aclosing_store(tmp_path) as graph:
        assert await graph.get_nodes(["1"]) == {
            "1": Node("1", ("A", "B"), "New", (), {"kept": 1, "loose": True, "name": "New"})
        }
        assert await graph.find_named(["old"]) == []


def aclosing_store(path):
    graph = open_store(StoreSettings(source=str(path)))
    graph.aclose = graph.close
    return aclosing(graph)


async def test_a_file_is_indexed_again_only_when_it_changes(tmp_path):
    path = tmp_path / "g.txt"
    path.write_text("a|r|b")
    async with aclosing_store(path) as first, aclosing_store(path) as second:
        assert await first.revision() == await second.revision()
        times = path.stat()
        path.write_text("a|r|c")
        os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
        async with aclosing_store(path) as third:
            assert list(await third.get_nodes(["b", "c"])) == ["c"]
        assert list(await first.get_nodes(["b", "c"])) == ["b"]


async def test_edges_that_derive_one_id_all_stay():
    twice = [
        Edge("", "r", "a:b", "c"),
        Edge("", "r", "a", "b:c"),
        Edge("", "r", "a", "b:c"),
        Edge("", "r", "a:b", "c", {"n": 1}),
    ]
    graph = store(*twice)
    (found,) = await graph.read_edges([EdgeRead(["a:b", "a"], Step("r", "out"), 9)], NodeFilter())
    await graph.close()
    assert [(edge.src, edge.properties) for edge in found] == [("a:b", {}), ("a:b", {"n": 1}), ("a", {})]
    assert found[0].id == "edge:r:a:b:c"
    assert len({edge.id for edge in found}) == 3
