import asyncio
import io
import threading

import pytest

from jev_graph import (
    AsyncClient,
    Client,
    ConsoleSubscriber,
    InvalidArgumentError,
    JsonlRecorder,
    MetricsSubscriber,
    TraceSubscriber,
)
from jev_graph._recording import read_recording
from jev_graph_app import Session
from tests.support.graphs import DEMO_QUESTION, texts
from tests.support.processes import run


def test_the_built_in_subscribers_are_up_to_date_when_a_run_returns(makers, tmp_path):
    screen, trace, metrics = io.StringIO(), TraceSubscriber(), MetricsSubscriber()
    subscribers = [ConsoleSubscriber(screen), JsonlRecorder(tmp_path / "r.jsonl"), trace, metrics]
    with Client(makers._address, subscribers=subscribers, queue_size=1) as client:
        result = client.explore(DEMO_QUESTION)
        assert read_recording(tmp_path / "r.jsonl") == [result.events]
        assert screen.getvalue().startswith("Seeds: Kestrel Drone")
        (tree,) = trace.runs
        rounds = [child for child in tree.children if child.text.startswith("Round")]
        assert [[node.kind for node in each.children] for each in rounds] == [
            ["decision_received", "round_finished"]
        ] * result.stats.rounds
        assert str(tree).endswith(f"\n  Stopped: {result.stop_reason}")
        summary = metrics.summary()
        assert (summary["runs"], summary["stop_reasons"]) == (1, {result.stop_reason: 1})
        assert summary["rounds"] == sum(summary["actions"].values()) == sum(summary["scores"]["continue"])
        assert summary["run_ms"]["median"] == round(result.stats.elapsed_ms, 1)
    assert [(each.dropped, each.failures) for each in client.subscriptions] == [(0, 0)] * 4


def test_a_subscriber_that_raises_or_meddles_harms_nothing(makers):
    def vandal(event):
        event.Clear()
        raise SystemExit

    seen, awaited = [], []

    async def later(event):
        await asyncio.sleep(0)
        awaited.append(event)

    with Client(makers._address, subscribers=[vandal, seen.append, later]) as client:
        result = client.explore(DEMO_QUESTION)
    assert texts(result) == ["Aldmoor Polytechnic"]
    assert seen == awaited == result.events
    assert [each.failures for each in client.subscriptions] == [len(seen), 0, 0]


def test_a_slow_subscriber_loses_its_oldest_events_and_they_are_counted(makers):
    go, seen = threading.Event(), []
    with Client(makers._address, subscribers=[lambda e: go.wait() and seen.append(e)], queue_size=3) as client:
        events = client.explore(DEMO_QUESTION).events
        go.set()
    assert seen[-3:] == events[-3:]
    assert client.subscriptions[0].dropped == len(events) - len(seen) >= len(events) - 4 > 0


async def test_an_async_subscriber_runs_on_the_async_clients_loop(makers):
    loops = []

    async def subscriber(event):
        loops.append(asyncio.get_running_loop())

    async with AsyncClient(makers._address, subscribers=[subscriber]) as client:
        result = await client.explore(DEMO_QUESTION)
    assert loops == [asyncio.get_running_loop()] * len(result.events)


def test_the_configuration_chooses_subscribers(tmp_path):
    events = {"subscribers": ["jsonl", "jev_graph:MetricsSubscriber"], "jsonl": str(tmp_path / "r.jsonl")}
    with Session("sample:makers", decider="rules", config={"events": events}) as session:
        session.explore("Boreal")
    assert session.subscriptions[1].subscriber.summary()["runs"] == len(read_recording(tmp_path / "r.jsonl")) == 1
    with pytest.raises(InvalidArgumentError, match="did you mean 'metrics'"):
        Session("sample:makers", config={"events": {"subscribers": ["metric"]}})


def test_the_recorder_leaves_any_other_file_alone(tmp_path):
    graph = tmp_path / "graph.jsonl"
    graph.write_text(content := '{"version": 1}\n{"id": "a"}\n')
    with pytest.raises(InvalidArgumentError, match="is not a recording"):
        JsonlRecorder(graph)
    assert graph.read_text() == content


def test_a_recording_that_could_not_be_written_fails_the_command_after_its_answer():
    done = run("explore", "Boreal", "--graph", "sample:makers", "--decider", "rules", "--jsonl", "/dev/full")
    assert (done.returncode, "Answers:" in done.stdout, "No space left" in done.stderr) == (1, True, True)
