"""Each way to say a bound keeps its direction. The questions are model-labelled."""

import pytest

from jev_graph_app import Session
from tests.support.graphs import rows

KILNS = """kiln,capacity,serviced_on
Alder,200,2025-06-01
Birch,500,2025-05-20
Cedar,900,2025-01-10
Damson,2100,2024-11-03
Elm,3000,2024-02-12
"""


@pytest.fixture(scope="module")
def kilns(tmp_path_factory):
    (path := tmp_path_factory.mktemp("bounds") / "kilns.csv").write_text(KILNS)
    with Session(path) as session:
        yield session


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Which kilns have a capacity of no more than 500?", {"Alder", "Birch"}),
        ("Which kilns have a capacity of up to 900?", {"Alder", "Birch", "Cedar"}),
        ("Which kilns have a capacity of no less than 2100?", {"Damson", "Elm"}),
        ("Which kilns have a capacity outside 400 to 2500?", {"Alder", "Elm"}),
        ("Which kilns were serviced over 2 months ago?", {"Cedar", "Damson", "Elm"}),
        ("Which kilns were serviced less than 2 months ago?", {"Alder", "Birch"}),
        ("Which kilns were serviced no later than 2024?", {"Damson", "Elm"}),
    ],
)
def test_a_bound_is_read_the_right_way_round(kilns, question, expected):
    assert rows(kilns.explore(question, now="2025-06-15T12:00", min_confidence=0)) == expected
