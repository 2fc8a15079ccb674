import json
import re
import shutil
import sqlite3
import subprocess
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graph_service.memory import meaning
from graph_service.stores.batch import Batch
from graph_service.stores.naming import Naming
from graph_service.stores.sqlite.store import connect
from graph_service.stores.sqlite.writer import writing
from jev_graph import Client, FailedPreconditionError, JevGraphError, PermissionDeniedError
from jev_graph.memory import Memory
from jev_graph_app import open_memory
from tests.memory.test_memory import SAMPLE, checked
from tests.support.graph_files import json_lines, save
from tests.support.graphs import texts
from tests.support.processes import invoke, program, serve

TEXTS = ["[User] Drinks green tea.", "[User] Drinks black coffee.", "[Agent] Suggested mint tea."]
STEPS = st.lists(
    st.tuples(
        st.sampled_from(["add", "add", "add", "forget", "erase"]),
        st.sampled_from(["me", "me", "them", "they"]),
        st.sampled_from(TEXTS),
        st.integers(1, 3),
    ),
    min_size=4,
    max_size=10,
)


def act(memory, user, verb, text, day):
    if verb == "add":
        return memory.add(text, user=user, agent="bot", scene=f"room {day % 2}", at=f"2026-03-0{day}")
    return memory.forget(text, user=user) if verb == "forget" else memory.erase(user)


def seen_by(memory, user):
    """All but the time of writing and the user's own id."""
    seen = [list(memory.memories(user=user))]
    for whose in ({"owner": user}, {"owner": "bot", "user": user}, {"owner": user, "scene": "room 1"}):
        for question, options in (("tea", {}), ("What happened on 2026-03-02?", {}), ("cofee", {"decider": "rules"})):
            try:
                result = memory.recall(question, **whose, **options)
                seen.append((result.answers, result.nodes, result.seeds, result.warnings, result.cuts))
            except JevGraphError as error:
                seen.append((error.message, error.metadata))
    return re.sub(r"'exported_at': '[^']*'", "", repr(seen).replace(user, "me"))


def others_change_nothing(shared, alone, examples):
    @settings(max_examples=examples)
    @given(STEPS)
    def check(steps):
        me = uuid.uuid4().hex
        for verb, who, *rest in steps:
            outcome = act(shared, me if who == "me" else who, verb, *rest)
            assert who != "me" or outcome == act(alone, me, verb, *rest)
        assert seen_by(shared, me) == seen_by(alone, me)
        shared.erase(me), alone.erase(me)

    check()


@pytest.mark.slow
def test_other_users_change_nothing_on_sqlite(tmp_path):
    with open_memory(tmp_path / "shared.db") as shared, open_memory(tmp_path / "alone.db") as alone:
        others_change_nothing(shared, alone, 30)
    assert checked(tmp_path / "shared.db")["problems"] == []


def race(one, other):
    with ThreadPoolExecutor(2) as pool:
        for turn in range(15):
            text = f"[User] Saw {turn} herons."
            one.add(text, user="ana", agent="bot", scene="desk")
            both = (
                pool.submit(one.forget, text, owner="ana"),
                pool.submit(other.add, text, user="ben", agent="bot", scene="desk"),
            )
            assert all(each.result() for each in both)
    assert (len(list(one.memories(owner="ben"))), list(one.memories(owner="ana"))) == (15, [])


def test_forgetting_never_takes_what_another_adds_meanwhile(tmp_path):
    with open_memory(tmp_path / "m.db") as one, open_memory(tmp_path / "m.db") as other:
        race(one, other)


@pytest.mark.slow
# The driver's own thread may use `random` while an example is drawn.
@pytest.mark.filterwarnings("ignore:Do not use the `random` module inside strategies")
def test_neo4j_keeps_users_apart_too(neo4j, tmp_path):
    config = {"store": {"password": neo4j.settings["password"]}}
    with open_memory(neo4j.url, config=config) as shared, open_memory(tmp_path / "alone.db") as alone:
        race(shared, shared)
        assert not shared.forget("Never said.", owner="nobody")
        assert neo4j.run("MATCH (n) WHERE size(labels(n)) = 1 RETURN count(n)") == [[0]]
        others_change_nothing(shared, alone, 6)
        with pytest.raises(FailedPreconditionError, match="only a SQLite store"):
            shared.erase("ben", scrub=True)


