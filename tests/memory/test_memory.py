import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files

import pytest

from explorer_service import Decision
from jev_graph import FailedPreconditionError, InvalidArgumentError, NotFoundError
from jev_graph.memory import Memory
from jev_graph.memory._scopes import recall_scopes
from jev_graph_app import Session, open_memory
from tests.support.graphs import assert_sound, texts
from tests.support.processes import COMMAND, invoke, serve

SAMPLE = files("jev_graph_app") / "samples/memory.json"
TEA, TEA_ID = "[User] 觉得普洱茶能让自己更清醒。", "mem:8eeee526ba66c7c0259fe721a756e709"
WHO = {"user": "ana", "agent": "bot", "scene": "desk"}
FLAGS = ["--user", "xnne", "--agent", "bot", "--scene", "desk"]
CLAIM_TYPES = {"ABOUT", "EVIDENCED_BY", "HAS_CLAIM", "HAS_DOMAIN", "HAS_PREDICATE"}


def mem0(text, user="ana", **payload):
    return {"id": "p-1", "payload": {"data": text, "user_id": user, "agent_id": "bot", "scene_id": "desk", **payload}}


def around(graph, node_id, config=None):
    """All that lies within two hops."""
    with Session(graph, config=config) as session:
        result = session.explore("all", seed_ids=[node_id], probe_score=0.9, max_depth=2)
    return {node.id: node for node in result.nodes}, {edge.id: edge for edge in result.edges}


def checked(graph, env=None):
    done = invoke("memory", "check", "--graph", graph, "--json", env=env)
    assert done.stdout, done.stderr
    report = json.loads(done.stdout)
    assert done.returncode == bool(report["problems"])
    return report


@pytest.fixture
def memory(tmp_path):
    with open_memory(tmp_path / "memory.db") as opened:
        yield opened


def test_a_memory_gets_the_documented_ids_and_provenance(tmp_path):
    store, at = tmp_path / "new/memory.db", "2026-02-27T23:04:58.662893-08:00"
    assert invoke("memory", "add", TEA, "--graph", store, *FLAGS, "--at", at).stdout == f"{TEA_ID}\n"
    nodes, edges = around(store, TEA_ID)
    assert {"conv:2026-02-28", "scene:desk", "char:xnne", "user:xnne"} <= nodes.keys()
    assert nodes[TEA_ID].properties["data"] == TEA
    owning = edges[f"edge:OWNS_MEMORY:char:xnne:{TEA_ID}"]
    assert owning.properties == {
        **{key: getattr(owning, key) for key in ("id", "type", "src", "dst")},
        "created_at": at,
        "exported_at": nodes[TEA_ID].properties["exported_at"],
        "processed_key": TEA_ID[4:],
        "source_point_id": nodes[TEA_ID].properties["point_id"],
    }
    acting = edges["edge:ACTOR:user:xnne:char:xnne"].properties
    assert (acting["source_point_id"], acting["processed_key"]) == ("metadata", f"metadata_{acting['exported_at']}")
    report = checked(store)
    assert report["problems"] == []
    assert {name for name, count in report["edge_counts"].items() if not count} == CLAIM_TYPES

    compared = invoke("schema", "--graph", store, "--diff", "sample:memory", "--json")
    differences = json.loads(compared.stdout)["differences"]
    assert {each["name"] for each in differences if each["kind"] == "type"} == CLAIM_TYPES
    assert not [each for each in differences if each["kind"] in ("direction", "ends")]


@pytest.mark.slow
def test_eight_processes_leave_one_of_each_and_the_first_time(tmp_path):
    store = tmp_path / "memory.db"
    command = [*COMMAND, "memory", "add", TEA, "--graph", store, *FLAGS, "--conversation", "c", "--at"]
    writers = [subprocess.Popen([*command, f"2026-01-0{day}"], stdout=subprocess.DEVNULL) for day in range(1, 9)]
    assert [writer.wait() for writer in writers] == [0] * 8
    nodes, edges = first = around(store, TEA_ID)
    own = [edge for edge in edges.values() if TEA_ID in (edge.src, edge.dst)]
    assert {record.properties["created_at"] for record in own} == {nodes[TEA_ID].properties["created_at"]}
    assert sum(checked(store)["edge_counts"].values()) == 10
    assert subprocess.run([*command, "2020-01-01"], capture_output=True).returncode == 0
    assert around(store, TEA_ID) == first


