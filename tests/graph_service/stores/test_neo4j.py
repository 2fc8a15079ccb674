import asyncio
import gc
import json
import subprocess
import time
from functools import partial

import pytest
from neo4j import AsyncManagedTransaction
from neo4j.exceptions import SessionExpired

from graph_service import StoreSettings
from graph_service.conformance import ScopeConformance, StoreConformance, WriteConformance, records
from graph_service.stores.neo4j.database import Database, rows
from graph_service.stores.neo4j.loading import load_neo4j
from graph_service.stores.neo4j.writer import AT_PLACES
from graph_service.stores.registry import open_store
from jev_graph import Edge, Node
from jev_graph_app import explore
from tests.support.graphs import DEMO_QUESTION, texts
from tests.support.processes import COMMAND, ROOT, eventually, invoke, run

pytestmark = pytest.mark.slow
MAKERS = ROOT / "clients/app/jev_graph_app/samples/makers.json"
EVERYTHING = (
    "MATCH (n) OPTIONAL MATCH (n)-[r]->() RETURN elementId(n), properties(n), elementId(r), properties(r) ORDER BY 1"
)


class TestNeo4j(StoreConformance, WriteConformance, ScopeConformance):
    @pytest.fixture(scope="class")
    @staticmethod
    async def store(neo4j_server):
        neo4j_server.clear()
        settings = StoreSettings(**neo4j_server.settings)
        await load_neo4j(settings, records(), lambda *_: None)
        opened = open_store(settings)
        yield opened
        await opened.close()

    @pytest.mark.filterwarnings("ignore::ResourceWarning")
    async def test_cancelled_calls_end_and_leave_the_store_usable(self, store):
        """The driver leaves a socket that is cancelled while it connects for the collector to close."""
        await super().test_cancelled_calls_end_and_leave_the_store_usable(store)
        gc.collect()


async def test_an_edge_is_looked_for_between_its_ends_and_not_among_a_hubs_edges(neo4j):
    settings = StoreSettings(**neo4j.settings)
    await load_neo4j(settings, [Edge("", "in", f"n{number}", "hub") for number in range(50)], lambda *_: None)
    database = Database(settings)
    plan = await database.plan(AT_PLACES)
    await database.close()
    assert ("'Expand(Into)@" in plan, "Expand(All)" in plan) == (True, False)


def test_an_existing_database_is_explored_as_it_is_and_left_unchanged(neo4j):
    neo4j.run("""CREATE (p:Painter {name: 'Ottilie Marsh', born: date('1901-02-03'), id: 7})
                 CREATE (p)-[:PAINTED {at: point({x: 1, y: 2})}]->(:Work {title: 'Grey Estuary'})""")
    config, before = {"store": neo4j.settings}, (neo4j.run(EVERYTHING), neo4j.run("SHOW INDEXES YIELD name"))
    result = explore("who painted grey estuary?", config=config)
    assert texts(result) == ["Ottilie Marsh"]
    assert result.nodes[1].properties == {"born": "1901-02-03", "id": 7, "name": "Ottilie Marsh"}
    assert "no full-text index" in result.warnings[0]
    assert (neo4j.run(EVERYTHING), neo4j.run("SHOW INDEXES YIELD name")) == before

    assert invoke("index", "--graph", neo4j.url, env=neo4j.env).returncode == 0
    result = explore('when was Ms. Marsh born? AND (x" ~', config=config, min_confidence=0)
    assert (texts(result), result.warnings) == (["1901-02-03"], ["took 'Marsh' to mean 'Ottilie Marsh'"])


def test_load_twice_changes_nothing_and_a_bad_file_writes_nothing(neo4j, tmp_path):
    first = json.loads(invoke("load", MAKERS, "--graph", neo4j.url, "--json", env=neo4j.env).stdout)
    before = neo4j.run(EVERYTHING)
    second = json.loads(invoke("load", MAKERS, "--graph", neo4j.url, "--json", env=neo4j.env).stdout)
    assert (first["edges_added"], second["edges_added"], second["nodes_added"]) == (first["edges_read"], 0, 0)
    (tmp_path / "bad.txt").write_text("a|r|b\noops")
    (tmp_path / "clash.jsonl").write_text('{"id": "edge:FOUNDED:ada:boreal", "type": "t", "src": "a", "dst": "b"}')
    for name, said in (("bad.txt", "line 2"), ("clash.jsonl", "given to two edges")):
        assert said in invoke("load", tmp_path / name, "--graph", neo4j.url, env=neo4j.env).stderr
    assert neo4j.run(EVERYTHING) == before
    assert texts(explore(DEMO_QUESTION, config={"store": neo4j.settings})) == ["Aldmoor Polytechnic"]
    assert invoke("schema", "--graph", neo4j.url, "--diff", MAKERS, env=neo4j.env).returncode == 0


