"""A tenant's sums over 1,000,000 rows, beside the same SQL with its WHERE clause written by hand."""

from jev_graph_app import Session
from tests.benchmarks.measuring import medians, ratio, say, timed
from tests.support.sql_servers import Postgres, running, sqlite_sample

_NUMBERS = "WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {}) SELECT"
_TABLES = (
    "CREATE TABLE firms (id INTEGER PRIMARY KEY, name TEXT)",
    "CREATE TABLE orders (id INTEGER PRIMARY KEY, firm_id INTEGER NOT NULL, total INTEGER)",
    "CREATE TABLE lines (id INTEGER PRIMARY KEY, order_id INTEGER NOT NULL, quantity INTEGER)",
    f"INSERT INTO firms {_NUMBERS.format(20)} n, 'Firm' || n FROM numbers",
    f"INSERT INTO orders {_NUMBERS.format(1_000_000)} n, 1 + n % 20, n % 9973 FROM numbers",
    f"INSERT INTO lines {_NUMBERS.format(1_000_000)} n, 1 + n * 7 % 999983, n % 13 FROM numbers",
    "CREATE INDEX by_firm ON orders (firm_id)",
    "CREATE INDEX by_order ON lines (order_id)",
    "ANALYZE",
)
_KEYS = {"orders": {"foreign_keys": {"firm_id": "firms"}}, "lines": {"foreign_keys": {"order_id": "orders"}}}
_JOINED = "FROM lines l JOIN orders o ON o.id = l.order_id"
_SUMS = {
    "SELECT sum(total) FROM orders": "SELECT sum(total) FROM orders WHERE firm_id = 7",
    "SELECT sum(quantity) FROM lines": f"SELECT sum(quantity) {_JOINED} WHERE firm_id = 7",
    f"SELECT sum(quantity * total) {_JOINED}": f"SELECT sum(quantity * total) {_JOINED} WHERE firm_id = 7",
}


def _measure(sample):
    sample.run(*_TABLES)
    store = {"source": sample.source, "tables": {"mapping": _KEYS}, "tenancy": {"label": "firms"}}
    with Session(decider="rules", config={"store": store}) as session:
        first, _ = timed(session.schema, tenant="7")
        say(f"{sample.kind}: the tenant's first call, which profiles its rows: {first:,.0f} ms")
        for sql, by_hand in _SUMS.items():
            assert session.query(sql, tenant="7").rows[0][0] == sample.run(by_hand)[0][0]
            times = medians(7, lambda _, q=sql: session.query(q, tenant="7"), lambda _, q=by_hand: sample.run(q))
            ratio(f"{sample.kind}: ours / by hand, {sql}", *times, "ms", 2)


def measure(metaqa, scratch):
    _measure(sqlite_sample(scratch / "orders.sqlite"))
    with running(Postgres) as server:
        _measure(server.sample())