def test_a_memory_is_recalled_at_once_and_gone_once_forgotten(memory):
    assert memory.recall("kayak").answers == []
    long = "[User] " + "Talked at length about nothing much. " * 20 + "Then bought a kayak."
    for text, question in ((long, "Who bought a kayak?"), (TEA, "什么茶让人清醒？"), ("养了一只猫。", "我的猫呢？")):
        node_id = memory.add(text, **WHO)
        result = memory.recall(question)
        assert (result.answers[0].node_id, result.answers[0].text) == (node_id, text)
        assert memory.forget(text if text == TEA else node_id)
        assert memory.recall(question).answers == []
        assert not memory.forget(node_id)


def test_forgetting_for_one_owner_leaves_it_to_another(memory):
    for user in ("ana", "ben"):
        memory.add(TEA, **{**WHO, "user": user})
    assert not memory.forget(TEA, owner="cy")
    assert memory.forget(TEA, owner="ana")
    assert [texts(memory.recall("普洱茶", owner=owner)) for owner in ("ana", "ben")] == [[], [TEA]]
    assert memory.forget(TEA, owner="ben")
    assert texts(memory.recall("普洱茶")) == []


def test_a_memory_is_found_among_many_that_share_its_words(memory):
    wanted = "[User] Left the red kettle upstairs."
    crowd = ("red kettle outside", "blue kettle upstairs", "red lamp upstairs")
    memory.import_mem0([mem0(wanted), *(mem0(f"[User] Saw {n} {what}.", "ben") for n in range(450) for what in crowd)])
    assert texts(memory.recall("red kettle upstairs"))[0] == wanted
    assert texts(memory.recall("kettle", owner="ana")) == [wanted]


def keeps_owners_apart(graph, config, system_one, deciders):
    config = {**config, **system_one.config()}
    secrets = ("oolong", "espresso", "peanuts", "Rotterdam", "caffeine", "汤圆", "助眠", "Almanac")
    with open_memory(graph, config=config) as memory:
        memory.add("[User] Keeps loose tea in the kitchen.", user="ben", agent="juno", scene="study", at="2026-03-01")
        questions = ("tea", "What does ben drink?", "2026-03-01", "mira juno study", "PREFERS_TOPIC daily", "habits")
        for question in questions:
            for decider in deciders:
                result = memory.recall(question, owner="ben", decider=decider)
                assert not [word for word in secrets if word in repr((result, result.events))]
        assert system_one.requests
        assert not [word for word in secrets if word in json.dumps(system_one.requests, ensure_ascii=False)]
        assert texts(memory.recall("tea", owner="ben", decider="local")) == ["[User] Keeps loose tea in the kitchen."]
        assert sum("tea" in text for text in texts(memory.recall("tea", decider="local"))) == 2
        assert "peanuts" in texts(memory.recall("food safety", owner="mira", scene="kitchen", decider="local"))[0]
        assert memory.recall("food safety peanuts", scene="study", decider="local").answers == []
        theirs = memory.recall("peanuts", decider="local").answers[0].node_id
        with pytest.raises(NotFoundError, match="no node with the id"):
            memory.recall("anything", owner="ben", seed_ids=[theirs])
        with pytest.raises(NotFoundError) as refusal:
            memory._explorer.explore("peanu oolon", scopes=recall_scopes("ben", None))
        assert not [word for word in secrets if word in str(refusal.value)]


def test_recall_for_one_owner_shows_no_one_anothers_memory(tmp_path, system_one):
    assert invoke("load", SAMPLE, "--graph", tmp_path / "memory.db").returncode == 0
    keeps_owners_apart(tmp_path / "memory.db", {}, system_one, ("jev", "local", "probe"))


