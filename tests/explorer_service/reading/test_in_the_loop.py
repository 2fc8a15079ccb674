"""Readings in the events, in steering, in replay, and before each decider."""

import pytest

from explorer_service import Scores, Thresholds, assemble
from explorer_service.evaluation.replaying.replay import replay
from jev_graph import InvalidArgumentError, Reading
from jev_graph_app import explore
from tests.support.graphs import edges, rows, store, texts

COUNT = "How many products does Boreal Instruments make?"


def readings(result):
    return next(event.decision_received.readings for event in result.events if event.HasField("decision_received"))


def difference(session, result):
    return session._run(replay(session._explorer.gateway, result.events)).difference


@pytest.mark.parametrize(
    "question",
    [
        COUNT,
        "List all companies",
        "Who founded Quillon Audio?",
        "Who founded Ferrovale Metals?",
        "Who is Ada Lindqvist married to?",
        "How many people studied at Harvard University?",
    ],
)
def test_a_run_that_was_read_replays(makers, question):
    assert difference(makers, makers.explore(question)) == ""


def test_a_person_picks_a_reading(makers):
    question, offered = "Who is Ada Lindqvist married to?", []

    def last(pause):
        offered.extend(pause.readings)
        return pause.readings[-1]

    result = makers.explore(question, steer=last, pause_on="every_round")
    assert [each.text for each in offered] == [each.text for each in readings(result)]
    assert (result.reading.text, result.confidence, result.stop_reason) == (offered[-1].text, 1, "sufficient")
    assert result.table.rows == makers.query(offered[-1].query).rows
    assert difference(makers, result) == ""
    with pytest.raises(InvalidArgumentError, match="one of the pause's readings"):
        makers.explore(question, steer=lambda _: Reading("another", offered[0].query), pause_on="every_round")


@pytest.mark.parametrize(("score", "outcome", "expected"), [(0.93, "answered", {2}), (0.55, "unsure", set())])
def test_jev_judges_the_readings_in_the_rounds_request_and_the_outcome_follows(system_one, score, outcome, expected):
    system_one.judge = lambda _, asked: score if 'Query: "the number of' in asked["instructions"] else 0.02
    result = explore(COUNT, graph="sample:makers", config=system_one.config(), min_confidence=0.6)
    assert (result.outcome, result.confidence, rows(result)) == (outcome, score, expected)
    assert (len(system_one.requests), result.stats.rounds) == (1 if expected else 3, 1)


@pytest.mark.parametrize(("score", "stops"), [(0.9, True), (0.7, False)])
def test_a_path_that_jev_is_sure_of_takes_one_request_and_has_its_proof(system_one, score, stops):
    def judge(_, asked):
        text = asked["instructions"]
        return score * ('Query: "each person who founded a company that made' in text) if "Query: " in text else 0.6

    system_one.judge = judge
    result = explore(
        "Who founded the company that makes the Kestrel Drone?", graph="sample:makers", config=system_one.config()
    )
    assert (texts(result), result.confidence, len(system_one.requests) == 1) == (["Ada Lindqvist"], score, stops)
    assert [len(path.node_ids) for path in result.answers[0].paths] == [3]


def test_each_link_of_a_chain_is_captioned_with_its_own_part(makers):
    result = makers.explore("Who founded the company that makes the Kestrel Drone?", min_confidence=0)
    meanings = [span.meaning for span in result.spans]
    assert len(meanings) == len(set(meanings)) > 1 and not any("via" in each for each in meanings)


def test_a_path_beyond_doubt_is_the_only_one_walked(makers):
    result = makers.explore("Where did the founder of Boreal Instruments study?")
    assert (texts(result), result.stop_reason, result.stats.rounds) == (["Aldmoor Polytechnic"], "sufficient", 2)
    assert {node.name for node in result.nodes} == {"Boreal Instruments", "Ada Lindqvist", "Aldmoor Polytechnic"}


def test_the_node_that_the_question_names_is_the_last_of_its_answers():
    facts = (
        "Atlas|written_by|Abe Noor",
        "Atlas|edited_by|Abe Noor",
        "Atlas|edited_by|Zoe Park",
        "Delta|edited_by|Mia Holt",
    )
    result = explore("Who edited the books written by Abe Noor?", graph=store(*edges(*facts)), min_confidence=0)
    assert texts(result) == ["Zoe Park", "Abe Noor"]


@pytest.mark.parametrize("decider", ["rules", "probe"])
def test_other_deciders_read_only_if_asked_to(makers, decider):
    walked = makers.explore(COUNT, decider=decider)
    assert (walked.reading, walked.table, walked.outcome, bool(texts(walked))) == (None, None, "answered", True)
    assert rows(makers.explore(COUNT, decider=decider, min_confidence=0.3)) == {2}


def test_a_users_decider_may_score_the_readings():
    class Sceptic:
        def decide(self, context):
            return assemble(context.frontier, Scores(0, reading=[0.25] * len(context.readings)), Thresholds())

    result = explore(COUNT, graph="sample:makers", decider=Sceptic(), min_confidence=0.3)
    assert (result.outcome, result.confidence) == ("unsure", 0.25)