def test_a_rerun_finishes_a_killed_load(neo4j, tmp_path, monkeypatch):
    (tmp_path / "g.txt").write_text("".join(f"n{n % 100}|r|m{n}\n" for n in range(20_000)))
    monkeypatch.setenv("NEO4J_PASSWORD", neo4j.env["NEO4J_PASSWORD"])
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    arguments, edges = ("load", tmp_path / "g.txt", "--graph", neo4j.url, "--quiet"), "MATCH ()-[r]->() RETURN count(r)"
    with subprocess.Popen([*COMMAND, *arguments]) as process:
        eventually(lambda: neo4j.run(edges) != [[0]])
        process.kill()
    assert run(*arguments).returncode == 0
    assert neo4j.run(edges) == [[20_000]]


async def test_cancelling_a_read_ends_its_transaction(neo4j):
    store = open_store(StoreSettings(**neo4j.settings))
    running = "SHOW TRANSACTIONS YIELD currentQuery WHERE currentQuery STARTS WITH 'UNWIND range' RETURN 1"
    call = asyncio.create_task(
        store.database.read("UNWIND range(1, 2000000000) AS a UNWIND range(1, 999) AS b RETURN sum(b)")
    )
    await asyncio.to_thread(eventually, lambda: neo4j.run(running))
    call.cancel()
    assert await asyncio.to_thread(eventually, lambda: not neo4j.run(running))
    await store.close()


def test_a_wrong_password_is_a_clear_error(neo4j):
    done = run("schema", "--graph", neo4j.url, env={"NEO4J_PASSWORD": "hunter2"})
    assert (done.returncode, "NEO4J_PASSWORD" in done.stderr, "hunter2" in done.stderr) == (1, True, False)


def test_a_long_question_and_names_that_are_stop_words_are_searched(neo4j):
    notes = {f"note{number}": "nothing" for number in range(40)}
    neo4j.run("CREATE (:Book {name: 'It'})<-[:WROTE]-(a:Author {name: 'Will'}) SET a += $notes", notes=notes)
    invoke("index", "--graph", neo4j.url, env=neo4j.env)
    ask = partial(explore, config={"store": neo4j.settings}, decider="rules")
    assert (texts(ask("Who wrote It?")), texts(ask("What did Will write?"))) == (["Will"], ["It"])
    padding = "amber badger cellar dagger ember fennel garnet hammer indigo jasper kettle lantern marble nettle"
    assert ask(f"Who wrote It with {padding.title()}?").seeds[0].name == "It"


async def test_a_cluster_with_no_leader_is_waited_for(neo4j):
    database, elected = Database(StoreSettings(**neo4j.settings)), time.monotonic() + 5

    async def work(transaction):
        if time.monotonic() < elected:
            raise SessionExpired("no longer the leader")
        return await rows(transaction, "RETURN 1")

    assert await database.write(work) == [[1]]
    await database.close()


async def test_reading_needs_no_right_to_show_indexes(neo4j, monkeypatch):
    """Community Edition has no roles, so the statements themselves are looked at."""
    settings, statements, run_statement = StoreSettings(**neo4j.settings), [], AsyncManagedTransaction.run
    await load_neo4j(settings, [Node("own-id", name="Auk")], lambda *_: None)
    monkeypatch.setattr(
        AsyncManagedTransaction, "run", lambda t, q, *a: statements.append(q) or run_statement(t, q, *a)
    )
    opened = open_store(settings)
    assert [node.id for node in await opened.find_named(["Auk"])] == ["own-id"]
    await opened.outline()
    await opened.close()
    assert statements
    assert not any("SHOW" in statement for statement in statements)
