"""A metric, grouped and filtered along random paths, equals SQL that first works it out at its own grain."""

import json
import random
import sqlite3
from contextlib import closing

import pytest

from jev_graph import InvalidArgumentError
from tests.support.definitions import TRADE, dataset, defined, part, relationship, rows_in, trade_database, write_model

_PROFIT = "lines LEFT JOIN products ON products.id = lines.product_id"
_ORDER_OF_LINE = "SELECT order_id FROM lines WHERE id IN {rows}"
# Each one's table, its definition, and its value in SQL for the rows of that table with the ids in {rows}.
METRICS = {
    "revenue": ("lines", "SUM(lines.qty * lines.price)", "SELECT sum(qty * price) FROM lines WHERE id IN {rows}"),
    "profit": (
        "lines",
        "SUM(lines.qty * (lines.price - products.cost))",
        f"SELECT sum(qty * (price - cost)) FROM {_PROFIT} WHERE lines.id IN {{rows}}",
    ),
    "freight": ("orders", "SUM(orders.freight)", "SELECT sum(freight) FROM orders WHERE id IN {rows}"),
    "mean_credit": ("customers", "AVG(customers.credit)", "SELECT avg(credit) FROM customers WHERE id IN {rows}"),
    "open_share": (
        "orders",
        "100 * SUM(CASE WHEN orders.status = 'O' THEN 1 ELSE 0 END) / COUNT(*)",
        "SELECT 100.0 * sum(status = 'O') / count(*) FROM orders WHERE id IN {rows}",
    ),
    "freight_per_unit": (
        "lines",
        "SUM(orders.freight) / SUM(lines.qty)",
        f"SELECT 1.0 * (SELECT sum(freight) FROM orders WHERE id IN ({_ORDER_OF_LINE})) / sum(qty)"
        " FROM lines WHERE id IN {rows}",
    ),
    "credit_used": (
        "lines",
        "revenue / SUM(customers.credit)",
        "SELECT 1.0 * sum(qty * price) / (SELECT sum(credit) FROM customers WHERE id IN"
        f" (SELECT customer_id FROM orders WHERE id IN ({_ORDER_OF_LINE}))) FROM lines WHERE id IN {{rows}}",
    ),
}
KEYS = [(child, column, parent) for child, (_, parents, _) in TRADE.items() for column, parent in parents.items()]


class Case:
    """One match, as a Query's parts and as SQL's FROM. Its paths go along keys either way, so they repeat rows."""

    def __init__(self, table, chance):
        self.chance, self.nodes, self.steps, self.joins = chance, [{"name": "t0", "labels": [table]}], [], f"{table} t0"

    def column(self):
        """At the end of a new path."""
        at, table = "t0", self.nodes[0]["labels"][0]
        for _ in range(self.chance.randint(0, 3)):
            child, column, parent = self.chance.choice([key for key in KEYS if table in (key[0], key[2])])
            end, back = f"t{len(self.nodes)}", table == parent
            table = child if back else parent
            self.nodes.append({"name": end, "labels": [table]})
            self.steps.append({"start": at, "end": end, "types": [column.removesuffix("_id")], "backward": back})
            self.joins += f" JOIN {table} {end} ON " + (
                f"{end}.{column} = {at}.id" if back else f"{at}.{column} = {end}.id"
            )
            at = end
        key, values = next(iter(TRADE[table][2].items()))
        return {"property": {"of": at, "key": key}}, f"{at}.{key}", self.chance.choice([*filter(None, values)])


def as_graph(database, path):
    nodes, edges = [], []
    for table, (_, parents, values) in TRADE.items():
        for number, *row in rows_in(database, f"SELECT id, {', '.join([*parents, *values])} FROM {table}"):
            cells = {key: cell for key, cell in zip([*parents, *values], row, strict=True) if cell is not None}
            own = {key: cells[key] for key in values if key in cells}
            nodes.append({"id": f"{table}:{number}", "labels": [table], "properties": own})
            edges += [
                {"src": f"{table}:{number}", "type": column.removesuffix("_id"), "dst": f"{parent}:{cells[column]}"}
                for column, parent in parents.items()
                if column in cells
            ]
    path.write_text(json.dumps({"nodes": nodes, "edges": edges}))
    return path


