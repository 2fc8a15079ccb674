import asyncio
import json
import sqlite3
from contextlib import closing

import pytest

from graph_service.ingest.notices import listening
from jev_graph import InvalidArgumentError
from jev_graph.v1 import graph_pb2 as pb
from tests.support.definitions import dataset, defined, ours, part, relationship, rows_in, trade_database, write_model

REVENUE = part("revenue", "SUM(lines.qty * lines.price)", ai_context={"synonyms": ["sales"]}, **ours(unit="USD"))
CODES = {"S": "shipped", "C": "cancelled", "O": "on hold", "N": "No show"}
BUYS = "EXISTS (SELECT 1 FROM orders o WHERE o.customer_id = customers.id AND o.status = 'S')"


@pytest.fixture(scope="module")
def trade(tmp_path_factory):
    return trade_database(tmp_path_factory.mktemp("trade") / "trade.sqlite")


@pytest.fixture
def model(tmp_path):
    return write_model(
        tmp_path / "m.yaml",
        dataset(
            "orders",
            part("state", "status", description="Where it is", **ours(meanings=CODES)),
            part("dear", "band = 'high'"),
            part("band", "CASE WHEN freight > 10 THEN 'high' ELSE 'low' END"),
            ai_context={"synonyms": ["purchase"], "instructions": "for another tool"},
        ),
        dataset("clients", source="warehouse.main.CUSTOMERS", **ours(filters=[{"name": "active", "expression": BUYS}])),
        dataset("lines", part("amount", "qty * price"), part("half", "qty / 2")),
        version="0.1.1",
        metrics=[REVENUE, part("cost", "SUM(qty * products.cost)"), part("margin", "1 - cost / MEASURE(revenue)")],
        **ours(fiscal_year_start=4),
    )


def properties(schema, label):
    return {each.key: each for found in schema.labels if found.label == label for each in found.properties}


async def test_the_schema_and_the_lookup_have_the_definitions(trade, tmp_path, model):
    async with defined(trade, model) as graph:
        schema, found = (
            await graph.schema(),
            await graph.lookup("orders on hold or a no show, with a high band"),
        )
    orders, labels = properties(schema, "orders"), {each.label: each for each in schema.labels}
    assert (orders["status"].synonyms, dict(orders["status"].meanings)) == (["state"], CODES)
    assert (orders["status"].computed, orders["status"].gloss, "state" in orders) == (False, "Where it is", False)
    assert (orders["band"].computed, sorted(orders["band"].values)) == (True, ["high", "low"])
    active = properties(schema, "customers")["active"]
    assert (active.computed, active.type, orders["dear"].type) == (True, *[pb.PROPERTY_TYPE_BOOLEAN] * 2)
    assert (labels["orders"].synonyms, labels["customers"].synonyms) == (["purchase"], ["clients"])
    assert [(each.name, each.label, each.unit) for each in schema.metrics][1:] == [
        ("margin", "lines", ""),
        ("revenue", "lines", "money"),
    ]
    assert schema.fiscal_year_start == 4
    assert {(each.key, each.value, each.mention) for each in found.values} >= {
        ("status", "O", "on hold"),
        ("status", "N", "no show"),
        ("band", "high", "high"),
    }


SQL = {
    "SELECT sum(amount), sum(half) FROM lines": "SELECT sum(qty * price), sum(qty / 2.0) FROM lines",
    "SELECT state, count(*) FROM orders WHERE NOT dear GROUP BY 1 ORDER BY 1": (
        "SELECT status, count(*) FROM orders WHERE coalesce(freight, 0) <= 10 GROUP BY 1 ORDER BY 1"
    ),
    "SELECT active, count(*) FROM customers GROUP BY active ORDER BY active": (
        f"SELECT {BUYS}, count(*) FROM customers GROUP BY 1 ORDER BY 1"
    ),
    "SELECT count(clients.id) FROM Clients WHERE active": f"SELECT count(*) FROM customers WHERE {BUYS}",
    # A line with no order has no band, though its formula has an ELSE.
    "SELECT count(o.band) FROM lines l LEFT JOIN orders o ON o.id = l.order_id": "SELECT count(order_id) FROM lines",
    "SELECT MEASURE(revenue), AGG(revenue) FILTER (WHERE qty > 2) FROM lines JOIN tags USING (product_id)": (
        "SELECT sum(qty * price), sum(qty * price) FILTER (WHERE qty > 2) FROM lines"
        " WHERE product_id IN (SELECT product_id FROM tags)"
    ),
    "SELECT p.name FROM products p JOIN lines l ON l.product_id = p.id GROUP BY p.id"
    " HAVING MEASURE(l.cost) > 0 ORDER BY MEASURE(margin) DESC LIMIT 1": (
        "SELECT p.name FROM products p JOIN lines l ON l.product_id = p.id GROUP BY p.id"
        " ORDER BY 1.0 * sum(qty * cost) / sum(qty * price) LIMIT 1"
    ),
}


