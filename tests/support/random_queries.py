"""Seeded random graphs and queries, and the check that a store's pushdown gives the reference's table."""

import json
import random
from collections import Counter

from google.protobuf.json_format import ParseDict

from graph_service.query.dates import Clock
from graph_service.query.engine import Evaluation
from graph_service.query.profile.sampling import take_profile
from graph_service.stores.filtering import Filter
from jev_graph import Edge, JevGraphError, Node
from jev_graph.v1.query_pb2 import Query
from tests.support.query_maker import Queries

CLOCK = Clock("2018-01-31T09:30:00")
LABELS, TYPES = ("A", "B", "C"), ("r", "s", "t")
# Few values each, so that there are ties. Quarters add up exactly in any order.
VALUES = {
    "n": [0, 1, 2, 3, -2, 1500],
    "real": [0.25, 1.0, 1, 2.5, -0.75],
    "text": ["a", "A", "ab", "b ", "b", "É", "é", "", "it's %_\\", '"}', "上海"],
    "flag": [True, False],
    "mixed": [1, 1.0, "1", True, "x", 2.5, False, 0],
    "price": ["1,200", "1200", "$30", "12.5", "-$4", " 7 ", ".25", "n/a", 30],
    "day": ["2017-08-06", "2017-08-06T00:00:00", "2017-08-06 13:30", "2016-12-31T23:59:59.5Z", "2018-01-02", ""],
    "said": ["6/08/2017", "25/12/2016", "Aug 6, 2017", "2018-01-02"],
    "tags": [["a", "b"], ["b", "c"], "a"],
}


def random_graph(seed, triples_only=False, prefix=""):
    """With missing values, mixed types, parallel edges, self-loops and nodes of no label or several."""
    rng = random.Random(seed)

    def properties(keys):
        return {key: rng.choice(VALUES[key]) for key in keys if rng.random() < 0.75}

    ids = [f"{prefix}n{number}" for number in range(rng.randint(6, 12))]
    labels = [(label,) for label in LABELS] + [tuple(sorted(rng.sample(LABELS, rng.choice([0, 1, 1, 2])))) for _ in ids]
    nodes = [Node(node_id, labels[number], properties=properties(VALUES)) for number, node_id in enumerate(ids)]
    ends = [(rng.choice(TYPES), rng.choice(ids), rng.choice(ids)) for _ in range(rng.randint(12, 30))]
    ends += [(relation, ids[0], ids[number]) for number, relation in enumerate(TYPES)] + ends[:3]
    if triples_only:
        return [*nodes, *(Edge("", *each) for each in dict.fromkeys(ends))]
    keys = ("n", "text", "mixed", "price")
    return [*nodes, *(Edge(f"{prefix}e{number}", *each, properties(keys)) for number, each in enumerate(ends))]


class Unpushed:
    """A store with only the required methods."""

    def __init__(self, store):
        self.naming = store.naming
        for name in ("revision", "outline", "get_nodes", "list_nodes", "count_relations", "read_edges"):
            setattr(self, name, getattr(store, name))


class _Watched(Unpushed):
    def __init__(self, store, read):
        super().__init__(read)
        self._store, self.taken, self.statement = store, [], store.statement

    @property
    def was_pushed(self):
        return self.taken[:1] == [True]

    async def push_down(self, query, most):
        rows = await self._store.push_down(query, most)
        self.taken.append(rows is not None)
        return rows


def comparable(table):
    def cell(value):
        if isinstance(value, bool):
            return str(value)
        return float(f"{value:.9g}") if isinstance(value, int | float) else value

    return [[*map(cell, row)] for row in table.rows], table.complete


async def compare_with_reference(store, seed, queries, making=Queries, client=None, copy=None):
    """Gives how many of the queries were "pushed", "declined" and "refused", and how many had "rows".

    `client` gives the rows of a statement, as the store's own client would. A `copy` of the graph spares a slow store
    the reference's many reads.
    """
    profile = await take_profile(store, await store.outline(), Filter())
    maker = making(seed, profile, [node.id for node in await (copy or store).list_nodes("", 100)])
    outcomes = Counter()
    for number in range(queries):
        query, wanted, watched = maker.query(), maker.filter(), _Watched(store, copy or store)
        message, case = ParseDict(query, Query()), f"seed {seed}, query {number}, {wanted}: {json.dumps(query)}"
        try:
            expected = await Evaluation(Unpushed(copy or store), profile, wanted, clock=CLOCK).table(message, 10_000)
        except JevGraphError as error:
            assert error.reason in ("INVALID_QUERY", "TYPE_MISMATCH", "UNKNOWN_PROPERTY", "AMBIGUOUS_DATES"), case
            outcomes["refused"] += 1
            continue
        try:
            table = await Evaluation(watched, profile, wanted, clock=CLOCK).table(
                message, 10_000, number % 4 == 0, explain=bool(client) and number % 3 == 0
            )
        except Exception as error:
            raise AssertionError(case) from error
        assert comparable(table) == comparable(expected), f"{table.rows[:9]} is not {expected.rows[:9]}; {case}"
        for proof in table.proofs:
            ids = {node.id for node in proof.nodes}
            assert all({edge.src, edge.dst} <= ids and wanted.follows(edge.type) for edge in proof.edges), case
            assert not any(set(node.labels) & set(wanted.nodes.exclude_labels) for node in proof.nodes), case
        if table.statement:
            _check_statement(table, client(table.statement), f"{table.statement}; {case}")
        outcomes["explained"] += bool(table.statement)
        outcomes["pushed" if watched.was_pushed else "declined"] += 1
        outcomes["rows"] += bool(table.rows)
        outcomes.update((part, watched.was_pushed) for part in set(_parts(query)))
    return outcomes


def _check_statement(table, rows, case):
    """A node is its key there, in one column or several, and a number saved as text may be either."""
    assert len(rows) == len(table.rows), case
    if table.rows and all(type(row[-1]) in (int, float) for row in table.rows):
        assert sorted(f"{float(row[-1]) + 0:.6g}" for row in rows) == sorted(
            f"{row[-1] + 0.0:.6g}" for row in table.rows
        ), case


def _parts(value):
    """The names of a query's fields that are set, and of its functions and units."""
    for key, inner in value.items() if isinstance(value, dict) else ((None, each) for each in value):
        if inner or inner == {}:
            yield inner if key in ("function", "unit") else key
        if isinstance(inner, dict | list):
            yield from _parts(inner)


def assert_well_covered(outcomes, pushed):
    """A store that declines everything, or queries that match nothing, would pass the comparison."""
    ran = outcomes["pushed"] + outcomes["declined"]
    assert ran > 3 * outcomes["refused"], outcomes
    assert outcomes["pushed"] >= pushed * ran, outcomes
    assert outcomes["rows"] >= 0.4 * ran, outcomes
