"""The shipped weights, on graphs that they never learned from. The questions are model-labelled."""

from itertools import product

import pytest

from explorer_service.reading.model.weights import SHIPPED
from jev_graph import Edge, FailedPreconditionError, Node
from jev_graph_app import Session, explore
from tests.support.graphs import edges, rows, store

MAKERS = {
    "How many products does Boreal Instruments make?": {2},
    "List all companies": {
        "Boreal Instruments",
        "Marlinspike Cycles",
        "Quillon Audio",
        "Ferrovale Metals",
        "Lumenary Cells",
    },
    "Which product is the heaviest?": {("Gull Cargo Bike", 31.5)},
    "Does Ada Lindqvist work at Quillon Audio?": {False},
    "Does Ada Lindqvist work at Boreal Instruments?": {True},
    "Which companies have more than 400 employees?": {"Boreal Instruments", "Ferrovale Metals"},
    "Which people were born between 1985 and 1989?": {"Elin Marsh", "Hugo Tessier"},
    "What is the total price of the products made by Marlinspike Cycles?": {4380.0},
    "Which companies make no products?": {"Ferrovale Metals", "Lumenary Cells"},
}
SHOP = {
    "How many customers are there?": {7},
    "What is the average salary of the employees?": {48300},
    "What are the names of the three most expensive products?": {
        ("Copper Kettle", 145),
        ("Iron Teapot", 89),
        ("Glazed Dripper", 32),
    },
    "Which customers have no orders?": {"Dune Kiosk"},
    "How many orders are there for each status?": {("delivered", 15), ("cancelled", 1), ("shipped", 1), ("open", 2)},
    "Give the name and city of the customers in Norway": {("Harbour Light Cafe", "Bergen"), ("Hotel Alder", "Oslo")},
    "Which customer has the most orders?": {("Harbour Light Cafe", 4)},
    "Which products cost less than 5?": {"Ginger Thins", "Oat Rounds"},
    "Who is the customer of order 1003?": {"Hotel Alder"},
}
CREWS = edges(
    *(f"{who}|rows_for|Tern Club" for who in ("Ines Calloway", "Boris Tamm", "Wanda Pike")),
    *(f"{who}|rows_for|Otter Club" for who in ("Felix Oduya", "Mina Strand")),
    *(f"{who}|speaks|Finnish" for who in ("Boris Tamm", "Mina Strand")),
    *(f"{who}|speaks|Spanish" for who in ("Ines Calloway", "Wanda Pike", "Felix Oduya")),
    "Tern Club|located_in|Galway",
    "Otter Club|located_in|Tromso",
    "Ines Calloway|coaches|Boris Tamm",
    "Boris Tamm|coaches|Wanda Pike",
)
TRIPLES = {
    "Where is the club that Mina Strand rows for?": {"Tromso"},
    "Which Tern Club rower speaks Finnish?": {"Boris Tamm"},
    "How many people speak Spanish?": {3},
    "Who rows for Otter Club and does not speak Finnish?": {"Felix Oduya"},
    "Who coaches Boris Tamm?": {"Ines Calloway"},
    "Who does Boris Tamm coach?": {"Wanda Pike"},
    "Who is Boris Tamm coached by?": {"Ines Calloway"},
}


@pytest.fixture(scope="module")
def crews():
    with Session(store(*CREWS)) as session:
        yield session


@pytest.mark.parametrize(
    ("graph", "question", "expected"),
    [
        (graph, *case)
        for graph, cases in (("makers", MAKERS), ("shop", SHOP), ("crews", TRIPLES))
        for case in cases.items()
    ],
)
def test_a_question_gives_its_table_and_a_query_that_gives_it_again(request, graph, question, expected):
    session = request.getfixturevalue(graph)
    result = session.explore(question)
    assert result.outcome == "answered", (result.reading, result.confidence, result.warnings)
    assert {frozenset(row) if isinstance(row, tuple) else row for row in rows(result)} == {
        frozenset(row) if isinstance(row, tuple) else row for row in expected
    }, result.reading
    assert session.query(result.reading.query).rows == result.table.rows
    nodes = {node.id for node in result.nodes}
    assert all(answer.paths and set(answer.paths[0].node_ids) <= nodes for answer in result.answers)