def test_an_erased_user_is_in_no_byte_of_the_file(tmp_path):
    store = tmp_path / "memory.db"
    assert invoke("load", SAMPLE, "--graph", store).returncode == 0
    with open_memory(store) as memory:
        where = {"agent": "juno", "scene": "study", "at": "2026-05-05"}
        memory.add("[User] Likes rain.", user="mira", conversation="quokka-chat", **{**where, "at": "2019-09-09"})
        memory.add("[User] Likes rain.", user="ben", **where)
        memory.add("[Agent] Booked the zygomatic scan.", user="mira", **where)
        memory.add("[Agent] Booked a table.", user="ben", **where)
    exported = invoke("memory", "list", "--graph", store, "--user", "mira", "--json").stdout.splitlines()
    assert {"[User] Likes rain.", "[Agent] Booked the zygomatic scan."} < {json.loads(e)["text"] for e in exported}
    traces = [word.encode() for word in ("zygomat", "quokka", "peanut", "oolong", "caffeine", "汤圆", "char:mira")]
    assert all(trace in store.read_bytes() for trace in traces)
    assert "scrubbed" in invoke("memory", "erase", "--user", "mira", "--graph", store).stdout
    assert [t for t in traces if any(t in file.read_bytes() for file in tmp_path.iterdir())] == []
    with open_memory(store) as memory:
        assert [each.at for each in memory.memories(user="ben")] == ["2026-05-05T00:00:00Z"] * 2
        assert "dentist" in texts(memory.recall("dentist", owner="juno"))[0]
    assert checked(store)["problems"] == []


def test_erasing_a_user_with_an_agents_id_leaves_what_the_agent_holds_for_others(tmp_path):
    store = tmp_path / "memory.db"
    assert invoke("load", SAMPLE, "--graph", store).returncode == 0
    with open_memory(store) as memory:
        memory.add("[Agent] Booked a table.", user="ben", agent="juno", scene="desk")
        before, nodes = list(memory.memories()), ids_in(store)
        memory.add("[User] Is called Juno too.", user="juno", agent="juno", scene="attic", at="2020-01-01")
        erased = memory.erase("juno")
        assert (erased, erased.scrubbed, list(memory.memories())) == (1, True, before)
        assert erased.unattributed == sum(not each.user for each in before) > 0
    assert ids_in(store) == nodes
    said = invoke("memory", "erase", "--user", "nobody", "--graph", store).stdout
    assert f"whom they were with: {erased.unattributed}." in said


def ids_in(store):
    with closing(sqlite3.connect(store)) as db:
        return {node_id for (node_id,) in db.execute("SELECT id FROM nodes")}


def test_a_claim_goes_with_the_last_memory_that_it_rests_on(tmp_path):
    store, where = tmp_path / "memory.db", {"agent": "bot", "scene": "desk", "at": "2026-01-01"}
    with open_memory(store) as memory:
        tea, coffee = (memory.add(text, user="ana", **where) for text in TEXTS[:2])
        memory.add(TEXTS[0], user="ben", **where)
    plain, records = ids_in(store), [{"id": "topic:drinks", "labels": ["Topic"]}]
    for user, claim, evidence in (("ana", "tea", [tea]), ("ana", "both", [tea, coffee]), ("ben", "his", [tea])):
        path = [f"char:{user}", f"dom:{user}", f"pred:{user}", f"claim:{claim}", "topic:drinks"]
        types = "HAS_DOMAIN", "HAS_PREDICATE", "HAS_CLAIM", "ABOUT"
        records += [{"src": path[at], "type": kind, "dst": path[at + 1]} for at, kind in enumerate(types)]
        records += [{"src": path[3], "type": "EVIDENCED_BY", "dst": each} for each in evidence]
    assert invoke("load", save(tmp_path / "more", {"c.jsonl": json_lines(*records)}), "--graph", store).returncode == 0
    bens = {"topic:drinks", "dom:ben", "pred:ben", "claim:his"}
    with open_memory(store) as memory:
        memory.forget(tea, owner="ana")
        assert ids_in(store) - plain == bens | {"dom:ana", "pred:ana", "claim:both"}
        memory.forget(coffee)
        assert ids_in(store) - plain == bens
        memory.forget(tea)
        assert ids_in(store) - plain == set()


