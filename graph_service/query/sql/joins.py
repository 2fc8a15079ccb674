"""Turns a SELECT's tables, and the equalities between their columns, into nodes, steps and sources."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from sqlglot import exp

from graph_service.query.sql.scope import Field, Item, Scope
from graph_service.query.sql.tables import ITSELF, Table
from graph_service.query.sql.values import Json, all_of, number
from graph_service.stores.table_keys import Reference

Pairs = Sequence[tuple[Field, Field]]


class _Equalities:
    """Sets of columns that are equal, directly or through others."""

    def __init__(self, pairs: Pairs = ()) -> None:
        self._sets: dict[Field, set[Field]] = {}
        self.add(pairs)

    def equal_to(self, field: Field) -> set[Field]:
        return self._sets.get(field, {field})

    def hold(self, pairs: Pairs) -> bool:
        return bool(pairs) and all(other in self.equal_to(one) for one, other in pairs)

    def add(self, pairs: Pairs) -> None:
        for one, other in pairs:
            merged = self.equal_to(one) | self.equal_to(other)
            self._sets |= dict.fromkeys(merged, merged)


def _pairs(child: Item, key: Reference, parent: Item) -> Pairs:
    if not parent.is_node or key.label not in ("", parent.table.label):
        return ()
    columns = zip(key.columns, key.referred, strict=True)
    return [(Field(child.variable, own), Field(parent.variable, to)) for own, to in columns]


def alone(item: Item) -> Json:
    """A match of just that table's rows."""
    if item.rows is not None:
        return {"sources": [{"name": item.variable, "query": item.rows}]}
    if not (link := item.table.link):
        return {"nodes": [_node(item)]}
    ends: list[Json] = [{"name": f"{item.variable} {end}"} for end in ("src", "dst")]
    ends = [
        end | ({"labels": [key.label]} if key.label else {})
        for end, key in zip(ends, (link.src, link.dst), strict=True)
    ]
    step = {"start": ends[0]["name"], "types": [link.type], "end": ends[1]["name"], "edge": item.variable}
    return {"nodes": ends, "steps": [step]}


def _node(item: Item) -> Json:
    return {"name": item.variable} | ({"labels": [item.table.label]} if item.table.label else {})


