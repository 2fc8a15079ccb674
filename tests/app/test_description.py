"""What `describe` tells an agent keeps to its size."""

import json

from jev_graph.v1 import graph_pb2 as pb
from jev_graph_app._mcp.description import described


def columns(count, **fields):
    return [{"key": f"measure_{number}", "type": "PROPERTY_TYPE_NUMBER", **fields} for number in range(count)]


WIDE = pb.GetSchemaResponse(
    labels=[
        {"label": "facts", "node_count": 900, "properties": columns(2_000)},
        {"label": "stores", "node_count": 9, "properties": [{"key": "city", "type": "PROPERTY_TYPE_TEXT"}]},
    ]
)


def test_a_wide_table_is_cut_says_so_and_leaves_room_for_the_others():
    reply = described(WIDE, "")
    facts, stores = reply["labels"]
    assert len(json.dumps(reply)) < 6_000
    assert len(facts["properties"]) + facts["properties_left_out"] == 2_000
    assert reply["cut"].startswith(f"Left out: {facts['properties_left_out']} properties.")
    assert stores == {"label": "stores", "count": 9, "properties": {"city": "text"}}


def test_a_property_that_was_left_out_is_found_by_its_name():
    reply = described(WIDE, "MEASURE_1999")
    assert reply == {
        "labels": [{"label": "facts", "count": 900, "properties": {"measure_1999": "number"}}],
        "relations": [],
    }


def test_every_list_is_bounded():
    words = [f"word {number}" for number in range(500)]
    held = columns(30, synonyms=words, meanings=dict.fromkeys(words, "x" * 50), gloss="y" * 5_000)
    joins = [{"src_label": word, "dst_label": word} for word in words]
    schema = pb.GetSchemaResponse(
        labels=[{"label": word, "synonyms": words, "properties": held} for word in words[:9]],
        relations=[{"type": word, "joins": joins, "properties": held} for word in words[:9]],
        metrics=[{"name": word, "synonyms": words} for word in words[:30]],
        withheld=[{"owner": "t", "key": word, "kind": "password"} for word in words],
    )
    reply = described(schema, "")
    assert len(json.dumps(reply, separators=(",", ":"))) < 21_000
    assert len(reply["withheld"]) + reply["withheld_left_out"] == 500
    assert all(name in reply["cut"] for name in ("labels", "relations", "metrics", "properties"))
