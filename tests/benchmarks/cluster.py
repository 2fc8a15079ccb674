"""Trino with a coordinator and a worker, on tpch sf1, beside the same SQL sent directly. Needs `.ci/fetch trino`."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from jev_graph import JevGraphError
from jev_graph_app import Session
from tests.benchmarks.measuring import medians, ratio, say, timed
from tests.support import trino
from tests.support.processes import eventually

_PLACE = "tpch/sf1"
_GROUPED = {
    "orders by priority": "SELECT orderpriority, count(*), max(totalprice) FROM orders GROUP BY 1",
    "orders by year": "SELECT year(orderdate), count(*), max(totalprice) FROM orders GROUP BY 1",
    "orders by nation": """SELECT n.name, count(*) FROM orders o JOIN customer c ON o.custkey = c.custkey
                           JOIN nation n ON c.nationkey = n.nationkey GROUP BY 1""",
}
_LONG = "SELECT sum(extendedprice) FROM lineitem"


def _with_the_worker_killed(server, session):
    def is_reading():
        return any("extendedprice" in q["query"] and q["state"] == "RUNNING" for q in server.queries())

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
        opening, session = timed(lambda: stack.enter_context(Session(server.url(_PLACE))))
        asking, result = timed(session.explore, "How many orders are there?")
        assert result.table.rows == [[1_500_000]]
        say(f"the first answer: {opening / 1000:.1f} s to open and {asking / 1000:.1f} s to ask; the target is 30 s")
        for name, sql in _GROUPED.items():
            assert sorted(session.query(sql).rows) == sorted(server.run(sql, _PLACE)), name
            times = medians(3, lambda _, each=sql: session.query(each), lambda _, each=sql: server.run(each, _PLACE))
            ratio(f"{name} / the SQL", *times, "ms", 1.5)
        say(f"with the worker killed: {_with_the_worker_killed(server, session)}")
