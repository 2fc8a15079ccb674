import json

import pytest
import yaml

from graph_service.definitions.formats.files import read_files
from graph_service.definitions.formats.verified import add_verified
from jev_graph import InvalidArgumentError
from jev_graph_app import Session
from jev_graph_app._mcp.graph_tools import GraphTools
from tests.support.definitions import dataset, defined, part, trade_database, write_model
from tests.support.processes import invoke

SHOP = "--graph", "sample:shop"


@pytest.mark.slow
def test_the_shop_has_metrics_that_queries_and_agents_can_name():
    with Session("sample:shop", decider="rules") as session:
        table = session.query("SELECT MEASURE(revenue) FROM order_items")
        plain = session.query(
            "SELECT sum(quantity * price) FROM order_items JOIN products p ON p.id = product_id"
            " JOIN orders o ON o.id = order_id WHERE status <> 'cancelled'"
        )
        described = GraphTools(session, {}).describe("order")
    assert table.rows == plain.rows
    assert [each["name"] for each in described["metrics"]] == ["average_order_value", "revenue", "units_sold"]
    assert described["labels"][1]["defined"]["late"] == {"means": "Shipped after more than five days", "computed": True}
    assert "SUM(products.stock * products.price)" in invoke("schema", *SHOP).stdout


@pytest.mark.slow
def test_a_draft_passes_the_check_and_is_never_written_over(tmp_path):
    graph, model = ("--graph", trade_database(tmp_path / "trade.sqlite")), tmp_path / "m.yaml"
    assert invoke("definitions", "draft", *graph, "--out", model).returncode == 0
    checked = invoke("definitions", "check", *graph, "--definitions", model, "--strict", "--json")
    metrics = {each["name"]: each["sql"] for each in json.loads(checked.stdout)["metrics"]}
    assert (checked.returncode, metrics["revenue"]) == (0, "SUM(lines.qty * lines.price)")
    assert "exists" in invoke("definitions", "draft", *graph, "--out", model).stderr
    (orders,) = (
        d
        for d in yaml.safe_load(invoke("definitions", "draft", *SHOP).stdout)["semantic_model"][0]["datasets"]
        if d["name"] == "orders"
    )
    assert {each["name"]: each["dimension"]["is_time"] for each in orders["fields"]} == {
        "ordered": True,
        "shipped": False,
    }


@pytest.mark.slow
def test_teach_adds_only_what_runs_and_check_runs_it(tmp_path):
    out, query = tmp_path / "new" / "verified.yaml", tmp_path / "q.json"
    assert "did you mean 'orders'" in invoke("teach", "x", "--sql", "SELECT 1 FROM ordrs", *SHOP, "--out", out).stderr
    assert not out.exists()
    sql = "SELECT count(*)\nFROM orders WHERE status = 'open'"
    assert (
        invoke("teach", "Backlog: how big?", "--sql", sql, *SHOP, "--out", out, "--now", "2025-05-01").returncode == 0
    )
    query.write_text('{"match": {"nodes": [{"name": "n", "ids": ["nobody"]}]}, "columns": [{"value": {"name": "n"}}]}')
    assert invoke("teach", "Who?", "--query", query, *SHOP, "--out", out).returncode == 0
    assert yaml.safe_load(out.read_text())["questions"][0] == {
        "question": "Backlog: how big?",
        "sql": sql,
        "now": "2025-05-01T00:00:00",
    }
    checked = invoke("definitions", "check", *SHOP, "--definitions", out)
    assert (checked.returncode, "questions: 2." in checked.stdout, "'Who?': it gives nothing" in checked.stderr) == (
        0,
        True,
        True,
    )
    add_verified(out, "Broken", sql="SELECT stat FROM orders")
    checked = invoke("definitions", "check", *SHOP, "--definitions", out)
    assert (checked.returncode, "question 'Broken': unknown column 'stat'" in checked.stderr) == (1, True)


@pytest.mark.parametrize(
    "before",
    [
        "",
        "version: 1",
        "questions:\n- {question: A, sql: SELECT 1}\nversion: 1\n",
        "# ours\nversion: 1\nquestions: []\n",
        "version: 1\nquestions:\n  # ours\n  - question: A\n    sql: SELECT 1",
    ],
)
def test_an_entry_is_appended_and_the_later_of_two_wins(tmp_path, before):
    (path := tmp_path / "q.yaml").write_text(before)
    add_verified(path, "no", sql="SELECT 1")
    add_verified(path, "No?", sql="SELECT 'a: b',\n  2 -- #\n")
    assert [each.sql for _, each in read_files([str(path)]).questions][-1:] == ["SELECT 'a: b',\n  2 -- #\n"]
    assert len(read_files([str(path)]).questions) == 1 + ("question: A" in before)
    assert path.read_text().count("# ours") == before.count("# ours")


def test_another_file_is_not_appended_to(tmp_path):
    model = write_model(tmp_path / "m.yaml", dataset("orders"))
    before = model.read_text()
    with pytest.raises(InvalidArgumentError, match="no file of verified questions"):
        add_verified(model, "x", sql="SELECT 1")
    assert model.read_text() == before


async def test_a_taught_question_is_served_at_once(tmp_path):
    add_verified(path := tmp_path / "q.yaml", "one", sql="SELECT 1")
    async with defined(trade_database(tmp_path / "t.sqlite"), path, watch_seconds=1_000) as graph:
        before = (await graph.lookup("two")).definitions_revision
        add_verified(path, "two", sql="SELECT 2")
        assert (await graph.lookup("two")).definitions_revision != before
        assert [each.question for each in (await graph.schema(verified=True)).verified] == ["one", "two"]


@pytest.mark.slow
def test_the_explorer_reads_the_schema_again_when_the_definitions_change(tmp_path):
    add_verified(path := tmp_path / "q.yaml", "one", sql="SELECT 1")
    with Session("sample:shop", definitions=[path]) as session:

        def catalogs():
            session.explore("How many customers are there?")
            return [known.catalog for known in session._explorer.gateway.catalogs.values()]

        first = catalogs()
        assert catalogs() == first != []
        add_verified(path, "two", sql="SELECT 2")
        assert catalogs() != first


def test_a_later_file_overrules_an_earlier(tmp_path):
    model = write_model(tmp_path / "m.yaml", dataset("orders"), metrics=[part("revenue", "COUNT(*)")])
    done = invoke("query", *SHOP, "--definitions", model, "--sql", "SELECT MEASURE(revenue) FROM orders", "--json")
    assert json.loads(done.stdout)["table"]["rows"] == [[19]]
    assert "serve graph" in invoke("query", "--explorer", "localhost:1", "--definitions", model, "--sql", "x").stderr
