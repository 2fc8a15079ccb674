import random
import time
from dataclasses import replace

import grpc
import pytest

from explorer_service.evaluation.replaying.replay import replay
from jev_graph import AsyncClient, InvalidArgumentError, Node, Result, Step
from jev_graph.v1 import event_pb2, explorer_pb2_grpc
from jev_graph.v1.explorer_pb2 import SteerRequest
from jev_graph_app import Session
from tests.support.graphs import DEMO_QUESTION, assert_sound, edges, stable, store, texts
from tests.support.system_one import Fault

GRAPH = edges("Root|likes|A", "Root|likes|B", "Root|hates|C", "A|owns|Hat", "B|owns|Boat", "C|owns|Car")


@pytest.fixture(scope="module")
def session():
    with Session(store(*GRAPH), decider="probe") as session:
        yield session


def following(pause, relation):
    return [offer for offer in pause.offers if offer.step == Step(relation, "out")]


def test_continuing_at_every_pause_changes_nothing(makers):
    pauses = []
    result = makers.explore(DEMO_QUESTION, steer=lambda pause: pauses.append(pause) or "continue")
    assert stable(result.to_dict()) == stable(makers.explore(DEMO_QUESTION).to_dict())
    assert [pause.round for pause in pauses] == list(range(1, result.stats.rounds + 1))
    best = pauses[1].offers[0]
    assert (best.route, best.step, best.chosen) == ("Kestrel Drone -MADE_BY->", Step("FOUNDED", "in"), True)
    assert (list(best.nodes.values()), pauses[0].seconds) == (["Boreal Instruments"], 600)


def test_an_edit_chooses_relations_and_nodes(session):
    def steer(pause):
        if pause.round == 1:
            return following(pause, "likes")
        return [replace(offer, node_ids=["B"]) for offer in following(pause, "owns")]

    result = session.explore("Root", steer=steer, max_depth=2)
    assert {node.id for node in result.nodes} == {"Root", "A", "B", "Boat"}
    assert_sound(result)


def test_an_edit_overrules_a_decision_to_stop(session):
    result = session.explore(
        "Root", probe_score=0.1, steer=lambda p: following(p, "hates") if p.round == 1 else "continue"
    )
    assert (texts(result), result.stop_reason, result.stats.rounds) == (["C"], "sufficient", 2)


def by_hand(*relations, then):
    def steer(pause):
        wanted = relations[pause.round - 1 : pause.round]
        return [offer for offer in pause.offers if offer.step.type in wanted] if wanted else then

    return steer


def assert_replays(session, result):
    assert session._run(replay(session._explorer.gateway, result.events)).difference == ""


@pytest.mark.parametrize("then", ["continue", "stop"])
def test_the_answer_comes_from_the_steps_that_were_chosen_and_says_so(makers, then):
    result = makers.explore("Who is behind the Kestrel Drone?", steer=by_hand("MADE_BY", "FOUNDED", then=then))
    assert (result.outcome, texts(result), result.reading) == ("answered", ["Ada Lindqvist"], None)
    assert any("chosen by hand" in each for each in result.warnings)
    assert_replays(makers, result)


def test_an_edit_that_keeps_to_the_questions_path_still_ends_at_its_answer(makers):
    assert texts(makers.explore(DEMO_QUESTION, steer=by_hand("MADE_BY", then="continue"))) == ["Aldmoor Polytechnic"]


def test_steps_that_lead_nowhere_from_the_chosen_nodes_give_no_answer():
    def steer(pause):
        return following(pause, "likes") or [replace(offer, node_ids=["B"]) for offer in following(pause, "owns")]

    with Session(store(*edges("Root|likes|A", "Root|likes|B", "A|owns|Hat")), decider="probe") as session:
        result = session.explore("Root", steer=steer)
    assert (result.outcome, result.answers) == ("none", [])


@pytest.mark.parametrize("seed", range(12))
def test_every_answer_of_a_random_walk_uses_only_the_chosen_steps(makers, seed):
    chance, taken, edited = random.Random(seed), set(), []

    def steer(pause):
        reply = chance.choice(["edit", "edit", "continue", "stop"] if edited else ["edit"])
        offers = [offer for offer in pause.offers if offer.chosen and reply == "continue"]
        if reply == "edit":
            reply = offers = chance.sample(pause.offers, chance.randint(1, min(len(pause.offers), 2)))
            edited.append(pause.round)
        taken.update(f"{offer.route} {offer.step}" for offer in offers)
        return reply

    question = chance.choice(
        [DEMO_QUESTION, "Who founded Quillon Audio?", "How many products does Boreal Instruments make?"]
    )
    result = makers.explore(question, steer=steer, decider=chance.choice(["local", "local", "rules"]))
    names = {node.id: node.name for node in result.nodes}
    assert result.answers
    for path in (path for answer in result.answers for path in answer.paths):
        assert " ".join([names[path.node_ids[0]], *map(str, path.steps)]) in taken
        assert len(path.steps) >= edited[-1]
    assert_sound(result)
    assert_replays(makers, result)


@pytest.fixture(scope="module")
def namesakes():
    people = [
        Node(f"p{n}", ("Person",), name) for n, name in enumerate(["Ann Lee", "Ann Lee", "Bo Ek", "Cy Roe", "Di Fox"])
    ]
    cities = [Node(name, ("City",), name) for name in ("Oslo", "Lima")]
    with Session(
        store(*people, *cities, *edges("p0|lives_in|Oslo", "p1|lives_in|Lima", "p2|lives_in|Lima"))
    ) as session:
        yield session


