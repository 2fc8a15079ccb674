"""Small graphs, and what must hold of any result."""

import json

from graph_service import Naming
from graph_service.stores.sqlite.store import SqliteStore
from jev_graph import Edge

DEMO_QUESTION = "Where did the founder of the company that makes the Kestrel Drone study?"


def edges(*triples):
    return [Edge("", relation, src, dst) for src, relation, dst in (triple.split("|") for triple in triples)]


def store(*records):
    return SqliteStore.in_memory(records, Naming())


def write_graph(path, records):
    def fields(record):
        return {name: getattr(record, name) for name in record.__dataclass_fields__}

    nodes = [fields(record) for record in records if not isinstance(record, Edge)]
    links = [fields(record) for record in records if isinstance(record, Edge)]
    path.write_text(json.dumps({"nodes": nodes, "edges": links}))
    return path


def texts(result):
    return [answer.text for answer in result.answers]


def stable(exported):
    """A JSON export without what differs between two runs."""
    return {**exported, "run_id": "", "stats": {**exported["stats"], "elapsed_ms": 0}}


def assert_sound(result, triples=None):
    nodes = {node.id for node in result.nodes}
    by_id = {edge.id: edge for edge in result.edges}
    seeds = {seed.node_id for seed in result.seeds}
    assert len(nodes) == len(result.nodes)
    assert len(by_id) == len(result.edges)
    for edge in result.edges:
        assert {edge.src, edge.dst} <= nodes
        assert triples is None or (edge.src, edge.type, edge.dst) in triples
    for answer in result.answers:
        assert answer.paths
        for path in answer.paths:
            assert path.node_ids[0] in seeds
            assert path.node_ids[-1] == answer.node_id
            assert set(path.node_ids) <= nodes
            assert len(path.node_ids) == len(path.edge_ids) + 1
            for number, (edge_id, step) in enumerate(zip(path.edge_ids, path.steps, strict=True)):
                assert by_id[edge_id].type == step.type
                assert by_id[edge_id].ends(step.direction) == path.node_ids[number : number + 2]
    connected = seeds & nodes
    for _ in nodes:
        grown = connected | {end for e in result.edges if {e.src, e.dst} & connected for end in (e.src, e.dst)}
        if grown == connected:
            break
        connected = grown
    assert connected == nodes


def rows(result):
    """A table's distinct rows, with nodes by name. A row of one cell is that cell."""
    named = (tuple(getattr(cell, "name", cell) for cell in row) for row in result.table.rows)
    return {row[0] if len(row) == 1 else row for row in named}
