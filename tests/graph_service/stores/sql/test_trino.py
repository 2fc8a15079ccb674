import asyncio
from collections import Counter

import pytest
import sqlalchemy as sa

from graph_service import EdgeRead, NodeFilter, Search, StoreSettings
from graph_service.conformance.graph import HUB_SIZE
from graph_service.conformance.queries import Asker
from graph_service.query.dates import Clock
from graph_service.query.engine import Evaluation
from graph_service.query.sql import read_sql
from graph_service.stores import RelationOutline, all_nodes
from graph_service.stores.registry import open_store
from graph_service.stores.sql.backends.trino_dialect import BatchingDialect
from jev_graph import JevGraphError, Step
from jev_graph.query import count, match, node
from jev_graph_app import Session
from tests.graph_service.stores.sql import test_conformance
from tests.graph_service.stores.sql.test_pushdown import random_tables
from tests.support import graphs
from tests.support import trino as servers
from tests.support.analyst_queries import AnalystQueries, RowQueries
from tests.support.processes import eventually, free_port
from tests.support.query_maker import Queries
from tests.support.random_queries import assert_well_covered, compare_with_reference

pytestmark = pytest.mark.tools


@pytest.fixture(scope="module")
def trino(tmp_path_factory):
    with servers.running(tmp_path_factory.mktemp("trino")) as server:
        yield server


class TestTrino(test_conformance.TestTables):
    @pytest.fixture(scope="class")
    @staticmethod
    def new_database(trino):
        """Trino lists names in lower case and takes them in any, so they are listed as the suite spells them."""
        sample, askers = trino.sample(), {}
        tables, listed, asker = BatchingDialect.get_table_names, BatchingDialect._listed, Asker.of

        def spelt(names):
            return [sample.spellings.get(name, name) for name in names]

        def described(dialect, connection, sql, wanted):
            lowered = wanted | {"filter_names": [name.lower() for name in wanted["filter_names"]]}
            return [spelt(row) for row in listed(dialect, connection, sql, lowered)]

        async def profiled_once(store, wanted=None):
            askers[wanted] = askers.get(wanted) or await asker(store, wanted)
            return askers[wanted]

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(BatchingDialect, "get_table_names", lambda *given, **named: spelt(tables(*given, **named)))
            patch.setattr(BatchingDialect, "_listed", described)
            patch.setattr(Asker, "of", profiled_once)
            yield lambda: sample

    async def test_the_outline_counts_and_samples(self, store):
        """It has no examples, whose ends would each take a scan to read."""
        outline = await store.outline()
        assert (outline.labels["Person"], outline.relations["holds"]) == (2, RelationOutline(HUB_SIZE, []))


async def copy_of(store):
    nodes = [each async for each in all_nodes(store)]
    reads = [EdgeRead([each.id for each in nodes], Step(name, "out"), 99) for name in (await store.outline()).relations]
    return graphs.store(*nodes, *(edge for edges in await store.read_edges(reads, NodeFilter()) for edge in edges))


async def test_random_queries_give_the_references_table(trino, opened):
    sample, outcomes = trino.sample(), Counter()
    keys = {"a": {"foreign_keys": {"boss": "a"}}, "c": {"foreign_keys": {"buyer": "a", "seller": "a.id"}}}
    store = opened(sample.fill(random_tables(0, sample)), mapping=keys, infer_keys=False)
    copy = await copy_of(store)
    for making, queries in ((RowQueries, 50), (AnalystQueries, 40), (Queries, 30)):
        outcomes += await compare_with_reference(store, 0, queries, making, sample.run, copy)
    await copy.close()
    assert_well_covered(outcomes, pushed=0.55)
    assert outcomes["explained"] >= 10, outcomes


async def test_each_type_is_read_and_a_shown_statement_holds_in_any_zone(trino, opened):
    sample = trino.sample()
    values = {
        "name": ("'Blue Kettle'", "Blue Kettle"),
        "zoned": ("TIMESTAMP '2024-03-01 00:30:00.5 Europe/Oslo'", "2024-02-29 23:30:00.5+00"),
        "plain": ("TIMESTAMP '2024-03-01 00:30:00'", "2024-03-01 00:30:00"),
        "padded": ("CAST('ab' AS char(5))", "ab"),
        "single": ("REAL '0.1'", 0.1),
        "cost": ("DECIMAL '19.50'", 19.5),
        "endless": ("infinity()", None),
        "bytes": ("X'00ff'", "00ff"),
        "tags": ("ARRAY['a', 'b']", ["a", "b"]),
        "sizes": ("MAP(ARRAY['s'], ARRAY[1])", {"s": 1}),
        "pair": ("CAST(ROW(1, 'x') AS ROW(n integer, t varchar))", [1, "x"]),
        "serial": ("UUID '12151fd2-7586-11e9-8f9e-2a86e4085a59'", "12151fd2-7586-11e9-8f9e-2a86e4085a59"),
    }
    sample.run(f"CREATE TABLE things AS SELECT 1 id, {', '.join(f'{sql} {k}' for k, (sql, _) in values.items())}")
    graph = await Evaluation.of(store := opened(sample))
    (thing,) = (await store.get_nodes(["things:1", f"things:{10**30}"])).values()
    assert thing.properties == {"id": 1} | {name: value for name, (_, value) in values.items()}
    found = *await store.find_named(["blue kettle"]), *await store.search(Search(["kettle"], 5))
    assert [(each.id, each.name, each.labels) for each in found] == [("things:1", "Blue Kettle", ("things",))] * 2
    sql = "SELECT hour(zoned), hour(plain) FROM things WHERE zoned < DATE '2024-03-01' AND plain >= DATE '2024-03-01'"
    table = await graph.table(await read_sql(sql, "", graph), 9, explain=True)
    assert (table.rows, sample.run(table.statement)) == ([[23, 0]], [(23, 0)])
    graph.clock = Clock.read("", "America/New_York")
    assert (await graph.table(await read_sql(sql, "", graph), 9)).rows == [[18, 0]]