async def test_sql_names_fields_filters_and_metrics(trade, model):
    async with defined(trade, model) as graph:
        for asked, plain in SQL.items():
            assert await graph.rows(asked) == rows_in(trade, plain), asked
        for asked, said in {
            "SELECT MEASURE(revenu) FROM lines": "did you mean 'revenue'",
            "SELECT 1 FROM client": "did you mean 'clients'",
            "SELECT MEASURE(revenue) FROM orders": "needs the table 'lines'",
            "SELECT 1 FROM lines WHERE MEASURE(revenue) > 1": "can stand only in",
        }.items():
            with pytest.raises(InvalidArgumentError, match=said):
                await graph.rows(asked)


async def test_a_filter_that_always_applies_binds_every_use_of_its_label(trade, tmp_path):
    model = write_model(
        tmp_path / "m.yaml",
        dataset("orders", **ours(always="status <> 'C'")),
        metrics=[part("freight_per_unit", "SUM(orders.freight) / SUM(lines.qty)")],
    )
    kept = "WITH orders AS (SELECT * FROM main.orders WHERE status <> 'C') "
    async with defined(trade, model) as graph:
        for sql in (
            "SELECT count(*) FROM orders",
            "SELECT c.id, count(o.id) FROM customers c LEFT JOIN orders o ON customer_id = c.id GROUP BY 1 ORDER BY 1",
            "SELECT count(*) FROM lines l WHERE NOT EXISTS (SELECT 1 FROM orders o WHERE o.id = l.order_id)",
            "SELECT count(*) FROM (SELECT id FROM orders UNION ALL SELECT id FROM orders WHERE freight > 5)",
        ):
            assert await graph.rows(sql) == rows_in(trade, kept + sql) != rows_in(trade, sql), sql
        asked = [{"node_ids": [f"customers:{n}" for n in range(1, 8)], "step": {"type": "customer", "direction": 2}}]
        walked = await graph.stub.GetNeighbors(pb.GetNeighborsRequest(queries=asked))
        reached = {row[0] for row in rows_in(trade, kept + "SELECT 'orders:' || id FROM orders WHERE customer_id")}
        reached |= {row[0] for row in rows_in(trade, "SELECT 'visits:' || id FROM visits WHERE customer_id")}
        assert {node.id for node in walked.nodes} == {edge.src for edge in walked.results[0].edges} == reached
        cancelled = "lines l JOIN orders o ON o.id = order_id WHERE status = 'C' AND customer_id"
        line, customer = rows_in(trade, f"SELECT l.id, customer_id FROM {cancelled}")[0]
        path = {"start_ids": [f"lines:{line}"], "end_ids": [f"customers:{customer}"], "directed": True}
        assert await graph.rows({"shortest_paths": path}) == []
        anything = {"match": {"nodes": [{"name": "n"}]}, "columns": [{"value": {"count": {}}}]}
        assert await graph.rows(anything) == rows_in(trade, "SELECT 94 - count(*) FROM orders WHERE status = 'C'")


@pytest.mark.parametrize(
    ("datasets", "more", "said"),
    [
        ([dataset("order")], {}, "dataset 'order': unknown table 'order'; did you mean 'orders'"),
        (
            [dataset("orders", part("x", "fright * 2"))],
            {},
            "'orders.x': unknown column 'fright'; did you mean 'freight'",
        ),
        ([dataset("orders", part("x", "SUM(freight)"))], {}, "only a metric"),
        ([dataset("orders", part("x", "1 FROM lines"))], {}, "one expression"),
        ([dataset("orders", part("x", "y + 1"), part("y", "x + 1"))], {}, "unknown column 'y'"),
        ([dataset("orders", primary_key=["idd"])], {}, "did you mean 'id'"),
        ([dataset("orders", feilds=[])], {}, "did you mean 'fields'"),
        ([dataset("orders", **ours(alway="1"))], {}, "did you mean 'always'"),
        ([dataset("orders", **ours(always="soundex(status) = 'a'"))], {}, "always applies to 'orders'.*soundex"),
        ([dataset("orders")], {"metrics": [part("m", "SUM(ordrs.freight)")]}, "did you mean 'orders'"),
        ([dataset("orders")], {"metrics": [part("m", "orders.freight")]}, "no aggregate"),
        ([dataset("orders")], {"metrics": [part("m", "SUM(freight) + id")]}, "outside any aggregate"),
        ([dataset("orders")], {"metrics": [part("a", "b + 1"), part("b", "a * 2")]}, "defined by itself"),
        ([dataset("orders")], {"metrics": [REVENUE, REVENUE]}, "defined twice"),
        ([dataset("orders")], {"version": "2.0"}, "version"),
    ],
)
async def test_a_wrong_model_is_refused_with_its_cause(trade, tmp_path, datasets, more, said):
    with pytest.raises(InvalidArgumentError, match=f"m.yaml.*{said}") as raised:
        async with defined(trade, write_model(tmp_path / "m.yaml", *datasets, **more)):
            pass
    assert raised.value.reason == "BAD_DEFINITIONS"


