"""What other tenants hold changes no reply to a tenant, and no request widens a token."""

import asyncio
import json

import httpx
import pytest
from google.protobuf.json_format import ParseDict

from explorer_service.api.web.app import web_app
from explorer_service.server import explorer_server
from graph_service import StoreSettings
from jev_graph import AsyncClient, Edge, JevGraphError, Node, PermissionDeniedError
from jev_graph.v1 import graph_pb2 as pb
from jev_graph.v1 import memory_pb2, memory_pb2_grpc, write_pb2, write_pb2_grpc
from jev_graph.v1.graph_pb2_grpc import GraphServiceStub
from jev_graph.v1.model_pb2 import Scope
from jev_graph_app import Session
from jev_graph_app._config import load_config
from service_runtime.callers.auth import Caller, current_caller
from tests.graph_service.access.shops import (
    ALL,
    LABELS,
    NEITHER,
    ONE,
    OWN,
    PATHS,
    TENANCY,
    TOKENS,
    TWO,
    assert_same,
    bearer,
    read_everything,
    serving,
    shop,
)
from tests.support.graph_server import reason
from tests.support.graphs import store
from tests.support.processes import invoke
from tests.support.sql_servers import sqlite_sample

QUERIES = {
    "SELECT sum(total) FROM orders": [[30]],
    "SELECT sum(l.quantity * p.price) FROM lines l JOIN products p ON p.id = l.product_id": [[23]],
    "SELECT p.name, count(l.id) FROM products p LEFT JOIN lines l ON l.product_id = p.id GROUP BY 1": [
        ["Kettle", 2],
        ["Lamp", 1],
        ["Mug", 0],
    ],
    "SELECT name FROM tickets": [["Both"], ["By customer"], ["By order"]],
    "SELECT name FROM customers": [["Ada"]],
}


async def replies(settings):
    async with serving(settings) as (_, channel):
        return await read_everything(channel)


@pytest.mark.parametrize(
    "new_shop",
    ["sqlite database", "store", pytest.param("neo4j", marks=[pytest.mark.slow, pytest.mark.xdist_group("neo4j")])],
    indirect=True,
)
async def test_no_reply_to_a_tenant_changes_with_what_others_hold(new_shop):
    alone = await replies(await asyncio.to_thread(new_shop, 0))
    crowded = await replies(await asyncio.to_thread(new_shop, 1))
    assert_same(alone, crowded)
    said = json.dumps(alone)
    assert all(text in said for text in ("By order", "rush", "Kettle", "unknown label 'staff'"))
    assert not any(text in said.replace("Zed'", "") for text in ("Zed", "staff:1", "SELECT"))


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    return sqlite_sample(tmp_path_factory.mktemp("shop") / "shop.sqlite").fill(shop(1)).source


@pytest.fixture(scope="module")
def session(database):
    with Session(database, decider="local", config={"store": {"tenancy": TENANCY}}) as session:
        yield session


@pytest.mark.parametrize("sql", QUERIES)
def test_a_tenants_figures_are_of_its_own_rows(session, sql):
    assert [*map(list, session.query(sql, tenant="1").rows)] == QUERIES[sql]


def test_a_tenant_with_no_rows_gets_empty_tables(tmp_path):
    source = sqlite_sample(tmp_path / "shop").fill(shop(0)).source
    with Session(source, decider="rules", config={"store": {"tenancy": TENANCY}}) as session:
        assert [*session.query([*QUERIES][1], tenant="2").rows[0]] == [None]


def test_other_tenants_namesakes_do_not_crowd_out_its_own(tmp_path):
    tables = {
        "customers": ("id INTEGER PRIMARY KEY", [(n,) for n in range(300)]),
        "folders": (
            "id INTEGER PRIMARY KEY, name TEXT, customer_id INTEGER REFERENCES customers",
            [(n, "Café Menus", n) for n in range(300)],
        ),
    }
    config = {"store": {"tenancy": {"label": "customers"}, "tables": {"mapping": {"folders": {"name": ["name"]}}}}}
    with Session(sqlite_sample(tmp_path / "db").fill(tables).source, decider="rules", config=config) as session:
        assert [node.id for node in session.find("cafe menus", tenant="299")] == ["folders:299"]


