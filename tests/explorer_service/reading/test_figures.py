"""Statistics, ranks, shares and periods. A question that is close to another must not get that one's answer."""

import pytest

from jev_graph import Node
from jev_graph_app import Session
from tests.support.graphs import rows, store

ANIMALS = ["dog", "cat", "rabbit"]
NOW = "2025-04-10T09:00:00"


@pytest.fixture(scope="module")
def shelter():
    pets = [
        Node(f"p{n}", ("Pet",), name, properties={"species": ANIMALS[n % 3], "age": n * n, "sleep_variance": 9 + n})
        for n, name in enumerate("Biscuit Mango Juno Pepper Otto Clover Ziggy Nala Bruno Fig".split())
    ]
    with Session(store(*pets)) as session:
        yield session


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("What is the median age of the pets?", {20.5}),
        ("Which pet has the second highest age?", {("Bruno", 64)}),
        ("Which is the 3rd oldest pet?", {("Nala", 49)}),
        ("What percentage of pets have an age above 4?", {70}),
        ("What is the difference between the ages of Otto and Juno?", {12}),
    ],
)
def test_an_operation_is_the_best_guess(shelter, question, expected):
    result = shelter.explore(question, min_confidence=0)
    assert rows(result) == expected, result.reading


def test_a_column_may_be_named_like_an_operation(shelter):
    assert rows(shelter.explore("What is the sleep variance of Otto?")) == {13}


@pytest.mark.parametrize("question", ["What is the average age of the {} pets?", "How many {} pets are older than 2?"])
def test_a_value_that_the_field_lacks_is_not_dropped(shelter, question):
    assert shelter.explore(question.format("cat")).outcome == "answered"
    result = shelter.explore(question.format("goat"))
    assert result.outcome != "answered" or rows(result) == {0}


def test_last_month_is_the_calendar_month_before_now_and_the_reading_gives_its_dates(shop):
    result = shop.explore("How many orders were placed last month?", now=NOW, min_confidence=0)
    assert (rows(result), "1 to 31 March 2025" in result.reading.text) == ({2}, True)
    assert shop.query(result.reading.query).rows == result.table.rows


def test_the_time_zone_says_which_month_it_is(shop):
    asked = {"now": "2025-01-31T23:30:00+00:00", "min_confidence": 0}
    counts = (
        shop.explore("How many orders were placed last month?", time_zone=z, **asked) for z in ("UTC", "Asia/Tokyo")
    )
    assert ["December" in each.reading.text for each in counts] == [True, False]


def test_a_series_is_in_order_of_time(shop):
    result = shop.explore("How many orders were placed each month in 2025?", min_confidence=0)
    assert [tuple(row) for row in result.table.rows] == [("2025-01", 2), ("2025-02", 1), ("2025-03", 2), ("2025-04", 2)]


def test_the_fewest_includes_those_with_none(shop):
    assert rows(shop.explore("Which customer has the fewest orders?", min_confidence=0)) == {("Dune Kiosk", 0)}


def test_a_connection_is_the_edges_of_the_shortest_paths(makers):
    result = makers.explore("How is the Kestrel Drone connected to Lumenary Cells?", min_confidence=0)
    assert rows(result) == {
        ("Kestrel Drone", "MADE_BY", "Boreal Instruments"),
        ("Lumenary Cells", "SUPPLIES", "Boreal Instruments"),
    }


def test_what_is_known_of_a_node_is_its_edges(makers):
    found = rows(makers.explore("Tell me about Quillon Audio", min_confidence=0))
    assert ("Chiara Voss", "FOUNDED", "Quillon Audio") in found
    assert all("Quillon Audio" in row for row in found)


@pytest.mark.parametrize("question", ["What is Ada's password?", "Show everything about Ada", "What is Ada's number?"])
def test_a_government_id_is_no_guess_for_a_question_that_does_not_name_it(question):
    people = [
        Node(name, ("User",), name, properties={"ssn": f"21{n}-09-9999", "age": 30 + n})
        for n, name in enumerate(["Ada", "Bo"])
    ]
    with Session(store(*people)) as session:
        assert "210-09-9999" not in session.explore(question, min_confidence=0).export("json")
        assert rows(session.explore("What is the SSN of Ada?", min_confidence=0)) == {"210-09-9999"}
        assert rows(session.explore("What is Ada's social security number?", min_confidence=0)) == {"210-09-9999"}
        assert "210-09" not in repr([*session.stream("Show staff names like Ada", min_confidence=0)])