def test_a_decider_sees_no_example_from_outside_the_scopes():
    class Spy:
        def decide(self, context):
            seen.append(repr(context.schema))
            return Decision("stop")

    seen = []
    with Session("sample:memory", decider=Spy()) as session:
        session.explore("dentist")
        session.explore("dentist", scopes=recall_scopes("juno", None))
    assert ["peanuts" in schema for schema in seen] == [True, False]


@pytest.mark.slow
def test_live_and_offline_data_share_a_neo4j_graph(neo4j, system_one):
    config = {"store": {"password": neo4j.settings["password"]}}
    with open_memory(neo4j.url, config=config) as memory, ThreadPoolExecutor(8) as pool:
        assert set(pool.map(lambda _: memory.add(TEA, user="xnne", agent="bot", scene="desk"), range(8))) == {TEA_ID}
        assert texts(memory.recall("普洱茶", owner="xnne")) == [TEA]
    assert neo4j.run("MATCH ()-[r]->() RETURN count(r)") == [[10]]
    query = "MATCH (:Node:Character)-[r:OWNS_MEMORY]->(m:Node:MemoryItem) RETURN r.id, keys(r), keys(m)"
    ((edge_id, keys, node_keys),) = neo4j.run(query)
    assert edge_id == f"edge:OWNS_MEMORY:char:xnne:{TEA_ID}"
    assert {*keys} == {"id", "type", "src", "dst", "created_at", "exported_at", "processed_key", "source_point_id"}
    assert {*node_keys} == {"id", "name", "display", "data", "payload_hash", "point_id", "created_at", "exported_at"}
    assert invoke("load", SAMPLE, "--graph", neo4j.url, env=neo4j.env).returncode == 0
    report = checked(neo4j.url, neo4j.env)
    assert (report["problems"], all(report["edge_counts"].values())) == ([], True)
    keeps_owners_apart(neo4j.url, config, system_one, ("jev",))
    with open_memory(neo4j.url, config=config) as memory:
        assert memory.forget(TEA)
        assert texts(memory.recall("普洱茶")) == []


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    store = tmp_path_factory.mktemp("crowded") / "memory.db"
    assert invoke("load", SAMPLE, "--graph", store).returncode == 0
    with open_memory(store) as memory:
        about = {"agent_id": "juno", "scene_id": "study", "created_at": "2026-03-02"}
        memory.import_mem0(
            mem0(f"[{who}] Counted {n} sheep.", "mira", **about) for n in range(150) for who in ("User", "Agent")
        )
    with Session(store) as session:
        yield session


@pytest.mark.parametrize(
    ("question", "word"),
    [
        ("What is she allergic to?", "peanuts"),
        ("What does mira drink in the afternoon?", "oolong"),
        ("What do you remember about oolong tea?", "oolong"),
        ("what did juno promise about the dentist", "dentist"),
        ("What does mira say about her knee in the kitchen?", "knee"),
        ("周末喜欢做什么？", "水彩"),
        ("她的猫叫什么？", "汤圆"),
        ("What is the evidence for food safety?", "peanuts"),
        ("What does juno think of Ilse Varga?", "gloomy"),
        ("助眠方法有什么证据？", "雨声"),
        ("Who owns the memory about peanuts?", "mira"),
    ],
)
def test_plain_explore_finds_the_memory_and_no_hub_floods_it(crowded, question, word):
    result = crowded.explore(question)
    assert_sound(result)
    assert word in result.answers[0].text
    assert sum("sheep" in node.name for node in result.nodes) <= 3


def test_a_topic_leads_through_its_claim_to_the_evidence(crowded):
    result = crowded.explore("caffeine habits")
    assert len(result.answers) == 2
    assert {tuple(map(str, answer.paths[0].steps)) for answer in result.answers} == {("<-ABOUT-", "-EVIDENCED_BY->")}


