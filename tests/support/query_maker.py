"""Seeded random queries."""

import random
from itertools import count

from graph_service.stores.filtering import Filter, NodeFilter, Scope
from jev_graph import Step

_RARE = ("said", "tags")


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
