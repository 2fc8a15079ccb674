"""Queries on a shop of 1,000,000 nodes with properties, beside hand-written SQL on the same store."""

import json
import random
import sqlite3
from contextlib import closing

import grpc

from jev_graph._shared.wire import read_value
from jev_graph.query import count, match, node
from jev_graph.v1 import graph_pb2, graph_pb2_grpc
from tests.benchmarks.measuring import command, medians, ratio, resident, say, timed
from tests.support.processes import serve

order, product, other = node("Order"), node("Product"), node("Order")
_FILTERED = match(order).where(order["total"] > 500, order["status"] == "shipped").returns(count())
_FILTERED_SQL = """SELECT count(*) FROM labelled l CROSS JOIN nodes n ON n.key = l.key WHERE l.label = 'Order'
                   AND n.body ->> '$[3].total' > 500 AND n.body ->> '$[3].status' = 'shipped'"""
_GROUPED = (
    match(order.to("CONTAINS", product))
    .returns(product, sold=order["total"].sum())
    .order_by("sold", descending=True)
    .limit(10)
)
_GROUPED_SQL = """SELECT e.dst, sum(n.body ->> '$[3].total') AS sold FROM labelled o CROSS JOIN nodes n ON n.key = o.key
                  CROSS JOIN edges e ON e.src = o.id AND e.type = 'CONTAINS'
                  CROSS JOIN labelled p ON p.label = 'Product' AND p.id = e.dst
                  WHERE o.label = 'Order' GROUP BY e.dst ORDER BY sold DESC LIMIT 10"""
_ANCHORED_SQL = """SELECT n.body ->> '$[3].status' AS status, count(*) FROM edges a
                   CROSS JOIN labelled o ON o.label = 'Order' AND o.id = a.src
                   CROSS JOIN edges b ON b.src = a.src AND b.type = 'CONTAINS'
                   CROSS JOIN labelled p ON p.label = 'Product' AND p.id = b.dst
                   CROSS JOIN edges c ON c.dst = b.dst AND c.type = 'CONTAINS'
                   CROSS JOIN labelled x ON x.label = 'Order' AND x.id = c.src CROSS JOIN nodes n ON n.key = x.key
                   WHERE a.dst = ? AND a.type = 'PLACED_BY' GROUP BY status ORDER BY status"""


def _anchored(customer):
    """The statuses of the orders that share a product with one of a customer's."""
    steps = order.to("PLACED_BY", node(ids=customer)), order.to("CONTAINS", product), other.to("CONTAINS", product)
    return match(*steps).returns(other["status"], count())


def _records(nodes):
    """A tenth are customers, a tenth products and the rest orders, each of one customer and two products."""
    rng, tenth = random.Random(0), nodes // 10
    for number in range(tenth):
        yield {"id": f"c{number}", "labels": ["Customer"], "name": f"Customer {number}", "age": rng.randint(18, 90)}
        yield {"id": f"p{number}", "labels": ["Product"], "name": f"Product {number}", "price": rng.randint(1, 999)}
    for number in range(8 * tenth):
        status, day = rng.choice(["open", "paid", "shipped"]), f"2024-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"
        yield {"id": f"o{number}", "labels": ["Order"], "total": rng.randint(1, 9_999), "status": status, "day": day}
        yield {"type": "PLACED_BY", "src": f"o{number}", "dst": f"c{rng.randrange(tenth)}"}
        yield from ({"type": "CONTAINS", "src": f"o{number}", "dst": f"p{n}"} for n in rng.sample(range(tenth), 2))


def load_shop(scratch, nodes):
    if not (store := scratch / f"shop-{nodes}.db").exists():
        with (scratch / "shop.jsonl").open("w") as file:
            file.writelines(json.dumps(record) + "\n" for record in _records(nodes))
        command("load", scratch / "shop.jsonl", "--graph", store, "--quiet")
    return store


def asker(channel):
    stub = graph_pb2_grpc.GraphServiceStub(channel)

    def ask(message):
        rows = stub.Evaluate(graph_pb2.EvaluateRequest(query=message)).table.rows
        return [tuple(cell.node.node_id or read_value(cell.value) for cell in row.cells) for row in rows]

    return ask, lambda _: stub.GetNodes(graph_pb2.GetNodesRequest())


def measure(metaqa, scratch):
    large, small = load_shop(scratch, 10**6), load_shop(scratch, 10**5)
    with (
        serve("graph", "--graph", large) as server,
        serve("graph", "--graph", small) as small_server,
        grpc.insecure_channel(server.address) as channel,
        grpc.insecure_channel(small_server.address) as small_channel,
        closing(sqlite3.connect(large)) as db,
    ):
        (ask, empty_call), (ask_small, _) = asker(channel), asker(small_channel)
        # Each anchor is new, so that no statement is reused.
        anchored = [_anchored(f"c{number * 31}").to_message() for number in range(300)]
        say(f"the first query, which profiles the graph: {timed(ask, anchored[0])[0]:,.0f} ms")
        ask_small(anchored[0])
        for name, times, query, sql in (
            ("a filtered count", 5, lambda _: _FILTERED.to_message(), lambda _: [_FILTERED_SQL]),
            ("a grouped top ten", 3, lambda _: _GROUPED.to_message(), lambda _: [_GROUPED_SQL]),
            ("three steps from a node", 300, anchored.__getitem__, lambda n: [_ANCHORED_SQL, [f"c{n * 31}"]]),
        ):
            assert ask(query(1)) == db.execute(*sql(1)).fetchall(), name
            ours, by_hand, call = medians(
                times, lambda n, q=query: ask(q(n)), lambda n, s=sql: db.execute(*s(n)).fetchall(), empty_call
            )
            ratio(f"{name}, less one RPC of {call:.1f} ms / the SQL", ours - call, by_hand, "ms", 3)
        times = medians(300, lambda n: ask(anchored[n]), lambda n: ask_small(anchored[n]))
        ratio("three steps in 1M nodes / in 100,000", *times, "ms", 1.5)
        ratio("peak memory of the service / 500 MiB", resident(server, "VmHWM"), 500, "MiB", 1)