def test_incremental_exports_load_and_name_their_missing_ends(tmp_path):
    def save(name, *records):
        (tmp_path / name).write_text("".join(json.dumps(record) + "\n" for record in records))

    save("graph_nodes_1.jsonl", {"id": "topic:t", "labels": ["Topic"], "props": {"name": "old", "tags": []}})
    save("claims_nodes_2.jsonl", {"id": "claim:c", "labels": ["Claim"], "props": {}})
    save("graph_nodes_2.jsonl", {"id": "topic:t", "labels": ["Tag"], "props": {"name": "new"}})
    edges = [("a", "ABOUT", "topic:t"), ("b", "EVIDENCED_BY", "mem:gone"), ("c", "EVIDENCED_BY", "mem:gone")]
    save("claims_edges_1.jsonl", *({"id": i, "type": t, "src": "claim:c", "dst": d, "props": {}} for i, t, d in edges))
    save("export.jsonl", mem0(TEA))
    report = invoke("load", tmp_path, "--graph", tmp_path / "out/memory.db").stdout
    assert all(
        part in report for part in ("3 read, 2 added", "3 read, 3 added", "\n  mem:gone\n", "Not read: export.jsonl")
    )
    topic = around(tmp_path / "out/memory.db", "topic:t")[0]["topic:t"]
    assert (topic.name, topic.labels) == ("new", ("Tag", "Topic"))


def test_check_names_each_kind_of_fault(tmp_path):
    graph = json.loads(SAMPLE.read_text())
    good = next(edge for edge in graph["edges"] if edge["type"] == "OWNS_MEMORY")
    graph["edges"] += [
        {**good, "type": "OWNS"},
        {**good, "src": good["dst"], "dst": good["src"]},
        {**good, "dst": "scene:study"},
        {**good, "id": "e7"},
        {**good, "src": "char:juno", "properties": {}},
    ]
    (tmp_path / "faulty.json").write_text(json.dumps(graph))
    found = {problem["kind"]: problem["edge_id"] for problem in checked(tmp_path / "faulty.json")["problems"]}
    assert found == {
        "type": f"edge:OWNS:char:mira:{good['dst']}",
        "direction": f"edge:OWNS_MEMORY:{good['dst']}:char:mira",
        "end_label": "edge:OWNS_MEMORY:char:mira:scene:study",
        "id": "e7",
        "property": f"edge:OWNS_MEMORY:char:juno:{good['dst']}",
    }


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({"id": 1}, "payload"),
        (mem0(" "), "not empty"),
        (mem0("x" * 300_000), "limit"),
        (mem0("a\ud800"), "UTF-8"),
        (mem0("a", created_at="yesterday"), "ISO 8601"),
        (mem0("a", scene_id=None), "scene_id"),
    ],
)
def test_a_bad_record_is_named_and_nothing_is_written(memory, record, cause):
    with pytest.raises(InvalidArgumentError, match=f"record 2: .*{cause}"):
        memory.import_mem0([mem0(TEA), record])
    assert not memory.forget(TEA)


@pytest.mark.slow
def test_the_commands_work_on_running_services(tmp_path):
    export = tmp_path / "export.jsonl"
    record = mem0("Likes \x1b[2J old maps.", character_id="sage", conv_id="ch01")
    export.write_text(json.dumps(record) + "\r\n\r\n", encoding="utf-8-sig")
    with (
        serve("graph", "--graph", tmp_path / "memory.db", "--writable") as graph,
        serve("explorer", "--graph-service", graph.address, config={"decider": "rules"}) as explorer,
    ):
        remote = ["--graph-service", graph.address]
        assert invoke("memory", "import", export, *remote).returncode == 0
        recalled = invoke("memory", "recall", "old maps", "--owner", "sage", "--explorer", explorer.address).stdout
        assert "1. Likes \\u001b[2J old maps. (20" in recalled
        assert [invoke("memory", "forget", recalled.split()[-1], *remote).returncode for _ in range(2)] == [0, 1]
        with Memory(explorer=explorer.address) as reader, pytest.raises(FailedPreconditionError, match="graph service"):
            reader.forget("maps")
    export.write_text(json.dumps(record) + "\n{")
    assert "export.jsonl, line 2" in invoke("memory", "import", export, "--graph", tmp_path / "other.db").stderr
    assert "no store" in invoke("memory", "forget", "x", "--graph", tmp_path / "other.db").stderr
    assert not (tmp_path / "other.db").exists()
