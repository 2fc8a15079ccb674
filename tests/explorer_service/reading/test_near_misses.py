"""A question that is close to one that can be read must not get that one's answer."""

import pytest

from jev_graph import Node
from jev_graph_app import Session
from tests.support.graphs import rows, store

ANIMALS = ["dog", "cat", "rabbit"]


@pytest.fixture(scope="module")
def shelter():
    pets = [
        Node(f"p{n}", ("Pet",), name, properties={"species": ANIMALS[n % 3], "age": n + 1, "sleep_variance": 9 + n})
        for n, name in enumerate("Biscuit Mango Juno Pepper Otto Clover Ziggy Nala Bruno".split())
    ]
    with Session(store(*pets)) as session:
        yield session


@pytest.mark.parametrize(
    ("question", "operation"),
    [
        ("What is the median age of the pets?", "median"),
        ("Which pet has the second highest age?", "second highest"),
        ("Which is the 3rd oldest pet?", "3rd oldest"),
        ("What percentage of pets have an age above 4?", "percentage"),
        ("What is the difference between the ages of Otto and Juno?", "difference"),
    ],
)
def test_an_operation_that_no_reading_has_is_declined_and_named(shelter, question, operation):
    result = shelter.explore(question)
    assert result.outcome == "unsure"
    assert f"no reading can compute '{operation}'" in result.warnings


def test_a_column_may_be_named_like_an_operation(shelter):
    assert rows(shelter.explore("What is the sleep variance of Otto?")) == {13}


@pytest.mark.parametrize("question", ["What is the average age of the {} pets?", "How many {} pets are older than 2?"])
def test_a_value_that_the_field_lacks_is_not_dropped(shelter, question):
    assert shelter.explore(question.format("cat")).outcome == "answered"
    result = shelter.explore(question.format("goat"))
    assert result.outcome != "answered" or rows(result) == {0}
