import asyncio
import threading
from itertools import pairwise

import grpc
import pytest

from graph_service import Batch
from graph_service.api import evaluating
from graph_service.query.profile import sampling
from graph_service.query.reference.tables import Evaluator
from jev_graph import Edge, Node
from jev_graph._shared.wire import read_value
from jev_graph.query import count, match, node
from jev_graph.v1 import graph_pb2 as pb
from jev_graph.v1 import query_pb2
from tests.support.graph_server import pages, reason, serving
from tests.support.graphs import store
from tests.support.random_queries import Unpushed

item, other = node("Item"), node("Item")
OWN = {
    "scopes": [
        {"labels": ["Order"], "steps": [{"type": "by", "direction": 1}], "node_id": "ann"},
        {"labels": ["User"], "node_id": "ann"},
    ]
}


def items(number, **properties):
    return [Node(f"i{n:05}", ("Item",), properties={"n": n, **properties}) for n in range(number)]


def shop():
    return store(
        Node("ann", ("User",), "Ann", properties={"town": "St. Ives", "state": "IN"}),
        Node("bob", ("User",), "Bob", properties={"town": "Secretville"}),
        Node("o1", ("Order",), properties={"total": "$1,200", "day": "6/08/2017", "status": "Shipped"}),
        Node("o2", ("Order",), properties={"total": "$30", "day": "7/01/2017"}),
        Node("o3", ("Order",), properties={"total": "$99,999", "secret_note": "x"}),
        Node("s", ("SecretLabel",)),
        *(Edge("", "by", order, user, {"channel": "web shop"}) for order, user in (("o1", "ann"), ("o2", "ann"))),
        Edge("", "by", "o3", "bob"),
        Edge("", "secret_link", "bob", "s"),
    )


def asking(query, **fields):
    return pb.EvaluateRequest(query=query.to_message(), **fields)


def values(*responses):
    return [[read_value(cell.value) for cell in row.cells] for each in responses for row in each.table.rows]


async def test_pages_are_small_and_any_replica_serves_the_next():
    listing = match(item).returns(item["n"], item["text"]).order_by(item["n"])
    async with (
        serving(g=store(*items(300, text="x" * 10_000))) as one,
        serving(g=store(*items(300, text="x" * 10_000))) as two,
    ):
        found = await pages(one.Evaluate, asking(listing, max_rows=250))
        assert [row[0] for row in values(*found)] == list(range(250))
        assert (len(found), found[-1].table.complete) == (3, False)
        second = await two.Evaluate(asking(listing, max_rows=250, page_token=found[0].next_page_token))
        assert second.table == found[1].table
        assert await reason(two.Evaluate(asking(listing, page_token=found[0].next_page_token))) == "BAD_PAGE_TOKEN"


async def test_a_table_that_changes_between_pages_is_not_pieced_together(monkeypatch):
    monkeypatch.setattr(evaluating, "_KEPT_SECONDS", 0)
    request, opened = asking(match(item).returns(item["n"]), page_size=2), store(*items(5))
    async with serving(g=opened) as stub:
        request.page_token = (await stub.Evaluate(request)).next_page_token
        await opened.write(Batch(delete_nodes=["i00000"]))
        assert await reason(stub.Evaluate(request)) == "TABLE_CHANGED"


async def test_a_query_past_a_limit_is_refused():
    deep = item["n"]
    for _ in range(21):
        deep += 1
    async with serving({"max_query_work": 5_000}, g=store(*items(200))) as stub:
        for request in (
            asking(match(item).returns(deep)),
            asking(match(*(node(ids="i00000") for _ in range(33))).yes_no()),
            asking(match(item).where(item["n"].among(range(10_001))).yes_no()),
            asking(match(item, other).returns(count())),
            asking(match(item).yes_no(), max_rows=100_001),
        ):
            assert await reason(stub.Evaluate(request)) == "LIMIT_EXCEEDED"
        assert values(
            await stub.Evaluate(asking(match(item, other).where(item["n"] == other["n"]).returns(count())))
        ) == [[200]]
        assert await reason(stub.Evaluate(pb.EvaluateRequest(query=query_pb2.Query()))) == "INVALID_QUERY"


def endless():
    """A clique, in which five steps have billions of matches."""
    stops = [node() for _ in range(6)]
    query = match(*(near.to("r", far) for near, far in pairwise(stops))).returns(count())
    return store(*(Edge("", "r", f"n{a}", f"n{b}") for a in range(60) for b in range(60))), asking(query)


def unpushed(opened):
    plain = Unpushed(opened)
    plain.close = opened.close
    return plain


@pytest.mark.parametrize(
    ("limits", "wrap"), [({"max_query_seconds": 0.2}, None), ({"max_query_work": 50_000}, unpushed)]
)
async def test_too_much_work_is_an_error_and_never_a_partial_count(limits, wrap):
    opened, request = endless()
    async with serving(limits, g=wrap(opened) if wrap else opened) as stub:
        assert await reason(stub.Evaluate(request)) == "LIMIT_EXCEEDED"
        # The store has one connection, which a query that went on would still hold.
        assert len((await stub.GetNodes(pb.GetNodesRequest(ids=["n1"]))).nodes) == 1