async def test_rows_with_no_key_are_told_apart_by_nothing_that_is_hidden(trino, opened):
    async def ids(*rows):
        sample = trino.sample().fill({"visits": ("page varchar(9), pay integer", rows)})
        ask, visit = await Asker.of(store := opened(sample, hide=["visits.pay"])), node("visits")
        assert await ask.rows(match(visit).returns(count(visit, distinct=True))) == [[len(rows)]]
        return {each.id async for each in all_nodes(store)}

    assert await ids(("a", 1), ("a", 1), ("b", 2)) < await ids(("c", 5), ("b", 7), ("a", 8), ("a", 9))


def test_a_question_is_answered_over_inferred_keys(trino):
    grouped = """SELECT n.name, count(*) FROM orders o JOIN customer c ON o.custkey = c.custkey
                 JOIN nation n ON c.nationkey = n.nationkey WHERE o.orderdate >= DATE '1998-01-01' GROUP BY 1"""
    with Session(trino.url("tpch/tiny")) as session:
        joins = {(*relation.src.labels[:1], *relation.dst.labels) for relation in session.schema().relations}
        assert joins >= {("lineitem", "orders"), ("orders", "customer"), ("customer", "nation"), ("nation", "region")}
        assert session.explore("How many orders are there?", timeout_seconds=300).table.rows == [[15_000]]
        table = session.query(grouped, explain=True)
    assert table.rows == sorted(trino.run(grouped)) == sorted(trino.run(table.statement))


async def test_huge_tables_with_no_statistics_are_opened_and_profiled_with_no_scan(trino):
    tables = {"include": ["orders", "customer", "nation"], "mapping": {"customer": {"key": ["custkey"]}}}
    profile = (
        await Evaluation.of(store := open_store(StoreSettings(source=trino.url("tpch/sf1000"), tables=tables)))
    ).profile
    await store.close()
    assert (profile.labels["orders"].sampled, profile.labels["orders"].seen > 1_000) == (True, True)
    assert [*profile.relations["nation"].joins] == [("customer", "nation")]


async def test_a_size_comes_from_statistics_and_a_statement_is_ended_in_the_server(trino):
    endless = "SELECT sum(totalprice) FROM sf1000.orders"

    def states():
        return [each.get("errorCode", {}).get("name") for each in trino.queries() if each["query"] == endless]

    store = open_store(StoreSettings(source=trino.url("tpch/sf1"), tables={"include": ["orders"], "infer_keys": False}))
    assert (await store.outline()).labels == {"orders": 1_500_000}
    database = store._database
    call = asyncio.create_task(database.run(lambda connection: connection.scalar(sa.text(endless))))
    await asyncio.to_thread(eventually, states)
    call.cancel()
    await asyncio.to_thread(eventually, lambda: states() == ["USER_CANCELED"])
    database._seconds = 1
    with pytest.raises(JevGraphError, match="statement_seconds"):
        await database.run(lambda connection: connection.scalar(sa.text(endless)))
    await asyncio.to_thread(eventually, lambda: states() == ["USER_CANCELED"] * 2)
    await store.close()


def test_what_cannot_be_read_is_a_clear_error_with_no_secret(trino):
    for source, reason in (
        (f"trino://me:sesame@127.0.0.1:{free_port()}/tpch/tiny", "STORE_UNAVAILABLE"),
        (f"trino://me@127.0.0.1:{trino.port}/tpch/tiny?access_token=sesame", "STORE_UNAVAILABLE"),
        (f"trino://me:sesame@127.0.0.1:{trino.port}/tpch/tiny?http_scheme=http", "STORE_UNAUTHENTICATED"),
        (trino.url("tpch/tiny?verify=sesame"), "INVALID_CONFIG"),
        (trino.url(""), "INVALID_CONFIG"),
        (trino.url("absent/tiny"), "STORE_REJECTED"),
        (trino.url("tpch/absent"), "NO_TABLES"),
    ):
        with pytest.raises(JevGraphError) as raised:
            open_store(StoreSettings(source=source))
        assert (raised.value.reason, "sesame" in raised.value.message) == (reason, False), raised.value.message
