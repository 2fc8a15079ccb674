import json

import pytest
from google.protobuf.json_format import ParseDict

from graph_service.access.filtered import filtered
from graph_service.query.engine import Evaluation
from graph_service.stores import all_nodes
from graph_service.stores.filtering import Filter, NodeFilter, Scope
from jev_graph import Edge, JevGraphError, Step
from jev_graph.v1.query_pb2 import Query
from tests.support.analyst_queries import AnalystQueries
from tests.support.graphs import store
from tests.support.random_queries import CLOCK, comparable, random_graph


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 8))])
async def test_a_scope_gives_the_table_of_a_graph_that_holds_nothing_else(seed):
    scopes = Scope(("A",), (Step("r", "in"),), "n0"), Scope(("B", "C"))
    whole = store(*(records := random_graph(seed)))
    scoped = await Evaluation.of(whole, wanted := Filter(NodeFilter(scopes=scopes)), clock=CLOCK)
    nodes = {node.id: node async for node in all_nodes(filtered(whole, wanted.nodes))}
    part = store(
        *nodes.values(), *(each for each in records if isinstance(each, Edge) and {each.src, each.dst} <= nodes.keys())
    )
    alone, found = Evaluation(part, scoped.profile, clock=CLOCK), 0
    maker = AnalystQueries(seed, scoped.profile, [node.id async for node in all_nodes(whole)])
    for query in (maker.query() for _ in range(30)):
        try:
            expected = await alone.table(message := ParseDict(query, Query()), 10_000)
        except JevGraphError:
            continue
        table = await scoped.table(message, 10_000, proofs=2, explain=True)
        assert (comparable(table), table.statement) == (comparable(expected), None), json.dumps(query)
        assert {node.id for proof in table.proofs for node in proof.nodes} <= nodes.keys(), json.dumps(query)
        found += bool(table.rows)
    await whole.close()
    await part.close()
    assert found >= 5
