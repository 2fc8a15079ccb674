import json
import sqlite3
from contextlib import closing

from jev_graph.query import count, match, node
from jev_graph_app import Session
from tests.support.graphs import texts
from tests.support.processes import ROOT, invoke
from tests.support.sql_servers import sqlite_sample

SAMPLES = ROOT / "clients/app/jev_graph_app/samples"


def test_the_sample_is_what_its_script_makes():
    with closing(sqlite3.connect(":memory:")) as made, closing(sqlite3.connect(SAMPLES / "shop.sqlite")) as shipped:
        made.executescript((SAMPLES / "shop.sql").read_text(encoding="utf-8"))
        assert list(made.iterdump()) == list(shipped.iterdump())


def test_the_shop_is_explored_and_queried():
    order, product, item, customer = node("orders"), node("products"), node("order_items"), node("customers")
    best = match(item.to("product", product)).returns(product, sold=item["quantity"].sum())
    idle = match(customer).where(~match(order.to("customer", customer)).exists()).returns(count())
    with Session("sample:shop") as session:
        assert texts(session.explore("Who is the customer of order 1003?"))[0] == "Hotel Alder"
        assert texts(session.explore("Who does Priya Nandan report to?", min_confidence=0))[0] == "Tomas Ekwall"
        ((top, sold),) = session.query(best.order_by("sold", descending=True).limit(1)).rows
        assert (top.name, sold, session.query(idle).to_dict()["rows"]) == ("Monsoon Breakfast", 80, [[1]])


def test_schema_shows_the_mapping_and_what_was_inferred(tmp_path):
    sample = sqlite_sample(tmp_path / "d.sqlite").fill(
        {
            "teams": ("team_id INTEGER PRIMARY KEY, name TEXT", [(7, "Owls"), (9, "Rooks")]),
            "[b]players": ("id INTEGER PRIMARY KEY, team_id INTEGER", [(1, 7), (2, 9), (3, 7)]),
        }
    )
    shown = invoke("schema", "--graph", sample.source).stdout
    assert "[b]players.team_id = teams.team_id (inferred)" in shown
    assert '-.->|"team"|' in invoke("schema", "--graph", sample.source, "--format", "mermaid").stdout
    described = json.loads(invoke("schema", "--graph", sample.source, "--json").stdout)
    assert (described["relations"][0]["count"], described["mapping"]["relations"][0]["keys"][0]["origin"]) == (
        3,
        "inferred",
    )
    assert invoke("schema", "--graph", sample.source, "--diff", "sample:shop").returncode == 1
