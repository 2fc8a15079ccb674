"""Forms that are made by hand, so that what they give does not depend on the shipped weights."""

import sqlite3
from contextlib import closing
from datetime import datetime

import pytest

from explorer_service.reading.grammar.forms import Aggregate, Form, Move, Per, Ref
from explorer_service.reading.linking.vocabulary import Vocabulary
from explorer_service.reading.model.weights import SHIPPED
from jev_graph._shared.wire import read_value
from training.data.desk import at_desk

SCRIPT = """
CREATE TABLE wing (floor INTEGER, code INTEGER, PRIMARY KEY (floor, code));
CREATE TABLE ward (id INTEGER PRIMARY KEY, name TEXT, floor INTEGER, code INTEGER,
                   FOREIGN KEY (floor, code) REFERENCES wing);
CREATE TABLE nurse (id INTEGER PRIMARY KEY, name TEXT, pay REAL);
CREATE TABLE rota (ward_id INTEGER REFERENCES ward, nurse_id INTEGER REFERENCES nurse, PRIMARY KEY (ward_id, nurse_id));
INSERT INTO wing VALUES (1, 1), (1, 2), (2, 1);
INSERT INTO ward VALUES (1, 'Ash', 1, 1), (2, 'Elm', 1, 2), (3, 'Oak', 2, 1), (4, 'Yew', 1, 2);
INSERT INTO nurse VALUES (1, 'Ivo', 10), (2, 'Una', 30);
INSERT INTO rota VALUES (1, 1), (1, 2), (2, 1), (2, 2), (3, 1), (3, 2), (4, 1);
"""


def _to(catalog, start, end):
    (hop,) = (each for each in catalog.hops if (each.start.name, each.end.name) == (start, end))
    return hop.end, (Move(hop),)


def _mean_for_each(catalog, key, kind, function, field=None):
    end, route = _to(catalog, key, kind)
    measure = Aggregate(function, Ref(catalog.fields[end][field] if field else end, route))
    return Form(catalog.kinds[key], (Per("mean", Ref(catalog.kinds[key]), measure),))


def _wards_on_each_floor(catalog):
    wing = catalog.kinds["wing"]
    return Form(wing, (Ref(catalog.fields[wing]["floor"]), Aggregate("count", Ref(*_to(catalog, "wing", "ward")))))


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    with closing(sqlite3.connect(path := tmp_path_factory.mktemp("wards") / "wards.sqlite")) as database:
        database.executescript(SCRIPT)

    async def run(desk):
        forms = {
            "wards per wing": _mean_for_each(desk.catalog, "wing", "ward", "count"),
            "nurses per ward": _mean_for_each(desk.catalog, "ward", "nurse", "count"),
            "pay per ward": _mean_for_each(desk.catalog, "ward", "nurse", "sum", "pay"),
            "best pay per ward": _mean_for_each(desk.catalog, "ward", "nurse", "greatest", "pay"),
            "wards by floor": _wards_on_each_floor(desk.catalog),
        }
        found = {name: await desk.table(form, datetime(2025, 1, 1)) for name, form in forms.items()}
        return {name: sorted([read_value(c.value) for c in row.cells] for row in t.rows) for name, t in found.items()}

    return at_desk(path, Vocabulary(SHIPPED), run)


@pytest.mark.parametrize(
    ("name", "mean"),
    [("wards per wing", 4 / 3), ("nurses per ward", 1.75), ("pay per ward", 32.5), ("best pay per ward", 25)],
)
def test_a_mean_for_each_thing_counts_what_several_of_them_share_for_each(tables, name, mean):
    assert tables[name] == [[pytest.approx(mean)]]


def test_one_column_of_a_key_of_two_makes_one_group_for_each_value(tables):
    assert tables["wards by floor"] == [[1, 3], [2, 1]]