def test_a_superlative_over_a_relation_within_one_label(makers):
    assert rows(makers.explore("Which company supplies the most companies?", min_confidence=0)) == {
        ("Lumenary Cells", 3)
    }


def test_an_edge_between_two_named_nodes_of_one_label_gives_its_property():
    ports = [Node(name, ("Port",), name) for name in ("Bergen", "Galway", "Tromso", "Oban")]
    legs = [("Bergen", "Galway", 790), ("Bergen", "Tromso", 650), ("Oban", "Galway", 260), ("Oban", "Bergen", 420)]
    ferries = [Edge("", "ferry", *ends, {"distance": far}) for *pair, far in legs for ends in (pair, pair[::-1])]
    assert rows(explore("How far is Galway from Bergen?", graph=store(*ports, *ferries), min_confidence=0)) == {790}


def test_negation_keeps_what_lacks_the_edge(makers):
    result = makers.explore("Which companies do not supply Boreal Instruments?")
    assert rows(result) - {"Boreal Instruments"} == {"Marlinspike Cycles", "Quillon Audio"}


def test_a_table_holds_more_rows_than_the_result_holds_nodes_and_says_when_it_is_cut(makers):
    whole, cut = makers.explore("List all people", max_nodes=2), makers.explore("List all people", max_rows=3)
    assert (len(whole.table.rows), whole.table.complete, len(whole.nodes)) == (8, True, 2)
    assert (len(cut.table.rows), cut.table.complete, cut.cuts[0].limit) == (3, False, "max_rows")


def test_filters_bind_a_reading(makers):
    counted = makers.explore("How many products are there?", exclude_labels=["Company"])
    assert rows(counted) == {5}
    for hidden in ({"exclude_relations": ["MADE_BY"]}, {"exclude_labels": ["Product"]}):
        result = makers.explore("Which products does Boreal Instruments make?", min_confidence=0, **hidden)
        assert "Kestrel" not in result.export("json")


def test_the_weights_fit_in_the_package():
    sizes = [path.stat().st_size for path in SHIPPED.iterdir()]
    assert sum(sizes) <= 60_000_000 and max(sizes) <= 50_000_000


def test_a_folder_that_holds_no_weights_is_an_error(tmp_path):
    with pytest.raises(FailedPreconditionError, match="holds no reader's weights"):
        explore("List all companies", graph="sample:makers", config={"reader": {"weights": str(tmp_path)}})


def test_of_many_relations_that_share_its_words_the_one_with_them_all_is_read():
    parts = "audits cleans guards insures paints", "cold dry old red wet", "boat gate kiln pier roof"
    names = map("_".join, product(*map(str.split, parts)))
    graph = store(*edges(*(f"Grand Depot|{name}|Lot {number}" for number, name in enumerate(names))))
    result = explore("What does the Grand Depot paint as its wet roof?", graph=graph, min_confidence=0)
    assert [step.types for step in result.reading.query.match.steps] == [["paints_wet_roof"]]


def test_a_made_up_formula_is_no_option_while_better_ones_are_at_hand():
    (doubt,) = explore("Who is our best customer?", graph="sample:shop").doubts
    assert len(doubt.options) == 5
    assert not any("×" in option.text for option in doubt.options)


def test_a_long_question_is_read_the_same_on_two_threads_as_at_first_on_one():
    with Session("sample:shop") as session:
        first, second = (session.explore("Revenue by month in 2025") for _ in range(2))
    assert (first.reading, first.confidence) == (second.reading, second.confidence)
