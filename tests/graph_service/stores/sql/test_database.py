"""The user's database is only read, is read live, and keeps its password."""

import asyncio
import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest
import sqlalchemy as sa
from sqlalchemy.dialects import registry
from sqlalchemy.dialects.sqlite.pysqlite import SQLiteDialect_pysqlite

from graph_service import Search, StoreSettings
from graph_service.conformance.queries import Asker
from graph_service.settings import shown_source
from graph_service.stores.registry import open_store
from graph_service.stores.sql import name_index
from graph_service.stores.sql.database import _THREADS
from jev_graph import JevGraphError, UnavailableError
from jev_graph.query import count, match, node
from jev_graph_app import Session
from tests.support.graphs import texts
from tests.support.processes import eventually, free_port, run
from tests.support.sql_servers import PASSWORD, duckdb_sample, sqlite_sample

TOWNS = {
    "town": (
        "id integer PRIMARY KEY, name varchar(40), mayor varchar(40)",
        [(1, "Lindau", "Ute"), (2, "Arles", "Yves")],
    )
}
NUMBERS = {"n": ("v integer PRIMARY KEY", [(number,) for number in range(300)])}
ENDLESS = sa.text("SELECT sum(a.v + b.v + c.v + d.v + e.v) FROM n a, n b, n c, n d, n e")


async def test_no_statement_can_write(new_database, opened):
    sample = new_database().fill(TOWNS)
    database = opened(sample)._database
    for statement in ("DELETE FROM town", "CREATE TABLE ours (x integer)"):
        with pytest.raises(JevGraphError, match=r"(?i)read.?only"):
            await database.run(lambda connection, sql=statement: connection.execute(sa.text(sql)))
    assert await database.run(lambda connection: connection.scalar(sa.text("SELECT count(*) FROM town"))) == 2


async def test_a_slow_statement_is_ended(new_database, opened):
    database = opened(new_database().fill(NUMBERS), statement_seconds=1)._database
    # The thread that timed the opening has ended, so another must start.
    await asyncio.to_thread(eventually, lambda: not database._is_timing)
    with pytest.raises(JevGraphError, match="statement_seconds") as raised:
        await database.run(lambda connection: connection.scalar(ENDLESS))
    assert raised.value.reason == "LIMIT_EXCEEDED"


async def test_cancelling_stops_the_statement_in_the_database(new_database, opened):
    database = opened(new_database().fill(NUMBERS), statement_seconds=3_600)._database
    call = asyncio.create_task(database.run(lambda connection: connection.scalar(ENDLESS)))
    await asyncio.to_thread(eventually, lambda: any(each._running for each in list(database._calls)))
    await asyncio.sleep(0.05)
    call.cancel()
    # A call ends only when the database has answered its statement.
    await asyncio.to_thread(eventually, lambda: not database._calls)
    assert await database.run(lambda connection: connection.scalar(sa.text("SELECT count(*) FROM n"))) == 300


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
@pytest.mark.parametrize("fate", ["deleted", "replaced"])
async def test_calls_at_once_all_read_the_file_that_was_opened(tmp_path, opened, journal, fate):
    sample = sqlite_sample(tmp_path / "d").fill(TOWNS)
    sample.run(f"PRAGMA journal_mode = {journal}")
    database, all_connected = opened(sample)._database, threading.Barrier(_THREADS, timeout=30)
    os.remove(sample.source)
    if fate == "replaced":
        os.rename(sqlite_sample(tmp_path / "other").fill(NUMBERS).source, sample.source)

    def towns(connection):
        all_connected.wait()
        return connection.scalar(sa.text("SELECT count(*) FROM town"))

    with database.connection():
        assert await asyncio.gather(*(database.run(towns) for _ in range(_THREADS))) == [2] * _THREADS


async def test_closing_leaves_no_connection_open_whichever_thread_has_it(new_database):
    database, closed = new_database().fill(TOWNS).open()._database, []
    sa.event.listen(database._engine, "close", lambda connection, _: closed.append(connection))
    with database.connection() as connection:
        own, (call,) = connection.connection.dbapi_connection, database._calls
        awaited, wait = threading.Event(), call.ended.wait
        call.ended.wait = lambda *seconds: awaited.set() or wait(*seconds)
        closing = asyncio.get_running_loop().run_in_executor(None, database.close)
        assert awaited.wait(30)
    await closing
    assert own in closed
    with pytest.raises(UnavailableError, match="closed"), database.connection():
        pass


def write(sample, statement):
    if sample.kind != "duckdb":
        return sample.run(statement)
    # Its file is ours until we have been idle for a moment, and one process cannot open it in two ways.
    script = [sys.executable, "-c", "import duckdb, sys; duckdb.connect(sys.argv[1]).execute(sys.argv[2])"]
    return eventually(lambda: not subprocess.run([*script, sample.source, statement], capture_output=True).returncode)


def test_a_changed_row_shows_in_the_next_answer(new_database):
    sample, town = new_database().fill(TOWNS), node("town")
    with Session(sample.source) as session:
        assert texts(session.explore("Who is the mayor of Lindau?"))[0] == "Ute"
        write(sample, "UPDATE town SET name = 'Meersburg', mayor = 'Kai' WHERE id = 1")
        assert texts(session.explore("Who is the mayor of meersburg?"))[0] == "Kai"
        assert session.query(match(town).where(town["mayor"] == "Kai").returns(count())).to_dict()["rows"] == [[1]]
        with pytest.raises(JevGraphError) as raised:
            session.explore("Lindau")
    assert raised.value.reason == "NO_SEED"


