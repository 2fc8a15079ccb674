import asyncio
import json
import signal
import sqlite3
import subprocess
import time
from contextlib import closing
from itertools import count

import grpc
import pytest

from graph_service import Naming, StoreSettings
from graph_service.conformance import ScopeConformance, StoreConformance, WriteConformance, records
from graph_service.stores.registry import open_store
from graph_service.stores.sqlite.loading import load_sqlite
from graph_service.stores.sqlite.pool import ConnectionPool
from graph_service.stores.sqlite.store import SqliteStore
from jev_graph import FailedPreconditionError
from jev_graph.v1.write_pb2 import WriteRequest
from jev_graph.v1.write_pb2_grpc import GraphWriteServiceStub
from tests.support.processes import COMMAND, eventually, invoke, serve


class TestSqlite(StoreConformance, WriteConformance, ScopeConformance):
    @pytest.fixture(scope="class", params=["file", "memory"])
    @staticmethod
    async def store(request, tmp_path_factory):
        if request.param == "file":
            path = tmp_path_factory.mktemp("store") / "odd ?#% name.db"
            load_sqlite(path, records, Naming())
            opened = open_store(StoreSettings(source=str(path), writable=True))
        else:
            opened = SqliteStore.in_memory(records(), Naming())
        yield opened
        await opened.close()


async def test_cancelling_a_call_stops_its_query():
    pool = ConnectionPool([sqlite3.connect(":memory:", check_same_thread=False)])
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(pool.run(lambda db: db.execute(endless).fetchone()), 0.05)
    assert await pool.run(lambda db: db.execute("SELECT 1").fetchone()) == (1,)
    await pool.close()


def query(path, sql):
    with closing(sqlite3.connect(path)) as db:
        return db.execute(sql).fetchall()


def test_load_reports_merges_and_a_second_load_changes_nothing(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/nodes.csv").write_text("id,name\n007,Bond\n007,James\n")
    (tmp_path / "in/edges.csv").write_text("from,to,type,sum\n007,NULL,paid,1\n007,NULL,paid,1\n007,NULL,paid,2\n")
    (tmp_path / "in/notes.md").write_text("not a graph")
    target = tmp_path / "g.db"
    first = json.loads(invoke("load", tmp_path / "in", "--graph", target, "--json").stdout)
    dump = query(target, "SELECT * FROM meta"), query(target, "SELECT * FROM edges")
    second = json.loads(invoke("load", tmp_path / "in", "--graph", target, "--json").stdout)
    figures = "nodes_read", "nodes_added", "edges_read", "edges_added", "edges_merged", "bare_nodes", "passed_over"
    assert [first[name] for name in figures] == [2, 1, 3, 2, 1, 1, ["notes.md"]]
    assert [second[name] for name in figures] == [2, 0, 3, 0, 3, 0, ["notes.md"]]
    assert (query(target, "SELECT * FROM meta"), query(target, "SELECT * FROM edges")) == dump
    assert query(target, "PRAGMA journal_mode") == [("delete",)]


def test_a_bad_row_leaves_the_target_as_it_was(tmp_path):
    good, bad, target = tmp_path / "good.txt", tmp_path / "bad.txt", tmp_path / "g.db"
    good.write_text("a|r|b\n")
    bad.write_text("c|r|d\n" * 6_000 + "oops\n")
    assert invoke("load", good, bad, "--graph", target).returncode == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["bad.txt", "good.txt"]
    invoke("load", good, "--graph", target)
    assert "bad.txt, line 6001" in invoke("load", bad, "--graph", target).stderr
    assert query(target, "SELECT id FROM nodes") == [("a",), ("b",)]
    assert (invoke("load", bad, "--graph", good).returncode, good.read_text()) == (1, "a|r|b\n")


def test_a_newer_store_and_a_foreign_database_are_refused(tmp_path):
    load_sqlite(tmp_path / "new.db", records, Naming())
    query(tmp_path / "new.db", "PRAGMA user_version = 4")
    query(tmp_path / "other.db", "CREATE TABLE mine (x)")
    (tmp_path / "g.txt").write_text("a|r|b")
    assert "store format 4" in invoke("schema", "--graph", tmp_path / "new.db").stderr
    assert "not a jev-graph store" in invoke("load", tmp_path / "g.txt", "--graph", tmp_path / "other.db").stderr


def test_an_old_sqlite_is_refused_before_anything_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 37, 2))
    with pytest.raises(FailedPreconditionError, match=r"needs 3\.38"):
        open_store(StoreSettings(source=str(tmp_path / "g.txt")))


async def test_the_suite_fails_a_store_that_finds_nothing():
    async def nothing(_):
        return []

    for method in ("find_named", "search"):
        store = SqliteStore.in_memory(records(), Naming())
        setattr(store, method, nothing)
        with pytest.raises(AssertionError):
            await StoreConformance().test_odd_text_stays_text(store)
        await store.close()


@pytest.fixture
def large(tmp_path):
    (tmp_path / "large.txt").write_text("".join(f"n{n % 9_000}|r|m{n}\n" for n in range(40_000)))
    return tmp_path / "large.txt"


@pytest.mark.slow
def test_a_killed_load_leaves_a_store_that_opens_whole(tmp_path, large):
    target = tmp_path / "g.db"
    load_sqlite(target, records, Naming())
    before, log = query(target, "SELECT count(*) FROM edges"), tmp_path / "g.db-wal"
    with subprocess.Popen([*COMMAND, "load", large, "--graph", target, "--quiet"]) as process:
        eventually(lambda: log.exists() and log.stat().st_size)
        process.kill()
    assert invoke("explore", "Annie", "--graph", target, "--probe", "0.1").returncode == 0
    assert query(target, "SELECT count(*) FROM edges") in (before, [(before[0][0] + 40_000,)])
    assert query(target, "PRAGMA integrity_check") == [("ok",)]


@pytest.mark.slow
def test_two_processes_index_one_file_at_once(large):
    command = [*COMMAND, "explore", "m7", "--graph", large, "--probe", "0.1", "--quiet"]
    processes = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]


def test_a_killed_server_keeps_every_acknowledged_write_whole(tmp_path):
    target, acknowledged = tmp_path / "g.db", 0
    with serve("graph", "--graph", target, "--writable") as server, grpc.insecure_channel(server.address) as channel:
        write = GraphWriteServiceStub(channel).Write
        for batch in count():
            edges = [{"type": "r", "src": f"b{batch}", "dst": f"n{n}"} for n in range(500)]
            call = write.future(WriteRequest(upsert_edges=edges))
            if batch == 5:
                time.sleep(0.005)
                server.process.send_signal(signal.SIGKILL)
            if call.exception():
                break
            acknowledged += 1
    batches = query(target, "SELECT count(*) FROM edges GROUP BY src")
    assert set(batches) == {(500,)}
    assert 5 <= acknowledged <= len(batches)
    assert query(target, "SELECT count FROM relations") == [(500 * len(batches),)]
