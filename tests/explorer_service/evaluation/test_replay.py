import asyncio
import json
import time

import pytest

from explorer_service.evaluation.replaying.replay import replay
from graph_service import Naming
from graph_service.stores.sqlite.store import SqliteStore
from jev_graph import FailedPreconditionError, InvalidArgumentError, JsonlRecorder
from jev_graph._recording import read_recording
from jev_graph_app import Session
from tests.support.graphs import edges, store, write_graph
from tests.support.processes import invoke
from tests.support.system_one import Fault, only_walks

GRAPH = edges("Root|likes|A", "Root|likes|B", "Root|hates|C", "A|owns|Hat", "B|owns|Boat", "Boat|moored_at|Pier")
QUESTION = "Where is what those that Root likes own moored at?"


def replayed(events, records=GRAPH):
    with Session(store(*records), decider="probe") as session:
        return session._run(replay(session._explorer.gateway, events))


def recorded(config=None, graph=None, **options):
    with Session(graph or store(*GRAPH), config=config or {"decider": "rules"}) as session:
        return session.explore(QUESTION, **options)


def assert_replays(result, stop_reason):
    outcome = replayed(result.events)
    assert (outcome.difference, outcome.whole, result.stop_reason) == ("", True, stop_reason)


@pytest.mark.parametrize(
    ("options", "stop_reason"),
    [
        ({"probe_score": 0.1}, "sufficient"),
        ({"max_depth": 1}, "max_depth_reached"),
        ({"max_visited": 3}, "budget_exhausted"),
        ({"probe_score": 0.5}, "empty_expand"),
        (
            {"probe_score": 0.9, "seed_ids": ["Hat"], "exclude_relations": ["hates"], "max_rounds": 2},
            "max_rounds_reached",
        ),
        ({"steer": lambda pause: pause.offers[-1:], "max_depth": 2}, "max_depth_reached"),
        ({"steer": lambda pause: "stop"}, "interrupted"),
        ({"steer": lambda pause: time.sleep(0.5) or "continue", "pause_seconds": 0.01}, "interrupted"),
    ],
)
def test_a_run_replays_exactly(options, stop_reason):
    assert_replays(recorded(**options), stop_reason)


def test_jev_runs_replay_with_no_call_whatever_ended_them(system_one):
    system_one.judge = only_walks
    results = [(recorded(system_one.config(), max_model_requests=2), "budget_exhausted")]
    results += [(recorded(system_one.config(), max_input_tokens=1_200), "budget_exhausted")]
    system_one.faults += [Fault(503)] * 3
    results += [(recorded(system_one.config()), "max_depth_reached")]
    system_one.faults += [Fault(edit=id), Fault(delay=30)]
    results += [(recorded(system_one.config(), timeout_seconds=2), "deadline")]
    calls = len(system_one.requests)
    for result, stop_reason in results:
        assert_replays(result, stop_reason)
    assert (results[2][0].stats.degraded_decisions, len(system_one.requests)) == (1, calls)


def test_a_run_whose_time_ran_out_in_the_middle_of_a_round_replays():
    class Stalling(SqliteStore):
        async def read_edges(self, reads, neighbors):
            await asyncio.sleep(30 * any(read.step.type == "owns" for read in reads))
            return await super().read_edges(reads, neighbors)

    assert_replays(recorded(graph=Stalling.in_memory(GRAPH, Naming()), timeout_seconds=1.5), "deadline")


@pytest.mark.parametrize(
    ("gone", "difference"),
    [
        (1, "round 1: the recording has the edge 'edge:likes:Root:B', and the replay does not"),
        (4, "round 2: the recording has the edge 'edge:owns:B:Boat', and the replay does not"),
        (5, "round 3: the recording has the edge 'edge:moored_at:Boat:Pier', and the replay does not"),
    ],
)
def test_a_removed_edge_is_found_in_its_round(gone, difference):
    assert replayed(recorded().events, GRAPH[:gone] + GRAPH[gone + 1 :]).difference == difference


def test_a_changed_score_is_a_difference():
    events = recorded().events
    next(event for event in events if event.decision_received.round == 2).decision_received.continue_score = 0
    assert replayed(events).difference.startswith("round 2: the recording has the action continue")


def test_a_recording_cut_at_any_event_replays_that_far():
    events = recorded(steer=lambda pause: "continue").events
    with Session(store(*GRAPH), decider="probe") as session:
        for length in range(1, len(events)):
            outcome = session._run(replay(session._explorer.gateway, events[:length]))
            assert (outcome.difference, outcome.whole) == ("", False)
            assert outcome.rounds == sum(event.HasField("round_finished") for event in events[:length])


@pytest.mark.slow
def test_the_command_reports_matches_cuts_and_differences(tmp_path):
    graph, file = write_graph(tmp_path / "g.json", GRAPH), tmp_path / "r.jsonl"
    record = ("explore", QUESTION, "--graph", graph, "--decider", "rules", "--jsonl", file)
    invoke(*record)
    file.write_bytes(file.read_bytes()[:-40])
    invoke(*record)
    done = invoke("replay", file, "--graph", graph)
    assert (done.returncode, done.stdout.count("matches in"), done.stdout.count("cut off")) == (0, 2, 1)
    done = invoke("replay", file, "--graph", write_graph(graph, GRAPH[:4] + GRAPH[5:]))
    assert (done.returncode, done.stdout.count("differs in round 2")) == (1, 2)


@pytest.mark.parametrize(
    ("spoil", "error", "problem"),
    [
        (lambda lines: [], InvalidArgumentError, "no whole event"),
        (lambda lines: ["hello"], InvalidArgumentError, "line 1 is not JSON"),
        (lambda lines: ["[]"], InvalidArgumentError, "line 1 is not an event"),
        (lambda lines: lines[:2] + lines[3:], InvalidArgumentError, "line 3 should be event 3"),
        (lambda lines: [lines[0], lines[1][:30], *lines[2:]], InvalidArgumentError, "line 3 should be event 2"),
        (lambda lines: [json.dumps({"version": 1, "sequence": "x"})], InvalidArgumentError, "line 1: .*sequence"),
        (lambda lines: [json.dumps({"version": 4})], FailedPreconditionError, "format 4"),
    ],
)
def test_a_spoilt_recording_is_refused_with_its_line(makers, tmp_path, spoil, error, problem):
    recorder = JsonlRecorder(file := tmp_path / "r.jsonl")
    for event in makers.stream("Boreal"):
        recorder(event)
    file.write_text("\n".join(spoil(file.read_text().splitlines())))
    with pytest.raises(error, match=problem):
        read_recording(file)