async def test_what_cannot_be_used_is_named_and_left_out_and_a_hidden_column_stays_hidden(trade, tmp_path):
    model = write_model(
        tmp_path / "m.yaml",
        dataset("customers", part("credit"), part("double", "credit * 2"), part("four", "double * 2")),
        dataset("orders", part("cube", "[Measures].x", "MDX"), part("or_zero", "IFF(freight > 5, 1, 0)", "SNOWFLAKE")),
        dataset("recent", source="SELECT * FROM orders"),
        metrics=[
            part("limit", "SUM(customers.four)"),
            part("apart", "SUM(orders.freight) / COUNT(visits.id)"),
            part("late", "COUNT(recent.id)"),
            part("heavy", "SUM(orders.or_zero)"),
        ],
    )
    with listening((notes := []).append):
        async with defined(trade, model, tables={"hide": ["customers.credit"]}) as graph:
            schema = await graph.schema()
            assert await graph.rows("SELECT MEASURE(heavy) FROM orders") == rows_in(
                trade, "SELECT sum(freight > 5) FROM orders"
            )
            with pytest.raises(InvalidArgumentError, match="unknown column"):
                await graph.rows("SELECT double FROM customers")
    left_out = "recent customers.credit customers.double customers.four orders.cube limit apart late"
    assert [note.split("'")[1] for note in notes] == left_out.split()
    assert ([each.name for each in schema.metrics], "credit" in str(schema)) == (["heavy"], False)


async def test_a_model_gives_keys_to_tables_in_files_and_makes_a_link_table_a_label(tmp_path):
    (folder := tmp_path / "files").mkdir()
    (folder / "people.csv").write_text("tag,city\n7,Oslo\n8,Bergen\n9,Oslo\n")
    (folder / "gifts.csv").write_text("giver,worth\n7,10\n7,10\n8,1\n9,2\n")
    model = write_model(
        tmp_path / "m.yaml",
        dataset("people", primary_key=["TAG"]),
        dataset("gifts", source="gifts.csv"),
        relationships=[relationship("gifts", "giver", "people", key="tag")],
        metrics=[part("from_oslo", "SUM(gifts.worth) FILTER (WHERE people.city = 'Oslo')")],
    )
    async with defined(folder, model, tables={"infer_keys": False}, read_as="tables") as graph:
        assert await graph.rows("SELECT MEASURE(from_oslo) FROM gifts") == [[22]]
    with closing(sqlite3.connect(path := tmp_path / "link.sqlite")) as db:
        db.executescript(
            "CREATE TABLE a (id INTEGER PRIMARY KEY); CREATE TABLE b (id INTEGER PRIMARY KEY);"
            "CREATE TABLE ab (a_id REFERENCES a, b_id REFERENCES b, n INTEGER, PRIMARY KEY (a_id, b_id));"
        )
    async with defined(path, write_model(model, dataset("ab"), metrics=[part("rows", "COUNT(*)")])) as graph:
        assert [(each.name, each.label) for each in (await graph.schema()).metrics] == [("rows", "ab")]
        assert await graph.rows("SELECT MEASURE(rows) FROM ab") == [[0]]


