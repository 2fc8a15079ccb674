"""A decider that settles doubts: Jev on a scripted server, and one of a user's own."""

import json

import pytest

from explorer_service import Scores, Thresholds, assemble
from explorer_service.evaluation.replaying.replay import replay
from jev_graph import JevGraphError, Node
from jev_graph_app import Session, explore
from tests.support.graphs import edges, rows, store
from tests.support.system_one import Fault, SystemOne, knows_path

COUNT = "How many products does Boreal Instruments make?"


@pytest.fixture(scope="module")
def served():
    with SystemOne(flavour="ollama") as server, Session("sample:makers", config=server.config()) as session:
        yield server, session


@pytest.fixture
def ask(served):
    server, session = served

    def ask(question, judge, **options):
        server.judge = judge
        result = session.explore(question, **options)
        assert not result.stats.degraded_decisions
        assert session._run(replay(session._explorer.gateway, result.events)).difference == ""
        return result

    return ask


def decisions(result):
    return [event.decision_received for event in result.events if event.HasField("decision_received")]


def believes(*said, score=0.95):
    return lambda _, asked: score if any(each in asked["instructions"] for each in said) else 0.02


def picks(text, judge=lambda *_: 0.02):
    def picking(state, asked):
        keys = [key for key, option in asked.get("criteria", {}).items() if option == text]
        return {keys[0]: 1} if keys and "Words: " in asked["instructions"] else judge(state, asked)

    return picking


def query(text):
    return f"Query: {json.dumps(text, ensure_ascii=False)}"


def test_with_nothing_believed_it_reads_on_for_three_requests_and_declines(ask, served):
    result = ask(COUNT, believes())
    offered = [[each.text for each in decision.readings] for decision in decisions(result)]
    assert (result.outcome, result.stats.model_requests, result.stats.rounds) == ("unsure", 3, 1)
    assert len(offered[0]) < len(offered[1]) < len(offered[2]) == len(set(offered[2]))
    assert offered[2][: len(offered[1])] == offered[1]
    choices = [q for request in served[0].requests[-3:] for q in request["questions"].values() if q["type"] == "choice"]
    assert {each["criteria"]["none"] for each in choices} == {"None of these"}
    # A later call has not seen these rounds, and must still know each option that a person is shown.
    for option in result.doubts[0].options:
        served[1].explore(COUNT, decider="local", choices=[option.id])


def test_a_pick_brings_a_reading_that_was_not_offered(ask):
    first, second, _ = decisions(ask(COUNT, believes()))
    for option in (each for doubt in first.doubts for each in reversed(doubt.options)):
        again = decisions(ask(COUNT, picks(option.text)))
        assert option.id in again[0].choices
        if (wanted := again[1].readings[len(first.readings)].text) != second.readings[len(first.readings)].text:
            break
    else:
        pytest.fail("no pick changed what was read next")
    result = ask(COUNT, picks(option.text, believes(query(wanted))), min_confidence=0)
    assert (result.reading.text, result.confidence) == (wanted, 0.95)


def test_a_stray_yes_is_not_believed_unless_it_is_picked_too(ask):
    result = ask(COUNT, lambda _, asked: {"none": 1} if asked["type"] == "choice" else 0.99 * ("exactly" in str(asked)))
    assert (result.outcome, rows(result)) == ("unsure", set())


def believes_without_the_year(_, asked):
    text = asked["instructions"]
    return 0.95 if "Query: " in text and "Quillon" in text and "1850" not in text else 0.02


@pytest.mark.parametrize(
    "judge", [believes_without_the_year, knows_path("Quillon Audio", "<-FOUNDED-")], ids=["a reading", "a path"]
)
def test_words_with_no_place_withhold_an_answer_until_they_are_called_filler(ask, judge):
    question = "Who founded Quillon Audio in 1850?"
    withheld = ask(question, judge)
    assert (withheld.outcome, withheld.answers, withheld.confidence) == ("unsure", [], 0.95)
    assert any("no place" in each and "1850" in each for each in withheld.warnings)
    excused = ask(question, picks("nothing: they are only filler", judge))
    assert (excused.outcome != "unsure", excused.confidence) == (True, 0.95)
    assert excused.stats.model_requests <= 3


def test_a_budget_that_ends_the_reading_says_so(ask):
    result = ask(COUNT, believes(), max_model_requests=2)
    assert (result.outcome, result.stats.model_requests) == ("unsure", 2)
    assert "max_model_requests" in {cut.limit for cut in result.cuts}


def test_where_a_round_must_be_split_a_believed_reading_saves_the_walks_requests(system_one):
    system_one.judge = believes("Query: ")
    system_one.faults.append(Fault(400, {"error": "questions must contain 1–18 fields"}))
    with Session("sample:makers", config=system_one.config()) as session:
        split, known = session.explore(COUNT), session.explore(COUNT)
    assert (known.stats.model_requests, rows(known)) == (1, rows(split))
    assert "Path: " not in json.dumps(system_one.requests[-1])


def test_a_crowded_round_asks_about_fewer_properties_and_stays_one_request():
    atlas = Node("Atlas", name="Atlas", properties={f"fact_{number}": number for number in range(12)})
    graph = store(atlas, *edges(*(f"Atlas|relation_{number}|leaf {number}" for number in range(40))))
    with SystemOne(believes("Query: "), "ollama") as server:
        explore("What is the relation 7 of Atlas?", graph=graph, config=server.config(), min_confidence=0)
    asked = [each["instructions"] for each in server.requests[0]["questions"].values()]
    assert set(server.statuses) == {200}
    assert sum("lead toward" in each for each in asked) == 40
    assert any("Query: " in each for each in asked)


def test_an_outage_after_the_first_round_does_not_revive_a_reading_that_was_turned_down(system_one):
    system_one.judge, system_one.always = believes(), Fault(503)
    system_one.faults.append(None)
    result = explore(COUNT, graph="sample:makers", config=system_one.config())
    assert (result.outcome, result.stats.degraded_decisions) == ("unsure", 1)


class Own:
    def __init__(self, settles_doubts, option=lambda doubt: doubt.options[1].id):
        self.settles_doubts, self.option, self.doubts = settles_doubts, option, []

    def decide(self, context):
        self.doubts += context.doubts
        option = {self.option(doubt): 1.0 for doubt in context.doubts[:1]}
        return assemble(context.frontier, Scores(0, option=option), Thresholds())


def test_a_decider_of_ones_own_is_given_doubts_only_if_it_settles_them(makers):
    silent, settling = Own(False), Own(True)
    plain, chosen = (explore(COUNT, graph="sample:makers", decider=own, min_confidence=0) for own in (silent, settling))
    assert not silent.doubts
    assert chosen.reading.text != plain.reading.text
    same = makers.explore(COUNT, choices=[settling.doubts[0].options[1].id], decider="rules", min_confidence=0)
    assert chosen.reading.text in {each.text for each in decisions(same)[0].readings}


def test_an_option_that_was_not_offered_is_a_bad_decision():
    with pytest.raises(JevGraphError, match="only the options of this round"):
        explore(COUNT, graph="sample:makers", decider=Own(True, lambda _: "0-1"), min_confidence=0)
