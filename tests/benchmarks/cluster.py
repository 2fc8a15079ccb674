"""Trino with a coordinator and a worker, on tpch sf1, beside the same SQL sent directly. Needs `.ci/fetch trino`."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from jev_graph import JevGraphError
from jev_graph_app import Session
from tests.benchmarks.measuring import ratio, say, timed
from tests.support import trino
from tests.support.processes import eventually

_PLACE, _ROUNDS = "tpch/sf1", 3
_GROUPED = {
    "orders by priority": "SELECT orderpriority, count(*), max(totalprice) FROM orders GROUP BY 1",
    "orders by year": "SELECT year(orderdate), count(*), max(totalprice) FROM orders GROUP BY 1",
    "orders by nation": """SELECT n.name, count(*) FROM orders o JOIN customer c ON o.custkey = c.custkey
                           JOIN nation n ON c.nationkey = n.nationkey GROUP BY 1""",
}
_LONG = "SELECT sum(extendedprice) FROM lineitem"


def _processor_seconds(server):
    """Of both nodes and this process. Linux only."""
    stats = (Path(f"/proc/{node.pid}/stat").read_text().split() for node in (server.coordinator, server.worker))
    return time.process_time() + sum(int(each[13]) + int(each[14]) for each in stats) / os.sysconf("SC_CLK_TCK")


def _beside_the_sql(server, session, sql):
    """The two take turns."""
    times = []
    for _ in range(_ROUNDS):
        (ours, table), (direct, rows) = timed(session.query, sql), timed(server.run, sql, _PLACE)
        assert sorted(table.rows) == sorted(rows), sql
        times.append((ours, direct))
    return map(median, zip(*times, strict=True))


def _with_the_worker_killed(server, session):
    def is_reading():
        return any("sum(" in q["query"] and q["state"] == "RUNNING" for q in server.queries())

    with ThreadPoolExecutor(1) as thread:
        asked = thread.submit(session.query, _LONG)
        eventually(is_reading)
        server.worker.kill()
        try:
            table = asked.result()
        except JevGraphError as error:
            return f"{error.reason}: {error.message}"
    raise AssertionError(f"with no worker, the sum was {table.rows}")


def measure(metaqa, scratch):
    with trino.running(scratch, with_worker=True) as server, ExitStack() as stack:
        before = _processor_seconds(server)
        opening, session = timed(lambda: stack.enter_context(Session(server.url(_PLACE))))
        asking, result = timed(session.explore, "How many orders are there?", timeout_seconds=300)
        assert result.table.rows == [[1_500_000]]
        say(f"the first answer: {opening / 1000:.1f} s to open and {asking / 1000:.1f} s to ask; the target is 30 s")
        say(f"  it took {_processor_seconds(server) - before:.0f} s of processor time, the cluster's included")
        for name, sql in _GROUPED.items():
            ratio(f"{name} / the SQL", *_beside_the_sql(server, session, sql), "ms", 1.5)
        say(f"with the worker killed: {_with_the_worker_killed(server, session)}")