@pytest.mark.parametrize("make", [sqlite_sample, pytest.param(duckdb_sample, marks=pytest.mark.slow)])
def test_a_file_and_its_folder_are_left_as_they_were(make, tmp_path):
    sample = make(tmp_path / "towns.db").fill(TOWNS)
    before = Path(sample.source).read_bytes()
    with Session(sample.source) as session:
        assert texts(session.explore("Who is the mayor of Arles?"))[0] == "Yves"
    assert (os.listdir(tmp_path), Path(sample.source).read_bytes()) == (["towns.db"], before)
    with pytest.raises(JevGraphError) as raised:
        open_store(StoreSettings(source=f"{sample.kind}:///{sample.source}", writable=True))
    assert raised.value.reason == "READ_ONLY"


async def test_the_index_is_bounded_kept_and_renewed_and_rows_beyond_it_are_found(tmp_path, opened, monkeypatch):
    monkeypatch.setattr(name_index, "_KEPT_ROWS", 0)
    monkeypatch.setenv("JEV_GRAPH_CACHE", str(tmp_path / "cache"))
    rows = [(number, f"Firm{number} Works") for number in range(50)]
    sample = sqlite_sample(tmp_path / "d").fill({"firm": ("id INTEGER PRIMARY KEY, name TEXT", rows), **TOWNS})

    async def searched(store, word):
        return [each.id for each in await store.search(Search([word], 5))]

    store = opened(sample, max_indexed_rows=12)
    assert [await searched(store, word) for word in ("arles", "firm9", "firm10")] == [["town:2"], ["firm:9"], []]
    assert [each.id for each in await store.find_named(["firm40 works"])] == ["firm:40"]
    (index,) = (tmp_path / "cache").rglob("*.sqlite")
    made = index.stat().st_mtime_ns
    assert (await searched(opened(sample, max_indexed_rows=12), "arles"), index.stat().st_mtime_ns) == (
        ["town:2"],
        made,
    )
    sample.run("UPDATE town SET name = 'Saint Remy' WHERE id = 2")
    async with asyncio.timeout(60):
        while not await searched(store, "remy"):
            await asyncio.sleep(0.01)
    assert not index.exists()


class OtherDialect(SQLiteDialect_pysqlite):
    name, supports_statement_cache = "other", True


async def test_any_installed_dialect_is_accepted(tmp_path):
    registry.impls["other"] = lambda: OtherDialect
    store, town = (
        open_store(StoreSettings(source=f"other:///{sqlite_sample(tmp_path / 'd').fill(TOWNS).source}")),
        node("town"),
    )
    ask = await Asker.of(store)
    assert await ask.rows(match(town).where(town["id"] > 1).returns(town)) == [["Arles"]]
    assert await ask.rows(match(town).where(town["mayor"].contains("UT").ignore_case()).returns(town)) == [["Lindau"]]
    await store.close()
    with pytest.raises(JevGraphError, match="install its SQLAlchemy dialect"):
        open_store(StoreSettings(source="nosuchdb://host/db"))


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("postgresql://me:sesame@127.0.0.1:{}/db", "STORE_UNAVAILABLE"),
        ("mysql://me:sesame@127.0.0.1:{}/db", "STORE_UNAVAILABLE"),
        ("postgresql://me:open@sesame@127.0.0.1:{}/db", "INVALID_CONFIG"),
        ("postgresql://me:sesame/127.0.0.1:{}/db", "INVALID_CONFIG"),
        ("postgresql://127.0.0.1:{}/db?password=sesame", "STORE_UNAVAILABLE"),
        ("postgresql:/me:sesame@127.0.0.1:{}/db", "NO_SUCH_FILE"),
        ("postgress://me:sesame@127.0.0.1:{}/db", "INVALID_CONFIG"),
    ],
)
def test_a_password_is_in_no_error_and_no_shown_setting(source, reason):
    settings = StoreSettings(source=source.format(free_port()))
    with pytest.raises(JevGraphError) as raised:
        open_store(settings)
    assert raised.value.reason == reason
    assert "sesame" not in f"{raised.value!r} {settings!r} {settings.model_dump_json()} {shown_source(settings.source)}"


@pytest.mark.slow
@pytest.mark.parametrize("server", ["postgres", "mariadb"])
def test_a_password_reaches_no_log_and_no_cache(server, request, tmp_path):
    rows = [(number, f"Firm{number}") for number in range(6_000)]
    sample = (
        request.getfixturevalue(server).sample().fill({"firm": ("id integer PRIMARY KEY, name text", rows), **TOWNS})
    )
    (tmp_path / "config.yaml").write_text(json.dumps({"log": {"level": "debug"}}))
    asking = "--config", tmp_path / "config.yaml", "explore", "Who is the mayor of Arles?", "--json", "--graph"
    done = run(*asking, sample.source, env={"JEV_GRAPH_CACHE": str(tmp_path / "cache")})
    refused = run(*asking, sample.source.replace(PASSWORD, f"{PASSWORD}x"))
    (index,) = (tmp_path / "cache").rglob("*.sqlite")
    assert (
        json.loads(done.stdout)["answers"][0]["text"],
        "STORE_UNAUTHENTICATED" in refused.stdout + refused.stderr,
    ) == ("Yves", True)
    assert PASSWORD not in f"{done.stdout} {done.stderr} {refused.stdout} {refused.stderr} {index} {index.read_bytes()}"
