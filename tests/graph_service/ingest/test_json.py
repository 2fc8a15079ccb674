import json
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graph_service import StoreSettings
from graph_service.ingest.formats.json_graphs import json_text
from graph_service.ingest.formats.source import Source
from graph_service.ingest.records import read_records
from tests.support.graph_files import json_lines, loaded, refusal

TEXTS = st.text('a"\\\n[{ é😀')
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | TEXTS,
    lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner),
    max_leaves=12,
)


@settings(max_examples=30)
@given(st.dictionaries(TEXTS, VALUES, max_size=4), st.integers(1, 30), st.sampled_from([None, 1]))
def test_where_a_buffer_ends_changes_nothing(tmp_path_factory, document, size, indent):
    path = tmp_path_factory.getbasetemp() / "streamed.json"
    path.write_text(json.dumps(document, indent=indent))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_text, "_CHUNK", size)
        members = json_text.top(Source(path, StoreSettings())).members
        assert {key: part.value() for key, part in members.items()} == document


@pytest.mark.parametrize(
    ("name", "opening", "edge", "closing"),
    [
        (
            "g.json",
            '{"edges": [',
            '{"src": "a", "type": "r", "dst": "b", "note": "%s"},',
            '["a", "r", "b"]], "nodes": []}',
        ),
        (
            "g.gexf",
            "<gexf><graph><edges>",
            '<edge source="a" target="b" x="%s"/>',
            '<edge source="a" target="b"/></edges></graph></gexf>',
        ),
    ],
    ids=["json", "xml"],
)
def test_a_large_file_is_never_held_whole(tmp_path, name, opening, edge, closing):
    (tmp_path / name).write_text(opening + edge % ("x" * 4_000) * 1_000 + closing)
    tracemalloc.start()
    count = sum(hasattr(record, "src") for record in read_records([tmp_path / name], StoreSettings()))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (count, peak < 1_500_000) == (1_001, True)


NODES = [{"id": "a"}, {"id": "b"}]


@pytest.mark.parametrize(
    "content",
    [
        {"nodes": NODES, "relationships": [{"source": {"id": "a"}, "target": {"id": "b"}, "type": "r"}]},
        {"nodes": NODES, "edges": [{"from": "a", "to": "b", "label": "r"}]},
        {"nodes": NODES, "connections": [{"source_id": "a", "target_id": "b", "relation": "r"}]},
        {"nodes": NODES, "rels": [{"src": "a", "dst": "b", "type": "r"}]},
        {"nodes": [{"name": "x"}], "links": [{"source": "a", "target": "b", "type": "r"}]},
        {"graph": {"nodes": {"a": {}, "b": {}}, "edges": [{"source": "a", "target": "b", "relation": "r"}]}},
        {"triples": [["a", "r", "b"]]},
        {"facts": [{"head": "a", "relation": "r", "tail": "b"}]},
        [{"subject": "a", "predicate": "r", "object": "b"}],
        [{"data": {"id": "a"}}, {"data": {"source": "a", "target": "b", "interaction": "r"}}],
        json_lines(*NODES, {"id": "e", "from": "a", "to": "b", "type": "r"}),
        json_lines(*NODES, {"type": "edge", "source": "a", "target": "b", "edge_type": "r", "properties": {}}),
    ],
    ids=range(12),
)
def test_edges_are_found_wherever_json_has_them(tmp_path, content):
    assert loaded(tmp_path, {"g.json": content}).edges == [("a", "r", "b", {})]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ({"nodes": NODES, "relationships": [{"left": "a", "right": "b"}]}, 'relationships[0]: "src" is missing'),
        (json_lines({"id": 1, "outE": {"r": [{"inV": 2}]}}, {"id": 2}), "line 1: 'outE' seems to hold edges"),
        ({"nodes": NODES, "adjacency": [[], [], [{"id": "a"}]]}, "one list for each node"),
        ('{"nodes": [{"id": "a"}], "edges": [{"src": "a", ', "line 1: not valid JSON"),
        ('[{"id": "a"}] x', "Extra data"),
        ('{"nodes": [], "nodes": []}', "'nodes' is repeated"),
        ({"name": "a package"}, '"nodes" and "edges"'),
    ],
    ids=range(7),
)
def test_what_may_hold_edges_never_loads_without_them(tmp_path, content, said):
    assert said in refusal(tmp_path, {"g.json": content})


def test_a_record_with_a_start_and_an_end_may_be_a_node_and_other_keys_are_reported(tmp_path):
    shift = {"id": "s", "type": "night", "start": "2026-01-02", "end": "2026-01-03"}
    read = loaded(tmp_path, {"a.jsonl": json_lines(shift), "b.json": {"nodes": NODES, "layout": {"zoom": 2}}})
    assert (sorted(read.nodes), read.edges) == (["a", "b", "s"], [])
    assert "b.json: as it lists no nodes and no edges, 'layout' was left out." in read.told
