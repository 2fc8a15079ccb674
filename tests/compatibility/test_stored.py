"""Each file in stored/ was written by a release, in the format version that its name gives, and never changes."""

import asyncio
import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from explorer_service.deciders.local.profile import FORMAT_VERSION as PROFILE
from explorer_service.reading.model.weights import SHIPPED, Manifest
from graph_service import Batch, EdgeRead, NodeFilter, StoreSettings
from graph_service.definitions.formats.verified import FORMAT_VERSION as VERIFIED
from graph_service.stores.registry import open_store
from graph_service.stores.sqlite.layout import FORMAT_VERSION as STORE
from jev_graph import Edge, Node, Step
from jev_graph._recording import FORMAT_VERSION as RECORDING
from jev_graph.v1.graph_pb2 import GetSchemaRequest
from jev_graph.workflow import Transcript, WorkflowClient, _file, _stages, _transcript, check, load
from jev_graph_app import Session, explore, open_memory
from tests.support.chat import ChatServer
from tests.support.graphs import texts
from tests.support.processes import run
from tests.workflows.desk import TOOLS

STORED = Path(__file__).with_name("stored")
SHIPPED_NETWORK = Manifest.read(SHIPPED).network
QUESTION = "Who keeps Gannet Point?"
PROPERTIES = {"code": "007", "age": 41, "height": 1.0, "more": {"tags": ["a", None, True]}}
KEEPS = Edge("edge:KEEPS:p:1:light", "KEEPS", "p:1", "light", {"since": 1998})


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(STORED, tmp_path / "stored")


def assert_whole(result):
    (keeper,) = (node for node in result.nodes if node.id == "p:1")
    assert texts(result) == ["Odile Marsh"]
    assert (keeper.labels, "欧迪" in keeper.aliases) == (("Person",), True)
    assert repr({key: keeper.properties[key] for key in PROPERTIES}) == repr(PROPERTIES)
    assert KEEPS in result.edges


def test_every_format_in_use_has_a_file():
    versions = {"store": STORE, "profile": PROFILE, "recording": RECORDING, "workflow": _file.FORMAT_VERSION}
    versions |= {"stages": _stages.FORMAT_VERSION, "transcript": _transcript.FORMAT_VERSION, "verified": VERIFIED}
    assert {f"{name}-{version}" for name, version in versions.items()} <= {path.stem for path in STORED.iterdir()}


@pytest.mark.parametrize(
    "name", ["store-1.db", "store-2.db", "store-3.db", "graph-1.json", "graph-1.jsonl", "export-1.json"]
)
def test_a_graph_opens_whole(stored, name):
    assert_whole(explore(QUESTION, graph=stored / name, decider="rules"))


def test_a_graphml_export_opens(stored):
    assert texts(explore(QUESTION, graph=stored / "export-1.graphml", decider="rules")) == ["Odile Marsh"]


@pytest.mark.slow
def test_the_neo4j_layout_opens_whole(neo4j):
    for statement in (STORED / "export-1.cypher").read_text().split(";\n")[:-1]:
        neo4j.run(statement)
    assert_whole(explore(QUESTION, config={"store": neo4j.settings}, decider="rules"))


async def test_a_store_keeps_its_glosses_and_index_and_takes_writes(stored):
    store = open_store(StoreSettings(source=str(stored / "store-1.db"), writable=True))
    changes = await store.write(Batch([Node("n", name="Nuala Reef")], [replace(KEEPS, id="")], delete_edges=["own"]))
    assert (changes.nodes_added, changes.edges_added, changes.edges_deleted) == (1, 0, 1)
    await store.close()
    result = await asyncio.to_thread(explore, "欧迪照顾什么？", graph=stored / "store-1.db", decider="rules")
    assert texts(result) == ["Gannet Point"]


async def test_edges_between_iris_keep_their_ids_and_are_not_doubled(stored):
    ann, bo = "http://ex.org/a#Ann", "http://ex.org/a#Bo"
    ends = [("C#", bo), (ann, bo), (bo, "wd:Q1")]
    edges = [Edge(f"edge:knows:{src}:{dst}", "knows", src, dst) for src, dst in ends]
    for writable in (False, True):
        store = open_store(StoreSettings(source=str(stored / "iris-1.db"), writable=writable))
        if writable:
            changes = await store.write(Batch(edges=[replace(edge, id="") for edge in edges]))
            assert changes.edges_added == 0
        (found,) = await store.read_edges([EdgeRead(["C#", ann, bo], Step("knows", "out"), 9)], NodeFilter())
        assert sorted(found, key=lambda edge: edge.id) == edges
        if writable:
            assert (await store.write(Batch(delete_edges=[edge.id for edge in edges]))).edges_deleted == 3
        await store.close()