@pytest.fixture
def teams(tmp_path):
    people = {"ann": ("red", {"pay": 10, "left": True}), "bo": ("red", {"pay": 20}), "cy": ("blue", {"pay": 40})}
    nodes = [
        {"id": name, "labels": ["Person"], "properties": own | {"name": name}} for name, (_, own) in people.items()
    ]
    nodes += [{"id": team, "labels": ["Team"], "properties": {"rate": 2}} for team in ("red", "blue")]
    edges = [{"src": name, "type": "IN", "dst": team, "properties": {"hours": 3}} for name, (team, _) in people.items()]
    (path := tmp_path / "teams.json").write_text(json.dumps({"nodes": nodes, "edges": edges}))
    return path, write_model(
        tmp_path / "teams.yaml",
        dataset("Person", part("monthly", "pay * 4"), **ours(always='"left" IS NULL')),
        dataset("Team"),
        dataset("work", source="IN"),
        relationships=[relationship("Person", "team", "Team")],
        metrics=[
            part("payroll", "SUM(Person.pay)"),
            part("weighted", "SUM(Person.pay * Team.rate)"),
            part("billed", "SUM(work.hours * Team.rate)"),
            part("load", "SUM(work.hours) / SUM(Team.rate)"),
        ],
    )


async def test_a_filter_that_always_applies_binds_paths_and_the_walk(tmp_path):
    nodes = [{"id": name, "labels": ["Stop"], "properties": {"shut": name == "x"}} for name in "abcdxy"]
    edges = [
        {"src": src, "type": "TO", "dst": dst, "properties": {"shut": src + dst in ("ad", "by")}}
        for src, dst in ("ab", "bc", "cd", "ax", "xd", "xy", "ad", "by")
    ]
    (path := tmp_path / "stops.json").write_text(json.dumps({"nodes": nodes, "edges": edges}))
    model = write_model(tmp_path / "m.yaml", *(dataset(name, **ours(always="NOT shut")) for name in ("Stop", "TO")))
    onward = {
        "nodes": [{"name": "a", "ids": ["a"]}, {"name": "z"}],
        "steps": [{"start": "a", "end": "z", "repeat": {}}],
    }
    async with defined(path, model) as graph:
        for narrowing in ({}, {"filter": {"exclude_labels": ["Depot"]}}):
            for end, rows in {"d": [[3]], "x": [], "y": []}.items():
                asked = {"shortest_paths": {"start_ids": ["a"], "end_ids": [end], "length": True}}
                assert await graph.rows(asked, **narrowing) == rows
            assert await graph.rows({"match": onward, "columns": [{"value": {"count": {}}}]}, **narrowing) == [[3]]
        asked = [{"node_ids": ["a"], "step": {"type": "TO", "direction": 1}}]
        walked = await graph.stub.GetNeighbors(pb.GetNeighborsRequest(queries=asked))
    assert [node.id for node in walked.nodes] == [edge.dst for edge in walked.results[0].edges] == ["b"]


def scope(team):
    return {
        "scopes": [
            {"labels": ["Person"], "steps": [{"type": "IN", "direction": "DIRECTION_OUTGOING"}], "node_id": team}
        ]
    }


async def test_definitions_on_a_property_graph_keep_to_the_callers_scope(teams):
    async with defined(*teams) as graph:
        assert await graph.rows("SELECT MEASURE(payroll), MEASURE(weighted) FROM Person") == [[60, 120]]
        assert await graph.rows('SELECT MEASURE(billed) FROM "IN"') == [[12]]
        # It would lose a team that has nobody in it.
        assert "load" not in [each.name for each in (await graph.schema()).metrics]
        # Nobody in this team has the property that the filter reads.
        assert await graph.rows("SELECT MEASURE(payroll) FROM Person", filter=scope("blue")) == [[40]]
        schema = await graph.schema(filter=scope("red"))
        monthly = properties(schema, "Person")["monthly"]
        assert (monthly.least, monthly.distinct_values) == (monthly.greatest, 1)
        assert [each.name for each in (await graph.schema(filter={"exclude_labels": ["Team"]})).metrics] == ["payroll"]
        with pytest.raises(InvalidArgumentError, match="unknown metric"):
            await graph.rows("SELECT MEASURE(weighted) FROM Person", filter={"exclude_labels": ["Team"]})


async def test_a_verified_question_is_served_only_to_those_who_may_see_what_it_names(teams, tmp_path):
    asked = {
        "payroll": {"sql": "SELECT MEASURE(payroll) FROM Person"},
        "pay of Cy": {"sql": "SELECT pay FROM Person WHERE name = 'cy'"},
        "who earns 40": {"sql": "SELECT name FROM Person WHERE pay = 40"},
        "Bo": {"query": {"match": {"nodes": [{"name": "n", "ids": ["bo"]}]}, "columns": [{"value": {"name": "n"}}]}},
        "teams": {"sql": "SELECT count(*) FROM Team"},
    }
    (file := tmp_path / "q.yaml").write_text(
        json.dumps({"version": 1, "questions": [{"question": text, **answer} for text, answer in asked.items()]})
    )
    async with defined(*teams, file) as graph:

        async def seen(wanted=None):
            return [each.question for each in (await graph.schema(verified=True, filter=wanted)).verified]

        assert (await seen(), list((await graph.schema()).verified)) == ([*asked], [])
        assert await seen({"exclude_labels": ["Team"]}) == [*asked][:-1]
        assert await seen(scope("red")) == ["payroll", "Bo"]
        assert await seen(scope("blue")) == ["payroll", "pay of Cy", "who earns 40"]
        assert await graph.rows((await graph.schema(verified=True)).verified[0].query) == [[60]]


