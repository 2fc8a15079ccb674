"""Seeded random graphs and queries, and the check that a store's pushdown gives the reference's table."""

import json
import random
from collections import Counter
from itertools import count

from google.protobuf.json_format import ParseDict

from graph_service.query.engine import Evaluation
from graph_service.query.profile.sampling import take_profile
from graph_service.stores.filtering import Filter, NodeFilter, Scope
from jev_graph import Edge, JevGraphError, Node, Step
from jev_graph.v1.query_pb2 import Query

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
_RARE = ("said", "tags")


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


class Queries:
    """Mostly valid queries, as protobuf JSON, in the names that a profile has."""

    def __init__(self, seed, profile, ids):
        self.rng, self.profile, self.ids = random.Random(seed), profile, ids
        self.labels = [label for label in profile.labels if label]
        self.names = (f"x{number}" for number in count())

    def chance(self, share):
        return self.rng.random() < share

    def filter(self):
        rng = self.rng
        if self.chance(0.75):
            return Filter()
        steps = tuple(Step(rng.choice([*self.profile.relations]), rng.choice(["in", "out"])) for _ in range(2))
        scopes = Scope((rng.choice(self.labels),), steps[: rng.randint(0, 2)], rng.choice(self.ids))
        return rng.choice(
            [
                Filter(NodeFilter(scopes=(scopes, Scope(tuple(self.labels))))),
                Filter(NodeFilter(scopes=(scopes, Scope(tuple(self.labels[1:]))))),
                Filter(NodeFilter(exclude_labels=(rng.choice(self.labels),))),
                Filter(NodeFilter(labels=tuple(self.labels[:2])), exclude_relations=frozenset({steps[0].type})),
            ]
        )

    def variable(self, sight, label):
        node = {"name": next(self.names), "labels": [label] if label and self.chance(0.8) else []}
        if self.chance(0.08):
            node["labels"] = self.rng.sample(self.labels, 2)
        if self.chance(0.12):
            node["ids"] = [*self.rng.sample(self.ids, min(3, len(self.ids))), "absent"]
        sight[node["name"]] = "node", label
        return node

    def match(self, outer, depth):
        rng, sight, nodes, steps = self.rng, dict(outer), [], []
        if not outer or self.chance(0.3):
            nodes.append(self.variable(sight, rng.choice(self.labels)))
        optional = False
        for _ in range(rng.choice([0, 1, 1, 2]) if nodes else rng.choice([1, 1, 2])):
            start = rng.choice([name for name, (sort, _) in sight.items() if sort == "node"])
            ways = [
                (name, backward, join[not backward])
                for name, relation in self.profile.relations.items()
                for join in sorted(relation.joins)
                for backward in (False, True)
                if join[backward] == sight[start][1]
            ]
            relation, backward, label = rng.choice(ways or [(next(iter(self.profile.relations)), False, "")])
            step = {"start": start, "types": [relation], "backward": backward}
            optional = optional or self.chance(0.2)
            if self.chance(0.1):
                step |= {"backward": False, "either_way": True}
            if self.chance(0.06):
                step["types"] = rng.choice([[], [relation, rng.choice([*self.profile.relations])]])
            alike = [name for name, kind in sight.items() if kind == ("node", label)]
            if alike and not optional and self.chance(0.15):
                step["end"] = rng.choice(alike)
            else:
                nodes.append(self.variable(sight, label))
                step |= {"end": nodes[-1]["name"], "optional": optional}
            if self.chance(0.04):
                step["repeat"] = rng.choice([{}, {"least": 0, "most": 2}, {"least": 2, "most": 3}])
            elif self.chance(0.4):
                step["edge"] = next(self.names)
                sight[step["edge"]] = "edge", relation
            if self.chance(0.25):
                step["where"] = self.condition({k: sight[k] for k in (step["end"], step.get("edge")) if k}, depth + 1)
            steps.append(step)
        if not outer and not optional and self.chance(0.07):
            nodes.append(self.variable(sight, rng.choice(self.labels)))
        distinct = self.chance(0.15) and not any("repeat" in step for step in steps)
        return {"nodes": nodes, "steps": steps, "distinct_edges": distinct}, sight

    def property(self, sight, kinds=None):
        """With a constant that suits it. If there is none of these kinds, a constant alone."""
        options = [
            (name, key, values)
            for name, (sort, owner) in sight.items()
            for key, values in (self.profile.labels if sort == "node" else self.profile.relations)[
                owner
            ].properties.items()
            if values.values and (kinds is None or values.commonest_kind in kinds)
        ]
        options = [option for option in options if option[1] not in _RARE or self.chance(0.15)]
        if not options:
            return ({"number": 2} if kinds and "number" in kinds else {"text": "a"},) * 2
        name, key, values = self.rng.choice(options)
        value = self.rng.choice(sorted((value for _, value in values.values), key=repr))
        if values.kind == "date" and self.chance(0.4):
            value = self.rng.choice(["2017", "2017-08", "2017-08-06"])
        field = "boolean" if isinstance(value, bool) else "text" if isinstance(value, str) else "number"
        return {"property": {"of": name, "key": key}}, {field: value}

    def number(self, sight):
        if self.chance(0.15):
            sides = {"left": self.number(sight), "right": self.rng.choice(self.property(sight, ["number"]))}
            return {self.rng.choice(["add", "subtract", "multiply", "divide"]): sides}
        if self.chance(0.1) and "property" in (date := self.property(sight, ["date"])[0]):
            days = {"subtract": {"left": date, "right": self.rng.choice(self.property(sight, ["date"]))}}
            return self.rng.choice([days, *({part: date} for part in ("year", "month", "day", "hour"))])
        return self.property(sight, ["number"])[0]

    def node(self, sight):
        return {"variable": self.rng.choice([name for name, (sort, _) in sight.items() if sort == "node"])}

    def aggregate(self, sight):
        rng, distinct = self.rng, self.chance(0.3)
        counted = rng.choice([{"variable": rng.choice([*sight])}, self.property(sight)[0]])
        return rng.choice(
            [
                {"count": {}},
                {"count": {"of": counted, "distinct": distinct}},
                {rng.choice(["sum", "mean"]): {"of": self.property(sight, ["number"])[0], "distinct": distinct}},
                {rng.choice(["least", "greatest"]): {"of": self.number(sight)}},
            ]
        )

    def inner(self, outer, depth, column):
        match, sight = self.match(outer, depth)
        own = {name: kind for name, kind in sight.items() if name not in outer}
        own = own if any(sort == "node" for sort, _ in own.values()) else sight
        query = {"match": match, "columns": [{"value": column(own)}]}
        return query | ({"where": self.condition(sight, depth + 1)} if self.chance(0.4) else {}), own

    def condition(self, sight, depth=0):
        rng = self.rng
        kind = rng.choice(["constant"] * 6 + ["two", "text", "list", "missing", "node"] + ["nested"] * 7 * (depth < 2))
        ordering = rng.choice(["equal", "not_equal", "less", "at_most", "greater", "at_least"])
        value, constant = self.property(sight)
        if kind == "constant":
            sign = rng.choice(["equal", "not_equal"]) if "boolean" in constant else ordering
            return {sign: {"left": value, "right": constant, "ignore_case": self.chance(0.2)}}
        if kind == "two":
            return {ordering: {"left": self.number(sight), "right": self.number(sight)}}
        if kind == "text":
            text, part = (
                self.property(sight, ["text"])[0],
                {"text": rng.choice(["a", "B", "é", "", "%", "_", "\\", "海"])},
            )
            sign = rng.choice(["contains", "starts_with", "ends_with"])
            return {sign: {"left": text, "right": part, "ignore_case": self.chance(0.4)}}
        if kind == "list":
            between = {"value": self.number(sight), "low": {"number": 0.5}, "high": {"text": "30"}}
            return rng.choice([{"among": {"value": value, "values": [constant, constant]}}, {"between": between}])
        if kind == "missing":
            return {"missing": rng.choice([value, {"variable": rng.choice([*sight])}])}
        if kind == "node":
            other = rng.choice([self.node(sight), {"text": rng.choice(self.ids)}])
            labelled = {"variable": self.node(sight)["variable"], "labels": [rng.choice(self.labels)]}
            sides = {"left": self.node(sight), "right": other}
            return rng.choice([{"equal": sides}, {"not_equal": sides}, {"labelled": labelled}])
        return self.nested(sight, depth, ordering)

    def nested(self, sight, depth, ordering):
        rng = self.rng
        kind = rng.choice(["all_of", "any_of", "none_of", "none_of", "exists", "exists", "among", "value"])
        outer = sight if self.chance(0.5) else {}
        if kind == "exists":
            match, inner = self.match(sight, depth)
            return {kind: {"match": match} | ({"where": self.condition(inner, depth + 1)} if self.chance(0.5) else {})}
        if kind == "among":
            column = rng.choice([self.node, self.number])
            query, own = self.inner(outer, depth, column)
            if self.chance(0.25):
                query |= {"order_by": [{"value": self.number(own), "descending": self.chance(0.5)}], "limit": 1}
            elif self.chance(0.25):
                having = {"at_least": {"left": self.aggregate(own), "right": self.number(outer)}}
                query |= {"group_by": [self.node(own)], "having": having}
            elif self.chance(0.2):
                query = {"union": {"queries": [query, self.inner({}, depth, column)[0]]}}
            return {kind: {"value": column(sight), "query": query}}
        if kind == "value":
            return {
                ordering: {"left": self.number(sight), "right": {"query": self.inner(outer, depth, self.aggregate)[0]}}
            }
        return {kind: {"conditions": [self.condition(sight, depth + 1) for _ in range(rng.randint(1, 2))]}}

    def query(self):
        rng = self.rng
        if self.chance(0.1):
            column = rng.choice([self.node, self.number, lambda sight: self.property(sight, ["text"])[0]])
            queries = [self.inner({}, 0, column)[0] for _ in range(rng.choice([2, 2, 3]))]
            return {rng.choice(["union", "intersection", "difference"]): {"queries": queries}}
        match, sight = self.match({}, 0)
        query = {"match": match} | ({"where": self.condition(sight)} if self.chance(0.7) else {})

        def plain():
            return rng.choice([self.node(sight), self.property(sight)[0], self.property(sight)[0], self.number(sight)])

        columns, keys = [plain() for _ in range(rng.randint(1, 2))], [self.property(sight)[0], self.number(sight)]
        if self.chance(0.45):
            extreme = {rng.choice(["least", "greatest"]): {"of": self.property(sight, ["text", "date"])[0]}}
            columns = [*columns[: rng.randint(0, 1)], rng.choice([self.aggregate(sight)] * 4 + [extreme])]
            keys = [columns[-1], self.aggregate(sight)]
            query |= {"group_by": [plain()]} if self.chance(0.2) else {}
            if len(columns) > 1 and self.chance(0.3):
                query["having"] = {"at_least": {"left": self.aggregate(sight), "right": {"number": 2}}}
        elif self.chance(0.1):
            columns.append({"query": self.inner(sight, 1, self.aggregate)[0]})
        query |= {"columns": [{"value": column} for column in columns], "distinct": self.chance(0.2)}
        if self.chance(0.4):
            keys = keys[:1] if query["distinct"] else rng.sample(keys, rng.randint(1, 2))
            query["order_by"] = [{"value": key, "descending": self.chance(0.5)} for key in keys]
            query |= {"limit": rng.randint(1, 3)} if self.chance(0.6) else {}
        return query | {"yes_no": self.chance(0.05)}


