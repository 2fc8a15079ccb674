"""Every export, and the terminal, shows the reading, the table and the outcome."""

import json

import networkx
import pytest

from jev_graph_app.cli.questions.result_output import result_lines

READABLE = ["text", "mermaid", "cypher", "terminal"]


def shown(result, format):
    return "\n".join(result_lines(result)) if format == "terminal" else result.export(format)


@pytest.mark.parametrize("format", READABLE)
def test_the_reading_is_shown(makers, format):
    assert "number of products" in shown(makers.explore("How many products are there?"), format)


@pytest.mark.parametrize("format", ["text", "mermaid", "terminal"])
def test_a_computed_value_is_shown(makers, format):
    assert "1906" in shown(makers.explore("What is the total number of employees of all companies?"), format)


@pytest.mark.parametrize("format", READABLE)
def test_a_declined_question_says_so(makers, format):
    text = shown(makers.explore("Who founded Quillon Audio?", min_confidence=1), format)
    assert "No answer" in text
    assert "Answers:" not in text


def test_graphml_holds_the_table(makers):
    result = makers.explore("How many products are there?")
    graph = networkx.parse_graphml(result.export("graphml")).graph
    assert (graph["outcome"], graph["reading"]) == ("answered", result.reading.text)
    assert json.loads(graph["table"])["rows"] == [[5]]


def test_the_terminal_aligns_several_columns(makers):
    lines = [*result_lines(makers.explore("What are the name and price of each product?"))]
    assert lines[1].startswith("Answer, 5 rows")
    assert ["Gull", "Cargo", "Bike", "3400"] in map(str.split, lines)
    assert len({len(line) for line in lines[2:9]}) == 1