class Joins:
    """There is a step for each join along a key. `tests` are the conditions that the match leaves unsaid.

    `required` are the conditions of WHERE and of the inner joins, and `optional` has those of each LEFT JOIN.
    """

    def __init__(self, scope: Scope, required: Sequence[exp.Expr], optional: dict[Item, list[exp.Expr]]) -> None:
        self._scope = scope
        self._steps: list[Json] = []
        self._later: list[tuple[Json, list[exp.Expr]]] = []
        # Where the first has a value, so has the second. A LEFT JOIN tells that only one way.
        self._telling: list[tuple[Field, Field]] = []
        self._ends: list[tuple[Item, Reference, Item]] = []
        self._pinned = [found for test in required if (found := self._constant_field(test))]
        self._stated = _Equalities([pair for test in required if (pair := self._joined(test))])
        self._stepped = _Equalities()
        for link in [item for item in scope.items if item.table.link and not item.optional]:
            self._add_link(link)
        self._add_keys()
        self.tests = self._unsaid(required, self._stepped)
        for item, tests in optional.items():
            self._add_optional(item, tests)

    def match(self, condition: Callable[[exp.Expr], Json]) -> Json:
        """Call it once."""
        for part, tests in self._later:
            part |= {"where": all_of([*map(condition, tests)])} if tests else {}
        items = self._scope.items
        nodes = {
            item.variable: _node(item) for item in reversed(items) if item.is_node and item.variable in self._own()
        }
        sources = [{"name": item.variable, "query": item.rows} for item in items if item.rows and not item.optional]
        sources += [part for part, _ in self._later if "query" in part]
        parts = {"nodes": [*reversed(nodes.values())], "steps": self._steps, "sources": sources}
        return {name: part for name, part in parts.items() if part}

    def _own(self) -> set[str]:
        outer = self._scope.outer.in_sight() if self._scope.outer else ()
        return {item.variable for item in self._scope.items} - {item.variable for item in outer}

    def is_own(self, field: Field) -> bool:
        return field.variable in self._own()

    def node_keyed_by(self, field: Field) -> str | None:
        """The node whose whole key this column is, or refers to along a step."""
        equal, nodes = self._stepped.equal_to(field), (item for item in self._scope.items if item.is_node)
        keyed = [n.variable for n in nodes if len(n.table.key) == 1 and Field(n.variable, n.table.key[0]) in equal]
        return field.variable if field.variable in keyed else next(iter(keyed), None)

    def determined_by(self, fields: Iterable[Field]) -> set[Field]:
        """The columns that have one value wherever these have."""
        known: set[Field] = set()
        outer = (Field(i.variable, c) for i in self._scope.in_sight() for c in (ITSELF, *i.table.columns))
        found = {*fields, *self._pinned, *(each for each in outer if not self.is_own(each))}
        while found - known:
            known |= found
            found = {equal for field in known for equal in self._stated.equal_to(field)}
            found |= {told for field, told in self._telling if field in known}
            for item in self._scope.items:
                key = [Field(item.variable, column) for column in item.table.key]
                if Field(item.variable, ITSELF) in known or (key and known.issuperset(key)):
                    found.update(Field(item.variable, column) for column in (ITSELF, *item.table.columns))
        return known

    def has_one_row(self) -> bool:
        return self.determined_by(()).issuperset(Field(item.variable, ITSELF) for item in self._scope.items)

    def _field(self, node: exp.Expr) -> Field | None:
        return Field(found[0].variable, found[1]) if (found := self._scope.find(node)) else None

    def _constant_field(self, test: exp.Expr) -> Field | None:
        """A date may equal a constant day at any time of it."""
        found = (
            self._scope.find(test.this)
            if isinstance(test, exp.EQ) and isinstance(test.expression, exp.Literal)
            else None
        )
        return self._field(test.this) if found and found[0].table.columns[found[1]].kind != "date" else None

    def _joined(self, test: exp.Expr) -> tuple[Field, Field] | None:
        one, other = (
            (self._field(test.this), self._field(test.expression)) if isinstance(test, exp.EQ) else (None, None)
        )
        return (one, other) if one and other and one.variable != other.variable else None

    def _unsaid(self, tests: Sequence[exp.Expr], said: _Equalities) -> list[exp.Expr]:
        return [test for test in tests if not ((pair := self._joined(test)) and said.hold([pair]))]

    def _present(self) -> list[Item]:
        """Those that a step can lead from or to."""
        return [item for item in self._scope.in_sight() if not (item.optional and item in self._scope.items)]

    def _new_end(self, link: Item, key: Reference) -> Item:
        """Every edge has both its ends, so adding one that the statement leaves out loses no row."""
        statement = self._scope.statement
        table = statement.tables.find(key.label) if key.label else Table("", {}, {}, (ITSELF,))
        self._scope.items.append(
            end := Item(statement.variable(key.label or "node"), "", table, optional=link.optional)
        )
        return end

    def _add_link(self, link: Item) -> None:
        keys = link.table.link
        assert keys
        ends = []
        for key in (keys.src, keys.dst):
            joined = (item for item in self._present() if self._stated.hold(_pairs(link, key, item)))
            ends.append(end := next(joined, None) or self._new_end(link, key))
            self._stated.add(_pairs(link, key, end))
            self._stepped.add(_pairs(link, key, end))
            self._ends.append((link, key, end))
        self._steps.append(
            {"start": ends[0].variable, "types": [keys.type], "end": ends[1].variable, "edge": link.variable}
        )

    def _keys_between(self, items: Sequence[Item]) -> Iterator[tuple[Item, str, Item, Pairs]]:
        for child in (item for item in items if item.is_node):
            for key, name in child.table.relations.items():
                yield from ((child, name, to, _pairs(child, key, to)) for to in items if to.variable != child.variable)

    def _add_keys(self) -> None:
        for child, name, parent, pairs in self._keys_between(self._present()):
            is_own = child in self._scope.items or parent in self._scope.items
            if is_own and self._stated.hold(pairs) and not self._stepped.hold(pairs):
                self._stepped.add(pairs)
                self._steps.append({"start": child.variable, "types": [name], "end": parent.variable})

    def _add_optional(self, item: Item, tests: list[exp.Expr]) -> None:
        joined = [pair for test in tests if (pair := self._joined(test))]
        stated = _Equalities([pair for pair in joined if item.variable in (pair[0].variable, pair[1].variable)])
        for link, key, end in self._ends:
            pairs = _pairs(link, key, item) if key.label else ()
            if stated.hold(pairs) and not self._unsaid(tests, _Equalities(pairs)):
                item.variable = end.variable
                return
        found = (self._scope.find(column) for test in tests for column in test.find_all(exp.Column))
        # An optional source comes after all the steps.
        is_late = any(each and each[0].rows and each[0].optional for each in found)
        if not is_late and (step := self._optional_step(item, stated)):
            self._steps.append(step[0])
            self._later.append((step[0], self._unsaid(tests, _Equalities(step[1]))))
            is_plain = not self._later[-1][1]
            self._telling += [
                (a, b) for pair in step[1] for a, b in (pair, pair[::-1]) if is_plain and b.variable == item.variable
            ]
            return
        if item.rows is None:
            item.inner = replace(item, optional=False)
            item.rows = {"match": alone(item.inner), "columns": [{"name": "\0row", "value": number(1)}]}
        self._later.append(({"name": item.variable, "query": item.rows, "optional": True}, tests))

    def _optional_step(self, item: Item, stated: _Equalities) -> tuple[Json, Pairs] | None:
        """With the equalities that it says."""
        earlier = self._scope.items[: self._scope.items.index(item)]
        if keys := item.table.link:
            for near, far in ((keys.src, keys.dst), (keys.dst, keys.src)):
                for start in (each for each in earlier if stated.hold(_pairs(item, near, each))):
                    self._ends.append((item, far, end := self._new_end(item, far)))
                    step = {"start": start.variable, "types": [keys.type], "end": end.variable, "edge": item.variable}
                    return step | {"optional": True} | ({} if near is keys.src else {"backward": True}), _pairs(
                        item, near, start
                    )
        for child, name, parent, pairs in self._keys_between([*earlier, item]):
            if item in (child, parent) and stated.hold(pairs):
                step = {"start": (parent if child is item else child).variable, "types": [name], "end": item.variable}
                return step | {"optional": True} | ({"backward": True} if child is item else {}), pairs
        return None
