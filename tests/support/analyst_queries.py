"""Seeded random queries with periods, functions, windows, sources and paths."""

from tests.support.query_maker import Queries

PERIODS = [f"TIME_UNIT_{unit}" for unit in ("YEAR", "QUARTER", "MONTH", "WEEK", "DAY", "WEEKDAY")]
SHIFTS = [*PERIODS[:5], "TIME_UNIT_HOUR", "TIME_UNIT_MINUTE", "TIME_UNIT_SECOND"]
OVER_ROWS = [f"WINDOW_FUNCTION_{name}" for name in ("SUM", "MEAN", "COUNT", "LEAST", "GREATEST")]
RANKS = ["WINDOW_FUNCTION_RANK", "WINDOW_FUNCTION_DENSE_RANK"]
NEIGHBOURS = ["WINDOW_FUNCTION_PREVIOUS", "WINDOW_FUNCTION_NEXT"]


def call(function, *arguments):
    return {"call": {"function": function, "arguments": list(arguments)}}


def columns(values):
    return [{"value": value, "name": f"c{number}"} for number, value in enumerate(values)]


class AnalystQueries(Queries):
    """Whatever tells tied rows apart is ordered by all that a row has, so that there is one right table."""

    def variable(self, sight, label):
        """A store of tables leaves a variable of several tables to the reference, whatever else the query has."""
        return super().variable(sight, label) | ({"labels": [label]} if label and self.chance(0.85) else {})

    def date(self, sight):
        date = self.property(sight, ["date"])[0]
        if "property" not in date or self.chance(0.08):
            date = {"now": {}}
        if self.chance(0.25):
            return {"shift": {"of": date, "count": self.rng.choice([-13, -1, 2, 30]), "unit": self.rng.choice(SHIFTS)}}
        return date

    def period(self, sight, units=PERIODS):
        return {"period": {"of": self.date(sight), "unit": self.rng.choice(units)}}

    def text(self, sight):
        rng, text = self.rng, self.property(sight, ["text"])[0]
        start = rng.choice([{"number": rng.choice([0, 1, 2])}, call("position", text, {"text": "b"})])
        return rng.choice(
            [
                text,
                self.period(sight),
                call(rng.choice(["lower", "upper", "trim"]), text),
                call("substring", text, start, *[{"number": rng.choice([-1, 1, 3])}][: rng.randint(0, 1)]),
                call("replace", text, {"text": rng.choice(["a", "", "%", "\\"])}, {"text": rng.choice(["$0", ""])}),
                call("concat", text, {"text": "-"}, rng.choice([text, {"year": self.date(sight)}])),
                call("coalesce", text, {"text": "none"}),
            ]
        )

    def number(self, sight):
        rng, number = self.rng, super().number(sight)
        if self.chance(0.65):
            return number
        other, text = self.property(sight, ["number"])[0], self.property(sight, ["text"])[0]
        case = {"when": self.condition(sight, 2), "then": number}
        return rng.choice(
            [
                call(rng.choice(["abs", "floor", "ceiling", "truncate"]), number),
                call("round", number, {"number": rng.choice([-1, 0, 1])}),
                call("remainder", other, {"number": rng.choice([2, -3, 0, 0.5])}),
                call("round", rng.choice([call("sqrt", other), call("power", other, {"number": 2})])),
                call("coalesce", number, other, {"number": 0}),
                rng.choice([call("length", text), call("position", text, {"text": "b"}), call("number", text)]),
                {"cases": {"cases": [case]} | ({"otherwise": other} if self.chance(0.5) else {})},
                {rng.choice(["quarter", "weekday", "minute", "second", "day"]): self.date(sight)},
                call("floor", {"subtract": {"left": self.date(sight), "right": self.date(sight)}}),
            ]
        )

    def value(self, sight):
        edges = [name for name, (sort, _) in sight.items() if sort == "edge"]
        if edges and self.chance(0.3):
            return {self.rng.choice(["relation", "src", "dst"]): self.rng.choice(edges)}
        makers = [self.node, self.number, self.text, self.period, self.date, lambda sight: self.property(sight)[0]]
        return self.rng.choice(makers)(sight)

    def aggregate(self, sight):
        rng = self.rng
        ((function, fields),) = super().aggregate(sight).items()
        if self.chance(0.3):
            function = rng.choice(["median", "percentile", "deviation"])
            fields = {"of": self.property(sight, ["number"])[0], "distinct": self.chance(0.15)}
            fields |= {"fraction": rng.choice([0, 0.25, 0.75, 1])} if function == "percentile" else {}
        fields |= {"where": self.condition(sight, 1)} if self.chance(0.3) else {}
        fields |= {"once_per": rng.choice([*sight])} if self.chance(0.3) else {}
        # Stores add up squares in different ways.
        return call("round", {function: fields}, {"number": 4}) if function == "deviation" else {function: fields}

    def condition(self, sight, depth=0):
        if self.chance(0.8):
            return super().condition(sight, depth)
        rng, sign = self.rng, self.rng.choice(["equal", "less", "at_least"])
        pattern = {"text": rng.choice(["a%", "_", "%b_", "%\\%\\_%", "É", "%\\\\", "上_", '"%', "%*%"])}
        when = {"text": rng.choice(["2017", "2017-Q3", "2017-08", "2017-07-31"])}
        return rng.choice(
            [
                {
                    "like": {
                        "left": self.property(sight, ["text"])[0],
                        "right": pattern,
                        "ignore_case": self.chance(0.4),
                    }
                },
                {sign: {"left": self.period(sight, PERIODS[:5]), "right": rng.choice([when, self.date(sight)])}},
                {sign: {"left": self.period(sight, PERIODS[5:]), "right": {"text": "Saturday"}}},
                {sign: {"left": self.date(sight), "right": self.period({}, PERIODS[:5])}},
            ]
        )

    def keys(self, values):
        return [{"value": v, "descending": self.chance(0.5), "missing_first": self.chance(0.3)} for v in values]

    def window(self, partition, number, order, is_whole_order):
        rng = self.rng
        functions = [*RANKS, *OVER_ROWS] + ["WINDOW_FUNCTION_ROW_NUMBER", *NEIGHBOURS] * 2 * is_whole_order
        fields = {"function": (function := rng.choice(functions)), "partition_by": partition}
        fields |= {"of": number} if function in OVER_ROWS + NEIGHBOURS else {}
        if function in OVER_ROWS and self.chance(0.3):
            return {"window": fields}
        if is_whole_order and function in OVER_ROWS + NEIGHBOURS and self.chance(0.4):
            fields["preceding" if function in OVER_ROWS else "distance"] = rng.choice([0, 1, 2, 2**32 - 1])
        return {"window": fields | {"order_by": self.keys(order)}}

    def select(self):
        rng = self.rng
        match, sight = self.match({}, 0)
        query = {"match": match} | ({"where": self.condition(sight)} if self.chance(0.4) else {})
        kind = rng.choice(["rows", "groups", "groups", "windows", "series"])
        if kind == "series":
            values = [rng.choice([self.period, self.text])(sight), self.aggregate(sight)]
            values.append(self.window([], values[1], values[:1], True))
        elif kind == "windows":
            values = [self.value(sight), rng.choice([self.aggregate, self.number])(sight)]
            values.append(self.window(values[: rng.randint(0, 1)], values[1], values[1:], False))
        else:
            values = [self.value(sight), (self.number if kind == "rows" else self.aggregate)(sight)]
            values = values[self.chance(0.2) :]
        if len(values) == 3 and self.chance(0.5):
            test = {"at_most": {"left": {"column": "c2"}, "right": {"number": 2}}}
            query["qualify"] = test if self.chance(0.7) else {"any_of": {"conditions": [test, {"missing": values[1]}]}}
        query |= {"columns": columns(values), "distinct": self.chance(0.1)}
        if self.chance(0.4):
            query["order_by"] = self.keys([rng.choice(values)])
            query |= {"limit": rng.randint(1, 3)} if self.chance(0.6) else {}
            query |= {"offset": rng.randint(1, 2)} if self.chance(0.4) else {}
        elif self.chance(0.15):
            query |= {"columns": columns(values[-1:]), "order_by": self.keys(values[-1:]), "cut_ties": True}
            query |= {"limit": rng.randint(1, 3), "offset": rng.randint(0, 2)}
        return query

    def over_source(self):
        rng, name, inner = self.rng, next(self.names), self.select()
        cells = [{"property": {"of": name, "key": column["name"]}} for column in inner["columns"]]
        if self.chance(0.15):
            inner = {"union": {"queries": [inner, inner], "keep_repeats": self.chance(0.6)}}
        query = {"match": {"sources": [{"name": name, "query": inner}]}}
        if self.chance(0.4):
            return query | {"columns": columns(cells), "order_by": self.keys(cells[:1])}
        counted = {"count": {"of": cells[0], "distinct": self.chance(0.5)}}
        return query | {"columns": columns([*cells[: rng.randint(0, 1)], counted, {"mean": {"of": cells[-1]}}])}

    def beside_source(self):
        rng, name = self.rng, next(self.names)
        (match, sight), (own, others) = self.match({}, 0), self.match({}, 0)
        first, kind = own["nodes"][0], others[own["nodes"][0]["name"]]
        alike = [each for each in sight if sight[each] == kind]
        if alike and self.chance(0.7):
            here, there = {"variable": rng.choice(alike)}, {"variable": first["name"]}
        else:
            here, there = self.property(sight, ["number"])[0], self.property(others, ["number"])[0]
        key, figure = ({"property": {"of": name, "key": heading}} for heading in ("c0", "c1"))
        source = {"name": name, "query": {"match": own, "columns": columns([there, self.aggregate(others)])}}
        source |= {"where": {"equal": {"left": key, "right": here}}, "optional": self.chance(0.5)}
        shown = [self.value(sight), rng.choice([figure, {"sum": {"of": figure}}])]
        return {"match": match | {"sources": [source]}, "columns": columns(shown)}

    def paths(self):
        rng = self.rng
        asked = {"start_ids": rng.sample(self.ids, rng.randint(1, 2)), "end_ids": [rng.choice(self.ids)]}
        asked |= {"directed": self.chance(0.3), "length": self.chance(0.3)}
        return {
            "shortest_paths": asked | ({"types": [rng.choice([*self.profile.relations])]} if self.chance(0.3) else {})
        }

    def query(self):
        makers = [self.select] * 12 + [self.over_source] * 4 + [self.beside_source] * 3 + [self.paths]
        return self.rng.choice(makers)()


class RowQueries(AnalystQueries):
    """With one value or aggregate of one node, so that a store is not put off one part by another."""

    def query(self):
        sight = {}
        match = {
            "nodes": [{"name": self.variable(sight, label := self.rng.choice(self.labels))["name"], "labels": [label]}]
        }
        value = self.rng.choice([self.text, self.number, self.number, self.aggregate])(sight)
        query = {"match": match, "columns": columns([value])} | (
            {"where": self.condition(sight, 2)} if self.chance(0.3) else {}
        )
        if self.chance(0.1):
            return {"union": {"queries": [query, query], "keep_repeats": True}}
        return query | ({"order_by": self.keys([value])} if self.chance(0.3) else {})