LIVES = "Which city does Ann Lee live in?"


def test_a_pause_for_a_doubt_gives_what_asking_again_would(namesakes):
    pauses = []
    options = {"min_confidence": 0.01}
    steer = lambda pause: pauses.append(pause) or pause.doubts[0].options[1]  # noqa: E731
    result = namesakes.explore(LIVES, pause_on="unsure", steer=steer, **options)
    (pause,) = pauses
    assert (pause.doubts, pause.offers) == (namesakes.explore(LIVES, **options).doubts, ())
    again = namesakes.explore(LIVES, choices=[pause.doubts[0].options[1].id], **options)
    assert (result.outcome, texts(result), len(result.answers)) == ("answered", texts(again), 1)
    assert_replays(namesakes, result)


def test_a_doubt_that_is_left_open_leaves_the_result_unsure(namesakes):
    result = namesakes.explore(LIVES, pause_on="unsure", steer=lambda _: "continue")
    assert (result.outcome, result.doubts[0].text) == ("unsure", "Ann Lee")
    assert_replays(namesakes, result)


def test_a_choice_that_was_not_offered_is_refused(namesakes):
    start = SteerRequest(start={"request": {"question": LIVES}, "pause_on": "PAUSE_ON_UNSURE"})
    with pytest.raises(grpc.RpcError, match="one of their options"):
        raw(namesakes, iter([start, SteerRequest(steering={"verb": event_pb2.VERB_CHOOSE, "choice": "0-1"})]))


def test_stopping_gives_the_answers_so_far(session):
    result = session.explore("Root", steer=lambda pause: "continue" if pause.round == 1 else "stop")
    assert (result.stop_reason, set(texts(result)), result.truncated) == ("interrupted", {"A", "B", "C"}, True)


@pytest.mark.parametrize(("score", "doubts"), [(0.85, []), (0.5, ["the continue score 0.50 is ambiguous"])])
def test_only_a_doubtful_decision_pauses_on_doubt(session, score, doubts):
    seen = []
    session.explore("Root", probe_score=score, pause_on="doubt", steer=lambda p: seen.append(p.doubt) or "continue")
    assert seen == doubts


def test_a_degraded_decision_is_doubtful(system_one):
    system_one.faults += [Fault(503)] * 3
    seen = []
    with Session(store(*GRAPH), config=system_one.config()) as session:
        session.explore("what Root likes", pause_on="doubt", steer=lambda p: seen.append(p.doubt) or "continue")
    assert [doubt[:26] for doubt in seen] == ["degraded: Jev answered 503"]


def test_a_pause_is_not_counted_as_the_runs_time(session):
    result = session.explore("Root", timeout_seconds=2, max_depth=1, steer=lambda _: time.sleep(2.1) or "continue")
    assert result.stop_reason == "max_depth_reached"


def test_a_pause_that_runs_out_stops_the_run_and_says_so(session):
    result = session.explore("Root", pause_seconds=0.05, steer=lambda _: time.sleep(1) or "continue")
    assert (result.stop_reason, [cut.limit for cut in result.cuts]) == ("interrupted", ["pause_seconds"])


def raw(session, messages, **call):
    with grpc.insecure_channel(session._address) as channel:
        responses = explorer_pb2_grpc.ExplorerServiceStub(channel).Steer(messages, **call)
        return Result.from_events(response.event for response in responses)


START = SteerRequest(start={"request": {"question": "Root", "budget": {"max_depth": 2}}})


def test_a_caller_that_closes_its_side_gets_the_whole_run(session):
    assert len(raw(session, iter([START])).nodes) == 7


def test_a_pause_ends_before_the_rpcs_deadline(session):
    def silent():
        yield START
        time.sleep(3)

    assert raw(session, silent(), timeout=2).stop_reason == "deadline"


@pytest.mark.parametrize(
    ("messages", "problem"),
    [
        ([], "must be a start"),
        ([SteerRequest(steering={"verb": event_pb2.VERB_STOP})], "must be a start"),
        ([SteerRequest(start={"request": {"question": "Root"}, "pause_seconds": 3_601})], "over the limit of 3,600"),
        ([START, START], "expected a steering"),
        ([START, SteerRequest(steering={"verb": event_pb2.VERB_CHOOSE})], "no options"),
        ([START, SteerRequest(steering={})], "needs a verb"),
        ([START, SteerRequest(steering={"verb": event_pb2.VERB_EDIT})], "needs expansions"),
    ],
)
def test_a_wrong_message_is_refused(session, messages, problem):
    with pytest.raises(grpc.RpcError, match=problem):
        raw(session, iter(messages))


@pytest.mark.parametrize(
    ("change", "problem"), [({"step": Step("hates", "out")}, "was not offered"), ({"node_ids": ["Car"]}, "no node")]
)
def test_an_edit_cannot_pass_the_callers_filter_or_leave_its_branch(session, change, problem):
    with pytest.raises(InvalidArgumentError, match=problem):
        session.explore("Root", exclude_relations=["hates"], steer=lambda pause: [replace(pause.offers[0], **change)])


async def test_the_async_client_steers_with_a_coroutine(session):
    async def steer(pause):
        return following(pause, "hates")

    async with AsyncClient(session._address) as client:
        assert texts(await client.explore("Root", steer=steer)) == ["C"]