async def test_the_reference_works_off_the_event_loop_and_stops_when_cancelled(monkeypatch):
    threads, working, ended, rows = [], threading.Event(), threading.Event(), Evaluator.rows

    def watched(*arguments):
        threads.append(threading.current_thread())
        working.set()
        try:
            return rows(*arguments)
        finally:
            ended.set()

    monkeypatch.setattr(Evaluator, "rows", watched)
    opened, request = endless()
    async with serving({"max_query_work": 2 * 10**9, "max_query_seconds": 600}, g=unpushed(opened)) as stub:
        call = stub.Evaluate(request)
        assert await asyncio.to_thread(working.wait, 30)
        assert len((await stub.GetNodes(pb.GetNodesRequest(ids=["n1"]))).nodes) == 1
        assert not ended.is_set()
        call.cancel()
        assert await asyncio.to_thread(ended.wait, 30)
    assert threads != [threading.current_thread()]


async def test_the_schema_gives_types_ranges_and_joins():
    async with serving(g=shop()) as stub:
        schema = await stub.GetSchema(pb.GetSchemaRequest())
        brief = await stub.GetSchema(pb.GetSchemaRequest(brief=True))
    day, _, _, total = schema.labels[0].properties
    assert (total.type, total.in_text, total.present) == (pb.PROPERTY_TYPE_NUMBER, True, 1)
    assert (read_value(total.least), read_value(total.greatest), len(total.examples)) == ("$30", "$99,999", 3)
    assert (day.type, day.ambiguous_dates, day.present) == (pb.PROPERTY_TYPE_DATE, True, 2 / 3)
    by = schema.relations[0]
    assert (list(by.joins), by.many_out, by.many_in) == ([pb.Join(src_label="Order", dst_label="User")], False, True)
    assert ([each.key for each in by.properties], by.sampled) == (["channel"], False)
    assert [(label.node_count, len(label.properties)) for label in brief.labels] == [(3, 0), (1, 0), (2, 0)]


async def test_a_text_finds_the_values_that_it_mentions():
    text = "Which web shops in st ives shipped to IN?"
    async with serving(g=shop()) as stub:
        found = (await stub.LookupSeeds(pb.LookupSeedsRequest(text=text, values=True))).values
    assert [(v.label or v.relation, v.key, v.value, text[v.start : v.end]) for v in found] == [
        ("by", "channel", "web shop", "web shops"),
        ("Order", "status", "Shipped", "shipped"),
        ("User", "town", "St. Ives", "st ives"),
        ("User", "state", "IN", "IN"),
    ]


async def test_the_schema_values_and_errors_under_a_scope_show_nothing_outside_it():
    order = node("Order")
    async with serving(g=shop()) as stub:
        schema = await stub.GetSchema(pb.GetSchemaRequest(filter=OWN))
        found = await stub.LookupSeeds(pb.LookupSeedsRequest(text="Secretville, Shipped", values=True, filter=OWN))
        total = await stub.Evaluate(asking(match(order).returns(order["total"].sum()), filter=OWN, proofs=1))
        with pytest.raises(grpc.RpcError) as raised:
            await stub.Evaluate(asking(match(order).returns(order["note"]), filter=OWN))
    assert ([label.node_count for label in schema.labels], schema.relations[0].edge_count) == ([2, 1], 2)
    assert (values(total), [each.value for each in found.values]) == ([[1230]], ["Shipped"])
    shown = f"{schema}{found.values}{total}{raised.value.details()}".lower()
    assert not any(secret in shown for secret in ("secret", "bob", "99,999"))


async def test_a_large_graph_is_sampled_once_a_revision_and_its_rare_property_and_value_are_found(monkeypatch):
    monkeypatch.setattr(sampling, "_NODES", 100)
    opened, samples = store(*items(3_000), Node("i01234", properties={"grade": "Rare Gem"})), []
    sample_nodes = opened.sample_nodes
    monkeypatch.setattr(opened, "sample_nodes", lambda *given: samples.append(given) or sample_nodes(*given))
    graded = asking(match(item).where(item["grade"] == "Rare Gem").returns(item["n"]))
    async with serving(g=opened) as stub:
        (label,) = (await stub.GetSchema(pb.GetSchemaRequest())).labels
        assert (label.sampled, label.node_count, [each.key for each in label.properties]) == (True, 3_000, ["n"])
        assert read_value(label.properties[0].greatest) > 2_900
        (found,) = (await stub.LookupSeeds(pb.LookupSeedsRequest(text="a rare gem", values=True))).values
        assert (found.key, values(await stub.Evaluate(graded)), len(samples)) == ("grade", [[1234]], 1)
        assert await reason(stub.Evaluate(asking(match(item).returns(item["grad"])))) == "UNKNOWN_PROPERTY"
        await opened.write(Batch([Node("new", ("Fresh",))]))
        assert values(await stub.Evaluate(asking(match(node("Fresh")).returns(count())))) == [[1]]