async def once(graph, sql, holds):
    async with asyncio.timeout(20):
        while not holds(reply := await graph.reply(sql)):
            await asyncio.sleep(0.02)
    return reply


async def test_changed_definitions_are_served_unless_they_are_wrong(trade, tmp_path):
    model = write_model(tmp_path / "m.yaml", dataset("lines"), metrics=[part("m", "COUNT(lines.id)")])
    asked = "SELECT MEASURE(m) FROM lines"

    async with defined(trade, model, watch_seconds=0.02) as graph:
        first, digest = await once(graph, asked, bool), (await graph.lookup("x")).definitions_revision
        write_model(model, dataset("lines"), metrics=[part("m", "MAX(lines.quantity)")])
        stale = await once(graph, asked, lambda reply: reply.warnings)
        assert (stale.table, stale.revision, "earlier version" in stale.warnings[0]) == (
            first.table,
            first.revision,
            True,
        )
        for datasets, sql, value in ((["lines"], "MAX(qty)", 7), (["lines", "tags"], "MIN(qty)", 1)):
            write_model(model, *map(dataset, datasets), metrics=[part("m", sql)])
            first = await once(graph, asked, lambda reply: reply.revision != first.revision)  # noqa: B023
            assert (await graph.rows("SELECT MEASURE(m) FROM lines"), list(first.warnings)) == ([[value]], [])
        assert (await graph.lookup("x")).definitions_revision != digest


async def test_a_renamed_column_is_served_once_the_model_follows_it(tmp_path):
    (data := tmp_path / "gifts.csv").write_text("name,worth\nAnn,1\nBo,2\n")
    model, sql = tmp_path / "m.yaml", "SELECT MEASURE(m) FROM gifts"
    write_model(model, dataset("gifts"), metrics=[part("m", "SUM(worth)")])
    async with defined(data, model, watch_seconds=0.02) as graph:
        data.write_text("name,value\nAnn,10\nBo,20\n")
        stale = await once(graph, sql, lambda reply: reply.warnings)
        write_model(model, dataset("gifts"), metrics=[part("m", "SUM(value)")])
        await once(graph, sql, lambda reply: not reply.warnings)
        assert (stale.table.rows[0].cells[0].value.ListFields()[0][1], await graph.rows(sql)) == (3, [[30]])


async def test_a_tenant_gets_only_its_own_figures_and_a_model_cannot_move_rows_to_it(trade, tmp_path):
    model = write_model(
        tmp_path / "m.yaml",
        dataset("orders", part("share", "freight / (SELECT sum(freight) FROM orders)")),
        relationships=[relationship("orders", "id", "customers"), relationship("tags", "id", "customers")],
        metrics=[REVENUE, part("cost", "SUM(lines.qty * products.cost)"), part("tag_count", "COUNT(tags.id)")],
    )
    ((key,),) = rows_in(trade, "SELECT min(customer_id) FROM orders JOIN lines ON orders.id = order_id WHERE freight")
    tenant, own = {"tenant": str(key)}, f"lines JOIN orders ON orders.id = order_id WHERE customer_id = {key}"
    async with defined(trade, model, tenancy={"label": "customers"}) as graph:
        assert [each.name for each in (await graph.schema(filter=tenant)).metrics] == ["revenue"]
        revenue = await graph.rows("SELECT MEASURE(revenue) FROM lines", filter=tenant)
        assert revenue == rows_in(trade, f"SELECT sum(qty * price) FROM {own}") != [[None]]
        assert await graph.rows("SELECT round(sum(share), 6) FROM orders", filter=tenant) == [[1]]


async def test_a_field_of_a_secret_is_left_out(tmp_path):
    nodes = [{"id": "a", "labels": ["User"], "properties": {"password": "hunter2-hunter2", "age": 3}}]
    (source := tmp_path / "g.json").write_text(json.dumps({"nodes": nodes, "edges": []}))
    model = write_model(tmp_path / "m.yaml", dataset("User", part("hint", "upper(password)"), part("next", "age + 1")))
    async with defined(source, model) as graph:
        assert list(properties(await graph.schema(), "User")) == ["age", "next"]
