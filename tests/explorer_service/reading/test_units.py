"""Amounts in a question are compared in the column's unit. The questions are model-labelled."""

import pytest

from jev_graph_app import Session
from tests.support.graphs import rows

PLOTS = """plot,area_sq_ft,fee,walk_minutes,soil_temp_c
Alder,500,500,45,12
Birch,1200,12000,75,31
Cedar,900,15000,100,18
Damson,2100,30000,140,35
"""


@pytest.fixture(scope="module")
def plots(tmp_path_factory):
    (path := tmp_path_factory.mktemp("units") / "plots.csv").write_text(PLOTS)
    with Session(path) as session:
        yield session


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Which plots have an area over 100 square metres?", {"Birch", "Damson"}),
        ("Which plots have a fee between 10 and 20k?", {"Birch", "Cedar"}),
        ("Which plots have a walk of between 1 and 2 hours?", {"Birch", "Cedar"}),
        ("Which plots have a walk longer than 1 hour 30 minutes?", {"Cedar", "Damson"}),
        ("Which plots have a soil temperature above 30°C?", {"Birch", "Damson"}),
    ],
)
def test_an_amount_is_converted(plots, question, expected):
    assert rows(plots.explore(question, min_confidence=0)) == expected


@pytest.mark.parametrize(
    "question",
    ["Which plots have a soil temperature above 86°F?", "What is the soil temperature of Birch in Fahrenheit?"],
)
def test_a_unit_that_no_factor_converts_gets_no_answer(plots, question):
    assert plots.explore(question).outcome == "unsure"


def test_a_unit_to_answer_in_is_not_also_a_name(plots):
    result = plots.explore("total area in m²")
    assert result.outcome == "unsure" or [*rows(result)] == [pytest.approx(436.644288)]


def test_a_reading_says_where_a_range_starts(plots):
    assert "10 (10000)" in plots.explore("Which plots have a fee between 10 and 20k?").reading.text


@pytest.mark.parametrize(
    ("times", "count"),
    [
        (("2025-06-14 15:00", "2025-06-15 09:30", "2025-06-15 14:10"), 1),
        (("2025-06-14", "2025-06-15", "2025-06-15"), 2),
    ],
)
def test_a_part_of_a_day_is_all_of_it_only_where_dates_have_no_times(tmp_path, times, count):
    (path := tmp_path / "visits.csv").write_text("id,made_at\n" + "".join(f"{n},{at}\n" for n, at in enumerate(times)))
    with Session(path) as session:
        result = session.explore("How many visits were made this afternoon?", now="2025-06-15T19:00", min_confidence=0)
    assert rows(result) == {count}


def test_a_column_that_numbers_its_rows_is_not_added_up(tmp_path):
    lines = (f"{number},{('Ana Ruiz', 'Bo Ek')[number % 2]},{number * 7 % 40}\n" for number in range(1, 31))
    (path := tmp_path / "tickets.csv").write_text("ticket,agent,cost\n" + "".join(lines))
    with Session(path) as session:
        assert len(session.explore("tickets of agents other than Bo Ek", min_confidence=0).table.rows) == 15


@pytest.fixture(scope="module")
def stalls(tmp_path_factory):
    (path := tmp_path_factory.mktemp("units") / "stalls.csv").write_text("stall,rent_usd\nAlder,300\nBirch,800\n")
    with Session(path) as session:
        yield session


@pytest.mark.parametrize(
    "question",
    [
        "Which stalls have a rent over €500?",
        "Which stalls have a rent over 500 pounds?",
        "Which stalls have a rent over 500 yen?",
        "What is the total rent in euros?",
    ],
)
def test_another_currency_gets_no_answer(stalls, question):
    assert stalls.explore(question).outcome == "unsure"


@pytest.mark.parametrize("amount", ["$500", "500 dollars", "500"])
def test_the_same_currency_is_answered(stalls, amount):
    assert rows(stalls.explore(f"Which stalls have a rent over {amount}?")) == {"Birch"}
