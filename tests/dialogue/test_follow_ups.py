from dataclasses import replace
from pathlib import Path

import pytest
import yaml

from jev_graph import InvalidArgumentError, JsonlRecorder, Reading
from jev_graph._shared.client import cell_text, query_message
from jev_graph_app import Session
from tests.support.processes import invoke

HERE = Path(__file__).parent
DIALOGUES = yaml.safe_load((HERE / "dialogues.yaml").read_text())
GRAPHS = {"makers": "sample:makers", "shop": "sample:shop", "library": HERE / "library"}
WORKERS = "Who works at Boreal Instruments?"


def talk(client, *questions):
    result = None
    for question in questions:
        result = client.explore(question, previous=result and result.context)
    return result


def cells(table):
    return sorted(cell_text(cell) for row in (table.rows if table else ()) for cell in row)


@pytest.mark.slow
@pytest.mark.parametrize("graph", GRAPHS)
def test_dialogues_end_right_or_are_declined(graph):
    with Session(GRAPHS[graph]) as session:
        ends = [(talk(session, *questions), sorted(map(str, rows))) for *questions, rows in DIALOGUES[graph]]
        answered = [(result, rows) for result, rows in ends if result.outcome != "unsure"]
        assert len(answered) >= 9
        for result, rows in answered:
            assert cells(result.table) == cells(session.query(result.reading.query)) == rows, result.question
        openings = [questions[0] for questions in DIALOGUES[graph]]
        for last, question in zip(openings, [*openings[1:], openings[0]], strict=True):
            assert talk(session, last, question).reading == session.explore(question).reading


@pytest.mark.parametrize(
    "question",
    [
        "How many companies are there?",
        "Which people live in the same city as their company?",
        "Who founded Quillon Audio, and where did she study?",
        "And which products cost more than 1000?",
        "Is it true that Dev Raman lives in London?",
        "What are the phones of those living in Berlin?",
    ],
)
def test_a_complete_question_is_not_bent_by_the_last(makers, question):
    after, alone = talk(makers, WORKERS, question), makers.explore(question)
    assert (after.reading, after.outcome, after.table) == (alone.reading, alone.outcome, alone.table)


def test_the_reading_of_a_follow_up_says_whom_a_pronoun_was_taken_for(makers):
    result = talk(makers, "Who founded Boreal Instruments?", "Where did she study?")
    assert (result.question, cells(result.table)) == ("Where did she study?", ["Aldmoor Polytechnic"])
    assert "Boreal Instruments" in result.reading.text


def test_another_name_changes_a_whole_chain_of_follow_ups(makers):
    assert cells(talk(makers, WORKERS, "Where do they live?", "And Quillon Audio?").table) == ["Berlin"]


def test_the_winners_of_a_ranking_by_a_count_can_be_referred_to(makers):
    result = talk(makers, "Which company has the most products?", "Who founded them?")
    assert cells(result.table) == ["Ada Lindqvist", "Bruno Okafor"]


def test_a_sum_counts_each_node_once_however_many_ways_lead_to_it(makers):
    suppliers = {
        "match": {"nodes": [{"name": n, "labels": ["Company"]} for n in "ab"], "steps": [{"start": "a", "end": "b"}]},
        "columns": [{"value": {"variable": "a"}}],
    }
    last = Reading("", query_message(suppliers))
    assert cells(makers.explore("What is their total number of employees?", previous=last).table) == ["1364"]


@pytest.mark.parametrize("question", ["Where did she study?", "And Zorblat Inc?", "And not Quillon Audio?"])
def test_a_follow_up_that_fits_nothing_is_unsure(makers, question):
    result = talk(makers, WORKERS, question)
    assert (result.outcome, result.answers, result.context) == ("unsure", [], None)


def test_a_follow_up_is_less_sure_after_a_doubtful_reading(makers):
    last = makers.explore(WORKERS).reading
    for question in ("And Quillon Audio?", "Where do they live?"):
        doubted, sure = (makers.explore(question, previous=replace(last, score=score)) for score in (0.3, 1))
        assert doubted.confidence < sure.confidence


def test_a_reading_of_another_graph_is_named_as_the_fault(makers):
    other = {"match": {"nodes": [{"name": "a", "labels": ["Ship"]}]}, "columns": [{"value": {"variable": "a"}}]}
    with pytest.raises(InvalidArgumentError, match=r"the previous reading does not fit.*Ship"):
        makers.explore("Where are they based?", previous=Reading("", query_message(other)))


def test_the_filter_holds_for_what_a_follow_up_refers_to(makers):
    last = makers.explore("Who founded Boreal Instruments?").reading
    try:
        result = makers.explore("What is her phone?", previous=last, exclude_labels=["Person"])
    except InvalidArgumentError as error:
        assert "Ada" not in error.message
    else:
        assert (result.outcome, "Ada" in result.export("json")) == ("unsure", False)


def test_recorded_follow_ups_replay(tmp_path):
    with Session("sample:makers", subscribers=[JsonlRecorder(tmp_path / "runs.jsonl")]) as session:
        talk(session, WORKERS, "Where do they live?", "And Quillon Audio?", "Which country is it in?", "And Zorblat?")
        talk(session, "Which companies does Lumenary Cells supply?", "How many of them are in Sweden?")
    done = invoke("replay", tmp_path / "runs.jsonl", "--graph", "sample:makers")
    assert done.returncode == 0, done.stdout
