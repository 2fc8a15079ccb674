"""Periods, windows and paths on 1,000,000 nodes, beside hand-written SQL and beside a graph a tenth of the size."""

import json
import random
import sqlite3
from contextlib import closing

import grpc

from jev_graph.query import match, node, shortest_paths, window
from tests.benchmarks.measuring import command, medians, ratio
from tests.benchmarks.queries import asker, load_shop
from tests.support.processes import serve

order = node("Order")
_ORDERS = "FROM labelled l CROSS JOIN nodes n ON n.key = l.key WHERE l.label = 'Order'"
_PLACE = window("rank", partition_by=order["status"], order_by=order["total"], descending=True)
_PAIRS = {
    "a monthly sum": (
        match(order).returns(order["day"].period("month"), order["total"].sum()),
        f"SELECT strftime('%Y-%m', n.body ->> '$[3].day'), sum(n.body ->> '$[3].total') {_ORDERS} GROUP BY 1",
    ),
    "a top three for each group": (
        match(order).returns(order["status"], order, order["total"]).qualify(_PLACE <= 3),
        f"""SELECT status, id, total FROM (
                SELECT *, rank() OVER (PARTITION BY status ORDER BY total DESC) AS place
                FROM (SELECT l.id, n.body ->> '$[3].status' AS status, n.body ->> '$[3].total' AS total {_ORDERS})
            ) WHERE place <= 3""",
    ),
}
_EDGES_EACH, _STEPS, _PATHS = 4, 4, 200


def _random_graph(scratch, nodes):
    """With queries for the ends of random walks."""
    rng = random.Random(0)
    leaving = [[rng.randrange(nodes) for _ in range(_EDGES_EACH)] for _ in range(nodes)]
    with (scratch / "random.jsonl").open("w") as file:
        edges = ({"type": "KNOWS", "src": f"n{a}", "dst": f"n{b}"} for a, ends in enumerate(leaving) for b in ends)
        file.writelines(json.dumps(edge) + "\n" for edge in edges)
    command("load", scratch / "random.jsonl", "--graph", store := scratch / f"random-{nodes}.db", "--quiet")
    queries = []
    for start in rng.sample(range(nodes), 2 * _PATHS):
        end = start
        for _ in range(_STEPS):
            end = rng.choice(leaving[end])
        queries.append([shortest_paths(f"n{start}", f"n{end}", length=each).to_message() for each in (True, False)])
    return store, queries


def _tables(scratch):
    with (
        serve("graph", "--graph", store := load_shop(scratch, 10**6)) as server,
        grpc.insecure_channel(server.address) as channel,
        closing(sqlite3.connect(store)) as db,
    ):
        ask, _ = asker(channel)
        for name, (query, sql) in _PAIRS.items():
            message = query.to_message()
            assert sorted(ask(message)) == sorted(db.execute(sql)), name
            times = medians(5, lambda _, each=message: ask(each), lambda _, each=sql: db.execute(each).fetchall())
            ratio(f"{name} / the SQL", *times, "ms", 1.5)


def _paths(scratch):
    (large, in_large), (small, in_small) = _random_graph(scratch, 10**6), _random_graph(scratch, 10**5)
    with (
        serve("graph", "--graph", large) as one,
        serve("graph", "--graph", small) as other,
        grpc.insecure_channel(one.address) as channel,
        grpc.insecure_channel(other.address) as small_channel,
    ):

        def finder(ask, queries):
            apart = [edges for length, edges in queries if ask(length) == [(_STEPS,)]]
            return lambda number: ask(apart[number])

        times = medians(_PATHS, finder(asker(channel)[0], in_large), finder(asker(small_channel)[0], in_small))
        ratio("a shortest path of four steps in 1M nodes / in 100,000", *times, "ms", 2)


def measure(metaqa, scratch):
    _tables(scratch)
    _paths(scratch)