def test_a_scope_narrows_a_tenant_and_never_widens_it(session):
    def count(label, *scopes):
        return session.query(
            f"SELECT count(*) FROM {label}", tenant="1", scopes=[ParseDict(s, Scope()) for s in scopes]
        )

    out, back = ({"direction": f"DIRECTION_{way}"} for way in ("OUTGOING", "INCOMING"))
    assert (
        count("lines", {"labels": ["lines"], "steps": [{"type": "order", **out}], "node_id": "orders:2"}).rows[0][0]
        == 1
    )
    assert [count(label, {"labels": LABELS}).rows[0][0] for label in ("orders", "staff")] == [2, 0]
    with pytest.raises(PermissionDeniedError, match="many-to-one"):
        count("products", {"labels": ["products"], "steps": [{"type": "product", **back}], "node_id": "lines:10"})


def test_scopes_on_several_tables_keep_their_properties(database):
    def scope(label, *types):
        steps = [{"type": name, "direction": "DIRECTION_OUTGOING"} for name in types]
        return ParseDict({"labels": [label], "steps": steps, "node_id": "customers:1"}, Scope())

    scopes = [scope("customers"), scope("orders", "customer"), scope("lines", "order", "customer")]
    with Session(database, decider="rules") as session:
        assert [len(label.properties) for label in session.schema(scopes=scopes).labels] == [3, 4, 4]
        assert session.query("SELECT sum(quantity) FROM lines", scopes=scopes).rows[0][0] == 5


@pytest.mark.parametrize(("tenant", "why"), [("7", "UNKNOWN_TENANT"), ("", "PERMISSION_DENIED"), (None, "INVALID")])
def test_a_tenant_that_is_missing_is_never_taken_for_all(session, tenant, why):
    with pytest.raises(JevGraphError) as raised:
        session.schema(tenant=tenant)
    assert raised.value.reason.startswith(why)


@pytest.mark.parametrize(
    ("tenancy", "said"),
    [
        ({"label": "customer"}, "did you mean 'customers'"),
        ({**TENANCY, "paths": {"lines": [["product"]]}}, "does not lead to 'customers'"),
        ({**TENANCY, "shared": ["customers"]}, "only one of"),
    ],
)
def test_wrong_settings_stop_the_start(database, tenancy, said):
    with pytest.raises(JevGraphError, match=said):
        Session(database, decider="rules", config={"store": {"tenancy": tenancy}})


def test_a_graphs_paths_are_inferred_from_its_edges():
    labelled = {"User": ["me", "you"], "Note": ["n1", "n2", "n3"], "Tag": ["t1", "t2"], "Line": ["l1", "l2"]}
    links = "me OWNS n1,me OWNS n2,you OWNS n3,n1 HAS t1,n1 HAS t2,n3 HAS t1,l1 IN n1,l2 IN n3"
    graph = store(
        *(Node(each, (label,)) for label, ids in labelled.items() for each in ids),
        *(Edge("", kind, src, dst) for src, kind, dst in map(str.split, links.split(","))),
    )
    with Session(graph, decider="rules", config={"store": {"tenancy": {"label": "User"}}}) as session:
        labels = session.schema(tenant="me").labels
    assert {each.label: each.node_count for each in labels} == {"Line": 1, "Note": 2, "User": 1}


def test_the_commands_take_a_tenant(database, tmp_path):
    (config := tmp_path / "config.yaml").write_text(json.dumps({"store": {"source": database, "tenancy": TENANCY}}))
    question = "How many orders are there?", "--min-confidence", "0"
    asked = invoke("--config", config, "explore", *question, "--tenant", "1", "--json")
    queried = invoke("--config", config, "query", "--sql", "SELECT count(*) FROM lines", "--tenant", "1", "--json")
    assert [json.loads(asked.stdout)["table"]["rows"], json.loads(queried.stdout)["table"]["rows"]] == [[[2]], [[3]]]
    told = json.loads(invoke("--config", config, "schema", "--json").stdout)["tenancy"]
    assert (told["paths"], told["absent"]) == (PATHS, ["staff"])


