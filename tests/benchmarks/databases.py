"""A PostgreSQL table of 5,000,000 rows, read where it is."""

import subprocess
import time

from jev_graph.query import count, match, node
from tests.benchmarks.measuring import medians, ratio, resident, say, services, timed
from tests.support.processes import program
from tests.support.sql_servers import Postgres, running

_TABLES = """
CREATE TABLE customers AS SELECT n AS id, 'Firm' || n AS name, 'Town' || n % 500 AS town
    FROM generate_series(1, 100000) n;
CREATE TABLE orders AS SELECT n AS id, 'Order' || n AS title, 1 + n * 7 % 100000 AS customer_id,
    (ARRAY['open', 'paid', 'shipped', 'returned'])[1 + n % 4] AS status, CAST(n % 9973 AS numeric(8, 2)) AS total,
    DATE '2020-01-01' + n % 1500 AS day FROM generate_series(1, 5000000) n;
ALTER TABLE customers ADD PRIMARY KEY (id);
ALTER TABLE orders ADD PRIMARY KEY (id), ADD FOREIGN KEY (customer_id) REFERENCES customers"""
order, customer = node("orders"), node("customers")
_GROUPED = {
    "SELECT status, count(*) FROM orders GROUP BY 1": match(order).returns(order["status"], count()),
    "SELECT town, count(*) FROM orders JOIN customers c ON c.id = customer_id GROUP BY 1": match(
        order.to("customer", customer)
    ).returns(customer["town"], count()),
    "SELECT extract(year FROM day), count(*) FROM orders GROUP BY 1": match(order).returns(
        order["day"].year(), count()
    ),
}


def measure(metaqa, scratch):
    with running(Postgres) as server:
        sample = server.sample()
        sample.run(_TABLES, "VACUUM ANALYZE")
        began = time.perf_counter()
        with services(sample.source) as (graph, explorer, client):
            assert client.explore("What is the town of the customer of Order4999999?").answers[0].text == "Town494"
            ratio("the first answer, from the start of both services / 30 s", time.perf_counter() - began, 30, "s", 1)
            say(f"the first query, which profiles the tables: {timed(client.query, match(order).yes_no())[0]:,.0f} ms")
            for sql, query in _GROUPED.items():
                psql = program("psql"), "-XAtc", sql, sample.source
                by_hand = subprocess.run(psql, check=True, capture_output=True, text=True).stdout.split()
                assert sorted(f"{key}|{number}" for key, number in client.query(query).rows) == sorted(by_hand)
                times = medians(
                    7, lambda _, q=query: client.query(q), lambda _, c=psql: subprocess.run(c, capture_output=True)
                )
                ratio(f"ours / psql's {sql}", *times, "ms", 1.5)
            sample.run("UPDATE orders SET status = 'lost' WHERE id = 4999999")
            assert client.explore("What is the status of Order4999999?").answers[0].text == "lost"
            peak = resident(graph, "VmHWM") + resident(explorer, "VmHWM")
            ratio("peak memory of both services / 500 MiB", peak, 500, "MiB", 1)
