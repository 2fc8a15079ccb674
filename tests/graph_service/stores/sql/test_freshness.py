"""A large, a wide or a changing database, through the service."""

import asyncio
import os
import sqlite3
import sys
import threading
from contextlib import asynccontextmanager, closing

import grpc
import pytest

from graph_service import StoreSettings, catalog
from graph_service.ingest.serving.file_index import cache_folder, names_family
from graph_service.query.profile import sampling, tables
from graph_service.server import graph_server
from graph_service.settings import GraphServerSettings
from graph_service.stores.sql.store import SqlStore
from graph_service.stores.table_keys import Keys
from jev_graph import Step
from jev_graph._shared.wire import read_value, step_message
from jev_graph.query import count, match, node
from jev_graph.v1 import graph_pb2 as pb
from jev_graph.v1.graph_pb2_grpc import GraphServiceStub
from service_runtime.settings import AuthSettings
from tests.graph_service.stores.sql.test_database import write
from tests.support.sql_servers import sqlite_sample

order = node("orders")


def orders(sample, rows=300):
    """One in the middle is rare, and like another."""
    listed = [(n, "returned" if n % 3 else "open", f"Town{n}", "2024-01-01") for n in range(rows)]
    listed[rows // 2 + 2] = rows // 2 + 2, "returned damaged", "Bad Ems", "2024-01-01"
    columns = "id integer PRIMARY KEY, status varchar(20), town varchar(20), day varchar(20)"
    return sample.fill(
        {"orders": (columns, listed), "notes": ("id integer PRIMARY KEY, mood varchar(9)", [(1, "calm")])}
    )


@pytest.fixture
def large(monkeypatch):
    """A few hundred rows are then many, and beyond the index of names."""
    monkeypatch.setattr(sampling, "_NODES", 50)
    for name, number in (("_MOST_ROWS", 20), ("_QUICK_CELLS", 50)):
        monkeypatch.setattr(tables, name, number)


@pytest.fixture
def wide(monkeypatch):
    monkeypatch.setattr(sys.modules[Keys.__module__], "_WIDE", 3)
    monkeypatch.setattr(tables, "_GLANCED_CELLS", 1)


@pytest.fixture
def read(monkeypatch):
    """The tables that have been sampled."""
    labels, sample_nodes = [], SqlStore.sample_nodes

    async def noted(self, label, limit):
        labels.append(label)
        return await sample_nodes(self, label, limit)

    monkeypatch.setattr(SqlStore, "sample_nodes", noted)
    return labels


@asynccontextmanager
async def served(sample, **settings):
    graphs = {"g": StoreSettings(source=sample.source, watch_seconds=0.05, tables={"max_indexed_rows": 9, **settings})}
    async with (
        graph_server(GraphServerSettings(listen="127.0.0.1:0"), AuthSettings(), graphs, {}) as address,
        grpc.aio.insecure_channel(address) as channel,
    ):
        yield GraphServiceStub(channel)


async def mentioned(graph, text):
    found = await graph.LookupSeeds(pb.LookupSeedsRequest(text=text, values=True))
    return [each.value for each in found.values]


async def columns(graph, label="orders"):
    schema = await graph.GetSchema(pb.GetSchemaRequest())
    return {each.key: each for own in schema.labels if own.label == label for each in own.properties}


async def evaluated(graph, query):
    found = await graph.Evaluate(pb.EvaluateRequest(query=query.to_message()))
    return [[read_value(cell.value) for cell in row.cells] for row in found.table.rows], list(found.warnings)


async def test_a_rare_value_is_known_and_a_new_one_is_found(new_database, large):
    sample = orders(new_database())
    async with served(sample) as graph:
        assert list((await columns(graph))["status"].values) == ["returned", "open", "returned damaged"]
        assert await mentioned(graph, "orders with status returned damaged") == ["returned damaged", "returned"]
        assert await mentioned(graph, "orders from bad ems") == ["Bad Ems"]
        await asyncio.to_thread(write, sample, "UPDATE orders SET status = 'ON_HOLD' WHERE id = 7")
        await asyncio.to_thread(write, sample, "UPDATE notes SET mood = 'glum'")
        assert await mentioned(graph, "how many are on hold, or glum?") == ["ON_HOLD", "glum"]


async def test_a_scope_binds_the_live_rows(tmp_path, large):
    people = "id INTEGER PRIMARY KEY, name TEXT", [(1, "Al"), (2, "Bo")]
    rows = [(n, 1 + n % 2, f"Town{n}") for n in range(600)]
    sales = "id INTEGER PRIMARY KEY, person_id INTEGER REFERENCES people, town TEXT", rows
    async with served(sqlite_sample(tmp_path / "d").fill({"people": people, "sales": sales})) as graph:
        request = pb.LookupSeedsRequest(text="sales in Town598 and Town599", values=True)
        scope = request.filter.scopes.add(labels=["sales"], node_id="people:1")
        scope.steps.append(step_message(Step("person", "out")))
        assert [each.value for each in (await graph.LookupSeeds(request)).values] == ["Town598"]


async def test_a_large_table_is_not_read_again_for_a_write_and_still_reads_it_rightly(tmp_path, large, read):
    sample = orders(sqlite_sample(tmp_path / "d"))
    async with served(sample) as graph:
        latest = match(order).returns(order["day"].greatest())
        assert await evaluated(graph, latest) == ([["2024-01-01"]], [])
        sample.run("UPDATE orders SET day = 'Aug 6, 2025' WHERE id = 7")
        assert await evaluated(graph, latest) == ([["Aug 6, 2025"]], [])
    assert sorted(read) == ["notes", "orders"]


async def test_a_wide_database_is_profiled_as_it_is_asked_about_and_once(tmp_path, wide, read):
    sample = orders(sqlite_sample(tmp_path / "d"))
    async with served(sample) as graph:
        assert ((await columns(graph))["town"].distinct_values < 30, sorted(read)) == (True, ["notes", "orders"])
        assert await mentioned(graph, "orders from Bad Ems") == ["Bad Ems"]
        assert ((await columns(graph))["town"].distinct_values, read[2:]) == (300, ["orders"])
    read.clear()
    async with served(sample) as graph:
        assert ((await columns(graph))["town"].distinct_values, read) == (300, [])
        sample.run("INSERT INTO orders (status) VALUES ('lost')")
        assert (await mentioned(graph, "lost orders"), read) == (["lost"], ["orders"])
    async with served(sample, hide=["orders.town"]) as graph:
        assert "town" not in await columns(graph)
    kept = [path.read_bytes() for path in cache_folder().glob(f"{names_family(sample.source)}-profile-*")]
    assert [(b"returned" in each, b"Town1" in each) for each in kept] == [(True, False)]


async def test_a_new_row_of_a_wide_database_is_found_by_its_name(tmp_path, wide):
    firms = "id INTEGER PRIMARY KEY, name TEXT, parent_id INTEGER REFERENCES firms", [(1, "Acme", None)]
    sample = orders(sqlite_sample(tmp_path / "d")).fill({"firms": firms})
    async with served(sample) as graph:
        (relation,) = (await graph.GetSchema(pb.GetSchemaRequest(brief=True))).relations
        assert (list(relation.src.labels), list(relation.dst.labels)) == (["firms"], ["firms"])
        for name in ("Acme", "Borealis"):
            seeds = (await graph.LookupSeeds(pb.LookupSeedsRequest(text=f"Who owns {name}?"))).seeds
            assert [seed.name for seed in seeds] == [name]
            sample.run("REPLACE INTO firms VALUES (2, 'Borealis', 1)")


async def until(condition):
    async with asyncio.timeout(60):
        while not await condition():
            await asyncio.sleep(0.05)


async def test_a_new_column_takes_no_restart(new_database):
    sample = orders(new_database(), 9)
    async with served(sample) as graph:
        assert "weight" not in await columns(graph)
        await asyncio.to_thread(write, sample, "ALTER TABLE orders ADD COLUMN weight integer DEFAULT 2")

        async def has_it():
            return "weight" in await columns(graph)

        await until(has_it)
        assert await evaluated(graph, match(order).returns(order["weight"].sum())) == ([[18]], [])


async def test_a_store_that_is_being_opened_when_the_service_stops_is_closed(tmp_path, monkeypatch):
    sample, stores, opening, stopping = orders(sqlite_sample(tmp_path / "d"), 9), [], asyncio.Event(), threading.Event()

    async def open_slowly(settings, _):
        opening.set()
        await asyncio.to_thread(lambda: stopping.wait(30) and stores.append(sample.open()))
        return stores[0]

    async with catalog.open_catalog({}, {"g": StoreSettings(source=sample.source, watch_seconds=0.01)}):
        monkeypatch.setattr(catalog, "open_defined", open_slowly)
        sample.run("ALTER TABLE orders ADD COLUMN weight integer")
        await asyncio.wait_for(opening.wait(), 60)
        asyncio.get_running_loop().call_soon(stopping.set)
    assert [store._database._is_closed for store in stores] == [True]


async def test_a_link_to_a_database_shows_the_rows_in_its_log_and_a_deleted_file_is_warned_of(tmp_path):
    sample = orders(sqlite_sample(tmp_path / "d"), 9)
    (link := tmp_path / "link").symlink_to(sample.source)
    with closing(sqlite3.connect(sample.source, isolation_level=None)) as writer:
        writer.execute("PRAGMA journal_mode = WAL")
        async with served(sqlite_sample(link)) as graph:
            before = (await graph.GetSchema(pb.GetSchemaRequest())).revision
            writer.execute("UPDATE orders SET status = 'lost'")
            assert (await graph.GetSchema(pb.GetSchemaRequest())).revision != before
            assert list((await columns(graph))["status"].values) == ["lost"]
            os.remove(sample.source)

            async def is_warned_of():
                return "gone" in str((await evaluated(graph, match(order).returns(count())))[1])

            await until(is_warned_of)