@pytest.mark.parametrize("name", ["profile-1.json", "profile-2.json", "profile-3.json"])
def test_a_profile_decides(stored, name):
    config = {"profiles": {"old": str(stored / name)}}
    result = explore(QUESTION, graph=stored / "store-1.db", config=config, profile="old")
    assert (texts(result), result.stats.rounds) == (["Odile Marsh"], 1)
    taught = (json.loads((stored / name).read_text()).get("reader") or {"network": SHIPPED_NETWORK}).get("network")
    again = "the profile was fitted with other weights of the reader: fit it again"
    assert list(result.warnings) == [again] * (taught != SHIPPED_NETWORK)


@pytest.mark.slow
def test_a_profile_is_fitted_again_from_the_examples_that_it_keeps(stored):
    graph, new = stored / "store-1.db", stored / "new.json"
    assert run("fit", stored / "profile-3.json", "--again", "--graph", graph, "--out", new).returncode == 0
    result = explore(QUESTION, graph=graph, config={"profile": str(new)})
    assert (texts(result), list(result.warnings)) == (["Odile Marsh"], [])


@pytest.mark.slow
def test_the_commands_read_a_recording_questions_and_decisions(stored):
    graph = ("--graph", stored / "store-1.db")
    assert "matches in 2 rounds" in run("replay", stored / "recording-1.jsonl", *graph).stdout
    assert "matches in" in run("replay", stored / "recording-2.jsonl", *graph).stdout
    assert "matches in 2 rounds" in run("replay", stored / "recording-3.jsonl", *graph).stdout
    assert "over 4 questions" in run("eval", stored / "questions-1.jsonl", *graph).stdout
    current = json.loads(run("calibrate", stored / "decisions-1.jsonl", "--json").stdout)["kinds"]["continue"][
        "current"
    ]
    assert (current["true_yes"], current["false_yes"], current["true_no"]) == (4, 1, 4)


def test_a_workflow_resumes_from_its_transcript(stored):
    workflow, transcript = load(stored / "workflow-1.yaml"), Transcript.load(stored / "transcript-1.json")
    assert ([node.name for node in workflow.nodes], check(workflow)) == (["triage", "repair", "answer"], [])
    with ChatServer(lambda _: "Goodbye. ::TO::end::") as chat:
        config = {"graphs": {"catalogue": {"source": "sample:makers"}}, "workflows": {"chat": chat.settings()}}
        with Session(config=config, decider="rules") as session:
            outcome = WorkflowClient(session).run(workflow, "No.", tools=TOOLS, transcript=transcript)
    assert (outcome.stop_reason, outcome.state) == ("completed", {"ticket": "R-KD-1001"})
    assert "It broke." in json.dumps(chat.requests[0])


def test_a_scripted_workflow_resumes_from_its_transcript(stored):
    workflow, transcript = load(stored / "workflow-2.yaml"), Transcript.load(stored / "transcript-2.json")
    with Session(None, decider="rules") as session:
        outcome = WorkflowClient(session).run(workflow, "Yes", tools=TOOLS, transcript=transcript)
    assert (outcome.stop_reason, outcome.state["ticket"]) == ("completed", "R-KD-1002")


def test_memories_keep_their_talks_and_vectors(stored):
    with open_memory(stored / "memory-2.db", writable=False) as memory:
        assert texts(memory.recall("What is her job?", owner="ana"))[:2] == [
            "[User] Has retired.",
            "[User] Works as a dentist.",
        ]
        assert [each.at for each in memory.memories(owner="bot", user="ana")] == ["2026-01-06T00:00:00Z"]


def test_cached_stages_are_kept(stored):
    shutil.copy(stored / "stages-1.json", stored / _stages.FILE_NAME)
    assert len(_stages.StageCache(stored).stages) == 4


def test_verified_questions_keep_their_queries(stored):
    with Session("sample:shop", decider="rules", definitions=[stored / "verified-1.yaml"]) as session:
        verified = session._stub.GetSchema(GetSchemaRequest(verified=True)).verified
        assert [session.query(each.query).to_dict()["rows"] for each in verified] == [[[2]], [[935.5]], [[1]]]
    assert (verified[1].question, verified[1].now) == ("What was the revenue last month?", "2025-04-15T12:00:00")


def test_a_model_keeps_its_fields_filters_and_metrics(stored):
    with Session(stored / "store-1.db", decider="rules", definitions=[stored / "model-1.yaml"]) as session:
        assert session.query("SELECT months FROM keepers WHERE veteran").rows == [[492]]
        assert session.query("SELECT MEASURE(eldest) FROM keepers").rows == [[41]]