async def test_a_tenants_token_only_reads_its_own_graph_and_pages(database, tmp_path):
    notes = StoreSettings(source=str(tmp_path / "notes.db"), writable=True)
    async with serving(StoreSettings(source=database, tenancy=TENANCY), notes=notes) as (_, channel):
        reads, writes = GraphServiceStub(channel), write_pb2_grpc.GraphWriteServiceStub(channel)
        memories = memory_pb2_grpc.MemoryServiceStub(channel)
        for call, request, token in (
            (reads.GetSchema, pb.GetSchemaRequest(graph="notes"), ONE),
            (reads.GetSchema, pb.GetSchemaRequest(graph="shop"), NEITHER),
            (reads.GetSchema, pb.GetSchemaRequest(graph="shop", filter={"tenant": "1"}), NEITHER),
            (reads.GetSchema, pb.GetSchemaRequest(graph="shop", filter={"tenant": "2"}), ONE),
            (writes.Write, write_pb2.WriteRequest(graph="notes"), ONE),
            (memories.ListMemories, memory_pb2.ListMemoriesRequest(graph="notes"), ONE),
            (memories.ListMemories, memory_pb2.ListMemoriesRequest(graph="shop"), ALL),
        ):
            assert await reason(call(request, metadata=bearer(token))) == "PERMISSION_DENIED"
        await reads.GetSchema(pb.GetSchemaRequest(graph="notes"), metadata=bearer(NEITHER))
        request = pb.EvaluateRequest(graph="shop", sql="SELECT note FROM orders", page_size=1)
        request.page_token = (await reads.Evaluate(request, metadata=bearer(TWO))).next_page_token
        assert await reason(reads.Evaluate(request, metadata=bearer(ONE))) == "TABLE_CHANGED"


@pytest.mark.parametrize(
    "checked_by", ["explorer", *(pytest.param(by, marks=pytest.mark.slow) for by in ("both", "graph service"))]
)
async def test_the_explorer_and_its_page_keep_each_token_to_its_tenant(database, checked_by):
    own = [{"token": OWN, "graphs": ["*"], "all_tenants": True}]
    settings = StoreSettings(source=database, tenancy=TENANCY)
    async with serving(settings, own if checked_by == "explorer" else TOKENS) as (address, _):
        service = {"listen": "127.0.0.1:0", "graph_service": address}
        service |= {"graph_token": OWN} if checked_by == "explorer" else {}
        auth = {"tokens": [] if checked_by == "graph service" else TOKENS}
        config = load_config({"explorer_service": service, "auth": auth, "decider": "local"})
        async with explorer_server(config, None) as (explorer, servicer):

            async def orders(token, **options):
                async with AsyncClient(explorer, token=token) as client:
                    result = await client.explore(
                        "How many orders are there?", graph="shop", min_confidence=0, **options
                    )
                    return result.table.rows[0][0], "Zed" in repr(await client.schema(graph="shop", **options))

            counts = [await orders(ALL), await orders(TWO), await orders(ONE), await orders(ALL, tenant="1")]
            assert counts == [(9, True), (7, True), (2, False), (2, False)]
            assert checked_by != "graph service" or len(servicer.gateway.catalogs) == 4
            for token, options in ((NEITHER, {}), (ONE, {"tenant": "2"}), (ONE, {"tenant": ""})):
                with pytest.raises(PermissionDeniedError):
                    await orders(token, **options)
            transport = httpx.ASGITransport(web_app(servicer, config.auth, "127.0.0.1:80"))
            async with httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1", headers=bearer(ONE)) as page:
                asked = {"schema": {}, "table": {"sql": "SELECT * FROM orders"}, "names": {"text": "Ze"}}
                asked["relations"] = {"ids": ["customers:2"]}
                said = [await page.post(f"/page/{route}", json=body) for route, body in asked.items()]
            assert [(each.status_code, "Zed" in each.text) for each in said] == [(200, False)] * 4
            assert ("rush" in said[1].text, said[3].json()) == (True, [])


@pytest.mark.slow
def test_mcp_keeps_each_caller_to_its_tenant(session):
    from jev_graph_app._mcp.graph_tools import GraphTools

    def as_caller(caller, **options):
        tools, before = GraphTools(session, {"min_confidence": 0, **options}), current_caller.set(caller)
        try:
            return (
                tools.ask("How many orders are there?"),
                tools.describe(),
                tools.find("Zed"),
                tools.query("SELECT sum(total) FROM orders"),
            )
        finally:
            current_caller.reset(before)

    for said in (as_caller(Caller(tenant="1")), as_caller(Caller(all_tenants=True), tenant="1")):
        assert (said[0]["rows"], said[3]["rows"], "Zed" in repr(said)) == ([[2]], [[30]], False)
    for caller, options in ((Caller(), {}), (Caller(tenant="2"), {"tenant": "1"})):
        with pytest.raises(PermissionDeniedError):
            as_caller(caller, **options)