@pytest.mark.parametrize("kind", ["database", "graph"])
@pytest.mark.parametrize(("seed", "cases"), [(1, 28), pytest.param(2, 280, marks=pytest.mark.slow)])
async def test_a_metric_equals_sql_at_its_own_grain(tmp_path, kind, seed, cases):
    database, chance = trade_database(tmp_path / "trade.sqlite", seed), random.Random(seed)
    model = write_model(
        tmp_path / "m.yaml",
        *map(dataset, TRADE),
        relationships=[relationship(*key) for key in KEYS],
        metrics=[part(name, sql) for name, (_, sql, _) in METRICS.items()],
    )
    source, multiplied = database if kind == "database" else as_graph(database, tmp_path / "trade.json"), 0
    async with defined(source, model) as graph:
        for name in [*METRICS] * (cases // len(METRICS)):
            table, _, gold = METRICS[name]
            case = Case(table, chance)
            (key, key_sql, _), (tested, tested_sql, wanted) = case.column(), case.column()
            test = {"equal": {"left": tested, "right": {"text" if isinstance(wanted, str) else "number": wanted}}}
            metric, query = {"name": name, "of": "t0"}, {"match": {"nodes": case.nodes, "steps": case.steps}}
            narrows_all = chance.random() < 0.5
            (query if narrows_all else metric)["where"] = test
            query["columns"] = [{"value": key}, {"value": {"metric": metric}}]
            passing = f"{case.joins} WHERE {tested_sql} = {wanted!r}"
            expected = {}
            for (group,) in rows_in(
                database, f"SELECT DISTINCT {key_sql} FROM {passing if narrows_all else case.joins}"
            ):
                ids = f"SELECT t0.id FROM {passing} AND {key_sql} IS {'NULL' if group is None else repr(group)}"
                expected[group] = rows_in(database, gold.format(rows=f"({ids})"))[0][0]
                multiplied += len(found := rows_in(database, ids)) > len(set(map(tuple, found)))
            assert dict(await graph.rows(query)) == pytest.approx(expected), json.dumps(query)
    assert multiplied > cases / 4


async def test_a_row_that_no_finer_row_refers_to_counts_in_its_own_aggregate(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "few.sqlite")) as db:
        db.executescript("""
            CREATE TABLE customers (id INTEGER PRIMARY KEY, segment TEXT, credit INT);
            CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INT REFERENCES customers, freight INT);
            CREATE TABLE lines (id INTEGER PRIMARY KEY, order_id INT REFERENCES orders, qty INT);
            INSERT INTO customers VALUES (1, 'cafe', 100), (2, 'cafe', 200), (3, 'shop', 400);
            INSERT INTO orders VALUES (1, 1, 10), (2, 1, 30), (3, 3, 60);
            INSERT INTO lines VALUES (1, 1, 1), (2, 1, 3), (3, 3, 1), (4, NULL, 5);
        """)
    metrics = [
        part("unit", "SUM(orders.freight) / SUM(lines.qty)"),
        part("room", "SUM(customers.credit) - SUM(lines.qty)"),
        part("cafe", "SUM(orders.freight) FILTER (WHERE customers.segment = 'cafe') - SUM(lines.qty)"),
    ]
    joined = "lines l JOIN orders o ON o.id = l.order_id JOIN customers c ON c.id = o.customer_id"
    kept = "customers c LEFT JOIN orders o ON c.id = o.customer_id LEFT JOIN lines l ON o.id = l.order_id"
    async with defined(path, write_model(tmp_path / "m.yaml", dataset("lines"), metrics=metrics)) as graph:
        for sql, rows in {
            "MEASURE(unit), MEASURE(room), MEASURE(cafe), count(*) FROM lines": [[10, 690, 30, 4]],
            f"segment, MEASURE(unit), MEASURE(room), count(*), sum(o.freight) FROM {joined} GROUP BY 1 ORDER BY 2": [
                ["cafe", 10, 296, 2, 20],
                ["shop", 60, 399, 1, 60],
            ],
            f"MEASURE(unit), MEASURE(room), count(*) FROM {kept} WHERE segment = 'cafe'": [[10, 296, 4]],
            # An order with no lines has none that pass a test.
            f"MEASURE(unit), MEASURE(unit) FILTER (WHERE qty = 1) FROM {joined}": [[20, 35]],
            "MEASURE(unit) FROM lines WHERE qty = 1": [[35]],
        }.items():
            assert await graph.rows(f"SELECT {sql}", proofs=2) == rows, sql
        with pytest.raises(InvalidArgumentError, match="'unit' would lose the rows of 'orders'"):
            await graph.rows("SELECT MEASURE(unit) FROM lines l LEFT JOIN orders o ON o.id = l.order_id")
