from hypothesis import given, settings
from hypothesis import strategies as st

from graph_service.query.neighbors import fair_shares
from jev_graph import Edge, Node, Step
from jev_graph._shared.wire import read_node, read_step, step_message
from jev_graph.v1 import graph_pb2 as pb
from tests.support.graph_server import pages, reason, serving
from tests.support.graphs import edges, store

OUT, IN = step_message(Step("r", "out")), step_message(Step("r", "in"))


async def test_values_keep_their_types():
    values = {
        "big": 2**63 - 1,
        "one": 1,
        "real": 1.0,
        "yes": True,
        "none": None,
        "text": "007",
        "empty": [],
        "map": {"a": [{}]},
    }
    async with serving(g=store(Node("n", properties=values))) as stub:
        (node,) = (await stub.GetNodes(pb.GetNodesRequest(ids=["absent", "n", "n"]))).nodes
    assert repr(read_node(node).properties) == repr(dict(sorted(values.items())))


async def test_a_summary_counts_both_directions_and_samples_neighbours():
    async with serving(g=store(*edges("a|r|b", "a|r|c", "d|r|c", "b|r|a", "a|s|a"))) as stub:
        reply = await stub.SummarizeRelations(pb.SummarizeRelationsRequest(sets=[{"ids": ["x"]}, {"ids": ["a", "d"]}]))
    assert [
        (g.set_index, str(read_step(g.step)), g.edge_count, g.node_count, [n.id for n in g.samples])
        for g in reply.groups
    ] == [
        (1, "-r->", 3, 2, ["b", "c"]),
        (1, "<-r-", 1, 1, ["b"]),
        (1, "-s->", 1, 1, ["a"]),
        (1, "<-s-", 1, 1, ["a"]),
    ]


@given(st.lists(st.integers(0, 20), max_size=8), st.integers(0, 60))
def test_fair_shares_use_the_whole_limit_evenly(counts, limit):
    taken = [min(count, share) for count, share in zip(counts, fair_shares(counts, limit), strict=True)]
    assert sum(taken) == min(limit, sum(counts))
    assert all(got == count or got >= max(taken) - 1 for got, count in zip(taken, counts, strict=True))


NAMES = st.sampled_from("abcdef")
QUERIES = st.builds(
    pb.NeighborQuery,
    node_ids=st.lists(NAMES, max_size=4),
    step=st.sampled_from([OUT, IN]),
    limit=st.none() | st.integers(0, 9),
    among_ids=st.lists(NAMES, max_size=2),
)


@settings(max_examples=80)
@given(st.lists(st.tuples(NAMES, NAMES), max_size=40), st.lists(QUERIES, max_size=3), st.integers(1, 5))
async def test_pages_of_any_size_hold_the_same_neighbours(pairs, queries, size):
    records = [Edge(f"e{number:02}", "r", src, dst) for number, (src, dst) in enumerate(pairs)]
    async with serving(g=store(*records)) as stub:
        (whole,) = await pages(stub.GetNeighbors, pb.GetNeighborsRequest(queries=queries))
        parts = await pages(stub.GetNeighbors, pb.GetNeighborsRequest(queries=queries, page_size=size))
    assert all(sum(len(result.edges) for result in page.results) <= size for page in parts)
    for index, query in enumerate(queries):
        direction = read_step(query.step).direction
        ends = {edge.id: edge.ends(direction) for edge in records}
        matching = [
            i for i, (near, far) in ends.items() if near in query.node_ids and far in (query.among_ids or [far])
        ]
        matching.sort(key=lambda i: (list(query.node_ids).index(ends[i][0]), ends[i][1], i))
        limit = query.limit if query.HasField("limit") else len(matching)
        found = []
        for replies in ([whole], parts):
            results = [result for page in replies for result in page.results if result.query_index == index]
            found.append([edge.id for result in results for edge in result.edges])
            assert any(result.truncated for result in results) == (len(matching) > limit)
        assert found[0] == found[1] == [i for i in matching if i in found[0]]
        assert len(found[0]) == min(limit, len(matching))


async def test_large_replies_are_paged_and_a_token_fits_only_its_request():
    nodes = [Node(f"n{n}", properties={"blob": "x" * 900_000}) for n in range(6)]
    async with serving(g=store(*nodes, *edges(*(f"hub|r|{node.id}" for node in nodes)))) as stub:
        fetched = await pages(stub.GetNodes, pb.GetNodesRequest(ids=[node.id for node in nodes]))
        reached = await pages(stub.GetNeighbors, pb.GetNeighborsRequest(queries=[{"node_ids": ["hub"], "step": OUT}]))
        for replies in (fetched, reached):
            assert [node.id for page in replies for node in page.nodes] == [node.id for node in nodes]
        for token in (fetched[0].next_page_token, "forged", "é", "AAAAAAAAAAAAAAAAWy0xXQ=="):
            assert await reason(stub.GetNodes(pb.GetNodesRequest(ids=["n0"], page_token=token))) == "BAD_PAGE_TOKEN"


async def test_several_graphs_need_a_name_and_each_has_its_schema():
    people = store(Node("ann", ("Person",), properties={"age": 3}), Edge("", "r", "ann", "tea", {"cups": 2}))
    async with serving(two=people, one=store(*edges("a|s|b"))) as stub:
        assert [(g.name, g.writable) for g in (await stub.ListGraphs(pb.ListGraphsRequest())).graphs] == [
            ("one", False),
            ("two", False),
        ]
        assert await reason(stub.GetSchema(pb.GetSchemaRequest())) == "GRAPH_REQUIRED"
        assert await reason(stub.GetNeighbors(pb.GetNeighborsRequest(graph="one", queries=[{}]))) == "INVALID_REQUEST"
        schema = await stub.GetSchema(pb.GetSchemaRequest(graph="two"))
    (relation,) = schema.relations
    assert (relation.edge_count, relation.gloss, relation.property_keys) == (1, "relates to", ["cups"])
    assert (relation.src.labels, relation.src.property_keys, relation.dst.examples) == (["Person"], ["age"], ["tea"])
    assert schema.revision


async def test_a_survey_sent_ahead_is_what_the_next_call_would_give():
    async with serving(g=store(*edges("Anvil|r|b", "Anvil|r|c", "b|s|d", "c|s|d", "e|r|c"))) as stub:
        found = await stub.LookupSeeds(pb.LookupSeedsRequest(text="Anvil", survey_seeds=1))
        query = {"node_ids": ["Anvil"], "step": OUT}
        reached = await stub.GetNeighbors(pb.GetNeighborsRequest(queries=[query], survey=True))
        assert [node.id for node in found.nodes] == ["Anvil"]
        for reply, ids, count in ((found, ["Anvil"], 1), (reached, ["b", "c"], 2)):
            asked = await stub.SummarizeRelations(pb.SummarizeRelationsRequest(sets=[{"ids": ids}], samples=0))
            assert (reply.survey.groups, len(asked.groups)) == (asked.groups, count)
        assert not (await stub.GetNeighbors(pb.GetNeighborsRequest(queries=[query]))).HasField("survey")