class Unpushed:
    """A store with only the required methods."""

    def __init__(self, store):
        self.naming = store.naming
        for name in ("revision", "outline", "get_nodes", "list_nodes", "count_relations", "read_edges"):
            setattr(self, name, getattr(store, name))


class _Watched(Unpushed):
    def __init__(self, store):
        super().__init__(store)
        self._store, self.taken = store, []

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


async def compare_with_reference(store, seed, queries):
    """Gives how many of the queries were "pushed", "declined" and "refused", and how many had "rows"."""
    profile = await take_profile(store, await store.outline(), Filter())
    maker = Queries(seed, profile, [node.id for node in await store.list_nodes("", 100)])
    outcomes = Counter()
    for number in range(queries):
        query, wanted, watched = maker.query(), maker.filter(), _Watched(store)
        message, case = ParseDict(query, Query()), f"seed {seed}, query {number}, {wanted}: {json.dumps(query)}"
        try:
            expected = await Evaluation(Unpushed(store), profile, wanted).table(message, 10_000)
        except JevGraphError as error:
            assert error.reason in ("INVALID_QUERY", "TYPE_MISMATCH", "UNKNOWN_PROPERTY", "AMBIGUOUS_DATES"), case
            outcomes["refused"] += 1
            continue
        try:
            table = await Evaluation(watched, profile, wanted).table(message, 10_000, proofs=number % 4 == 0)
        except Exception as error:
            raise AssertionError(case) from error
        assert comparable(table) == comparable(expected), f"{table.rows[:9]} is not {expected.rows[:9]}; {case}"
        for proof in table.proofs:
            ids = {node.id for node in proof.nodes}
            assert all({edge.src, edge.dst} <= ids and wanted.follows(edge.type) for edge in proof.edges), case
            assert not any(set(node.labels) & set(wanted.nodes.exclude_labels) for node in proof.nodes), case
        outcomes["pushed" if watched.taken[0] else "declined"] += 1
        outcomes["rows"] += bool(table.rows)
    return outcomes


def assert_well_covered(outcomes, pushed):
    """A store that declines everything, or queries that match nothing, would pass the comparison."""
    ran = outcomes["pushed"] + outcomes["declined"]
    assert ran > 3 * outcomes["refused"], outcomes
    assert outcomes["pushed"] >= pushed * ran, outcomes
    assert outcomes["rows"] >= 0.4 * ran, outcomes
