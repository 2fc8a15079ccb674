import random
from collections import Counter

import pytest

from graph_service.query.engine import Evaluation
from jev_graph.query import count, match, node
from tests.support.analyst_queries import AnalystQueries
from tests.support.query_maker import Queries
from tests.support.random_queries import VALUES, assert_well_covered, compare_with_reference

_COLUMNS = {
    "n": ("integer", VALUES["n"]),
    "ratio": ("double precision", VALUES["real"]),
    "cost": ("decimal(8, 2)", [0.25, 1, 19.5, -3]),
    "word": ("varchar(20)", VALUES["text"]),
    "flag": ("boolean", VALUES["flag"]),
    "price": ("varchar(20)", [str(value) for value in VALUES["price"]]),
    "stamp": ("varchar(40)", VALUES["day"]),
    "due": ("date", ["2017-08-06", "2016-12-31", "2018-01-02"]),
    "seen": ("timestamp", ["2017-08-06 00:00:00", "2017-08-06 13:30:00", "2016-12-31 23:59:59"]),
}


def random_tables(seed, sample):
    """With a self-reference, two keys to one table, a composite key, parallel edges, and a table with no key."""
    rng = random.Random(seed)
    # Only SQLite lets a column hold several types.
    columns = _COLUMNS | ({"mixed": ("", [1, 1.0, "1", "x", 2.5, 0])} if sample.kind == "sqlite" else {})
    facts = ", ".join(f"{name} {declared}" + " NULL" * bool(declared) for name, (declared, _) in columns.items())

    def maybe(values):
        return rng.choice(values) if rng.random() < 0.8 else None

    def row(*keys):
        return *keys, *(maybe(values) for _, values in columns.values())

    a, b = list(range(1, 12, 2)), [("x", 1), ("x", 2), ("X,%", 1), ("y", 10)]
    to_b = "FOREIGN KEY (code, part) REFERENCES b (code, part)"
    return {
        "a": (
            f"id integer PRIMARY KEY, boss integer, name varchar(9), {facts}",
            [row(i, maybe([*a, 99]), maybe(["Al", "al", " "])) for i in a],
        ),
        "b": (f"code varchar(9), part integer, {facts}, PRIMARY KEY (code, part)", [row(*key) for key in b]),
        "c": (
            f"buyer varchar(9), seller integer, code varchar(9), part integer, {facts}, {to_b}",
            [row(maybe([*map(str, a), "none"]), maybe(a), *(maybe(b) or (None, None))) for _ in range(8)]
            + [(None,) * (4 + len(columns))] * 2,
        ),
        "uses": (
            f"a_id integer, code varchar(9), part integer, n integer, FOREIGN KEY (a_id) REFERENCES a (id), {to_b}",
            [(rng.choice(a[:3]), *rng.choice(b), maybe([1, 2])) for _ in range(10)],
        ),
    }


@pytest.mark.parametrize(
    ("making", "seeds", "each"),
    [
        (Queries, range(1), 60),
        pytest.param(Queries, range(1, 3), 60, marks=pytest.mark.slow),
        pytest.param(AnalystQueries, range(3), 40, marks=pytest.mark.slow),
    ],
)
async def test_random_queries_give_the_references_table(new_database, making, seeds, each):
    outcomes = Counter()
    for seed in seeds:
        sample = new_database()
        keys = {"a": {"foreign_keys": {"boss": "a"}}, "c": {"foreign_keys": {"buyer": "a", "seller": "a.id"}}}
        store = sample.fill(random_tables(seed, sample)).open(mapping=keys, infer_keys=False)
        try:
            outcomes += await compare_with_reference(store, seed, each, making, sample.client())
        finally:
            await store.close()
    assert_well_covered(outcomes, pushed=0.55)
    assert outcomes["explained"] >= 3 * len(seeds), outcomes


async def test_a_statement_that_names_a_hidden_column_is_not_shown(new_database, opened):
    tables = {
        "staff": ("badge integer PRIMARY KEY, name varchar(9)", [(71, "Al")]),
        "shifts": ("id integer PRIMARY KEY, badge integer, FOREIGN KEY (badge) REFERENCES staff (badge)", [(1, 71)]),
    }
    graph, shift = await Evaluation.of(opened(new_database().fill(tables), hide=["staff.badge"])), node("shifts")
    alone, joined = [
        await graph.table(match(part).returns(count()).to_message(), 9, explain=True)
        for part in (shift, shift.to([], node("staff")))
    ]
    assert ("shifts" in alone.statement, joined.rows, joined.statement) == (True, [[1]], None)