@pytest.mark.parametrize("by_earlier_release", [False, True])
def test_a_conversation_does_not_outlast_forget_and_erase(tmp_path, by_earlier_release):
    store = tmp_path / "memory.db"
    with open_memory(store) as memory:
        memory.add(TEXTS[2], user="ben", agent="bot", scene="desk")
        said = memory.add("[Agent] Booked a scan.", user="ana", agent="bot", scene="desk", conversation="quokka-chat")
        if not by_earlier_release:
            memory.forget(said)
            assert "conv:quokka-chat" not in ids_in(store)
    if by_earlier_release:
        with closing(connect(store, "rw")) as db, writing(db, "", Naming()) as writer:
            writer.write(Batch(delete_nodes=[said]))
    with open_memory(store) as memory:
        memory.erase("ana")
        assert [each.text for each in memory.memories()] == [TEXTS[2]]
    assert not any(b"quokka" in file.read_bytes() for file in tmp_path.iterdir())


def test_a_store_of_the_first_release_recalls_and_keeps_its_owners_apart(tmp_path, monkeypatch):
    store = shutil.copy(Path(__file__).parents[1] / "compatibility/stored/memory-1.db", tmp_path)

    def check(memory):
        assert texts(memory.recall("What is her job?", owner="ana"))[0] == "[User] Works as a dentist."
        assert texts(memory.recall("recipe", owner="bot")) == ["[Agent] Promised to find a recipe."]
        (bens,) = memory.memories(owner="ben")
        assert (bens.conversation, bens.scene, bens.at) == ("b-7", "ben-home", "2026-02-09T11:00:00Z")

    with open_memory(store, writable=False) as memory:
        check(memory)
    assert "Every memory" in invoke("memory", "index", "--graph", store).stdout
    monkeypatch.delattr(meaning.Embedder, "stored")
    with open_memory(store) as memory:
        check(memory)


@pytest.mark.slow
def test_a_token_bound_to_an_owner_reaches_nothing_else(tmp_path):
    anas, admins = "a" * 20, "z" * 20
    everything = {"graphs": ["default"], "access": ["read", "write"]}
    config = {"auth": {"tokens": [{"token": anas, "owner": "ana", **everything}, {"token": admins, **everything}]}}
    own_token = {**config, "explorer_service": {"graph_token": admins}, "decider": "rules"}
    with (
        serve("graph", "--graph", tmp_path / "m.db", "--writable", config=config) as graph,
        serve("explorer", "--graph-service", graph.address, config=own_token) as explorer,
        Memory(graph.address, token=admins) as admin,
        Memory(graph.address, token=anas) as direct,
        Memory(graph.address, explorer.address, token=anas) as forwarded,
        Client(explorer.address, token=anas) as client,
    ):
        where = {"agent": "bot", "scene": "desk"}
        theirs = admin.add("[User] Drinks black tea.", user="ben", **where)
        admin.add("[Agent] Sold ben some tea.", user="ben", **where)

        def call(method, **request):
            command = [
                program("grpcurl"),
                "-plaintext",
                "-H",
                f"authorization: Bearer {anas}",
                "-d",
                json.dumps(request),
            ]
            return json.loads(
                subprocess.check_output([*command, graph.address, f"jev_graph.v1.MemoryService/{method}"])
            )

        call("Add", memories=[{"text": TEXTS[0], "user": "ana", **where}])
        assert [each["text"] for each in call("Recall", question="tea")["memories"]] == TEXTS[:1]
        for memory in (direct, forwarded):
            assert [texts(memory.recall("tea", owner=owner)) for owner in (None, "ben", "bot")] == [TEXTS[:1], [], []]
            assert ([each.text for each in memory.memories()], memory.forget(theirs)) == (TEXTS[:1], False)
        for refused in (
            lambda: forwarded.recall("tea", user="ben"),
            lambda: direct.erase("ben"),
            lambda: direct.add(TEXTS[1], user="ben", **where),
            lambda: direct.add("Owes ana money.", user="ana", agent="ben", scene="desk"),
            lambda: client.explore("tea"),
            client.schema,
        ):
            with pytest.raises(PermissionDeniedError):
                refused()
