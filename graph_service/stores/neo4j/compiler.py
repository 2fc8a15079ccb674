"""A query as one Cypher statement."""

from collections.abc import Iterable, Iterator, Sequence

from graph_service.query import tree
from graph_service.query.planning import Follow, Scan, Start, plan
from graph_service.query.tree import Combination, Match, Order, Part, Query, Select, Variable, free_variables
from graph_service.stores.neo4j.encoding import ELEMENT_ID, KEY_LABEL, id_of, identifier
from graph_service.stores.neo4j.expressions import Expressions, Inner
from graph_service.stores.neo4j.terms import DeclinedError, Terms, is_token


def compile_query(
    query: Query, most: int | None, keyed: bool, headings: Sequence[str] | None = ()
) -> tuple[str, dict[str, object]]:
    """The statement and its parameters. Any `headings` are as for `QueryStore.statement`. Raises DeclinedError."""
    compiler = _Compiler(query, keyed)
    text = compiler.statement(query, most, headings)
    return text, {**compiler.terms.parameters, "keyed": keyed}


def _where(tests: Iterable[str]) -> str:
    joined = " AND ".join(tests)
    return joined and f" WHERE {joined}"


def _named(values: Iterable[str], names: Iterable[str]) -> str:
    return ", ".join(f"{value} AS {name}" for value, name in zip(values, names, strict=False))


def _order_by(order: Sequence[Order], columns: Sequence[str]) -> str:
    # Cypher takes null for the greatest value.
    forms = {
        (False, False): "{0}",
        (True, True): "{0} DESC",
        (True, False): "{0} IS NULL, {0} DESC",
        (False, True): "{0} IS NOT NULL, {0}",
    }
    keys = ", ".join(forms[key.descending, key.missing_first].format(columns[key.column]) for key in order)
    return keys and f" ORDER BY {keys}"


class _Compiler:
    def __init__(self, query: Query, keyed: bool) -> None:
        self.terms = Terms()
        self._keyed = keyed
        edges = {part.edge for part in tree.walk(query) if isinstance(part, tree.Link)}
        sources = {part.name for part in tree.walk(query) if isinstance(part, tree.Source)}
        self._expressions = Expressions(self.terms, edges, sources, self._inner)
        # The sub-queries that use no variable around them run once, first. Each has a name and a clause.
        self._once: dict[str, str] = {}

    def statement(self, query: Query, most: int | None, headings: Sequence[str] | None = ()) -> str:
        call, columns = self._call(query)
        order = _order_by(query.order, columns) if isinstance(query, Select) else ""
        names = (
            [identifier(f"{name} {at + 1}" if name in headings[:at] else name) for at, name in enumerate(headings)]
            if headings
            else []
        )
        ending = f"RETURN {_named(columns, names) if names else ', '.join(columns)}{order}"
        ending += "" if most is None else f" LIMIT {self.terms.constant(most)}"
        ending = "WITH * LIMIT 1 RETURN count(*) > 0 AS answer" if headings is None else ending
        return "\n".join([*self._once.values(), call, ending])

    def _scoped(self, part: Part, body: str) -> str:
        """What a CALL imports stays in sight after an aggregation, and is no key of it."""
        return f"CALL ({', '.join([*sorted(free_variables(part)), *self._once])}) {{\n{body}\n}}"

    def _inner(self, part: Inner) -> str:
        inside: Part
        if isinstance(part, tree.Exists):
            inside, value = part.match, f"EXISTS {{ {self._match(part.match)} RETURN 1 }}"
        else:
            inside, is_one = part.query, isinstance(part, tree.ValueOf)
            call, columns = self._call(part.query)
            value = f"COLLECT {{ {call} RETURN {f'{columns[0]} LIMIT 1' if is_one else f'DISTINCT {columns[0]}'} }}"
        if free_variables(inside):
            return value
        name = self.terms.fresh()
        self._once[name] = self._scoped(inside, f"RETURN {value} AS {name}")
        return name

    def _call(self, query: Query, as_keys: bool = False) -> tuple[str, list[str]]:
        """A clause that gives the query's rows, and the names of its columns."""
        if isinstance(query, Combination):
            columns = [self.terms.fresh() for _ in range(query.width)]
            return self._scoped(query, self._combination(query, columns)), columns
        if isinstance(query, tree.Paths) or tree.has_windows(query):
            raise DeclinedError
        columns = [self.terms.fresh() for _ in query.columns]
        return self._scoped(query, self._select(query, columns, as_keys)), columns

    def _combination(self, query: Combination, columns: Sequence[str]) -> str:
        member, members, branches = self.terms.fresh(), self.terms.fresh(), []
        for number, each in enumerate(query.queries):
            call, own = self._call(each, as_keys=query.operator != "union_all")
            branches.append(f"{call} RETURN {_named(own, columns)}, {number} AS {member}")
        kept = {"union": "true", "intersection": f"size({members}) = {len(branches)}", "difference": f"{members} = [0]"}
        listed = ", ".join(columns)
        if query.operator == "union_all":
            return f"{self._scoped(query, ' UNION ALL '.join(branches))} RETURN {listed}"
        return f"""{self._scoped(query, " UNION ALL ".join(branches))}
            WITH {listed}, collect(DISTINCT {member}) AS {members} WHERE {kept[query.operator]} RETURN {listed}"""

    def _select(self, select: Select, columns: Sequence[str], as_keys: bool) -> str:
        clauses, expressions = [self._match(select.match)], self._expressions
        if select.keys is not None:
            expressions = self._group(select, select.keys, clauses)
        expressions = self._prepare(select.columns, expressions, clauses)
        values = map(expressions.key if as_keys or select.distinct else expressions.of, select.columns)
        clauses.append(f"WITH {'DISTINCT ' * select.distinct}{_named(values, columns)}")
        if select.limit or select.offset:
            clauses.append(self._cut(select, columns))
        return "\n".join([*clauses, f"RETURN {', '.join(columns)}"])

    def _prepare(self, parts: Iterable[Part], expressions: Expressions, clauses: list[str]) -> Expressions:
        """Neo4j takes a sub-query's aggregate for one of the projection around it, unless that sub-query is alone."""
        for part in parts:
            if part in expressions.slots:
                continue
            if not isinstance(part, tree.ValueOf):
                expressions = self._prepare(part.children, expressions, clauses)
            elif free_variables(part):
                clauses.append(f"WITH *, {self._inner(part)} AS {(name := self.terms.fresh())}")
                expressions = expressions.holding({part: f"head({name})"})
        return expressions

    def _group(self, select: Select, keys: Sequence[tree.Expression], clauses: list[str]) -> Expressions:
        fresh, aggregates = self.terms.fresh, tree.aggregates_of(select)
        expressions = self._prepare([*keys, *aggregates], self._expressions, clauses)
        slots: dict[Part, str] = {key: fresh() for key in keys}
        read = [f"{expressions.key(key)} AS {name}" for key, name in slots.items()]
        gathered = [*slots.values(), f"count(*) AS {fresh()}"]
        for aggregate in aggregates:
            read.append(f"{expressions.operand(aggregate)} AS {(operand := fresh())}")
            more, slots[aggregate] = expressions.aggregate(aggregate, operand)
            gathered += more
        grouped = self._expressions.holding(slots)
        having = _where(map(grouped.of, tree.conjuncts(select.having)))
        clauses += [f"WITH {', '.join(read) or f'1 AS {fresh()}'}", f"WITH {', '.join(gathered)}{having}"]
        return grouped

    def _cut(self, select: Select, columns: Sequence[str]) -> str:
        order, constant = select.order, self.terms.constant
        if select.cuts_ties:
            limit = f" LIMIT {constant(select.limit)}" if select.limit else ""
            return f"{_order_by(order, columns)} SKIP {constant(select.offset)}{limit}"
        rows, row, place = (self.terms.fresh() for _ in range(3))

        def within(sign: str, number: int) -> str:
            end = constant(number)
            pairs = ((f"{rows}[{place}][{key.column}]", f"{rows}[{end}][{key.column}]") for key in order)
            ties = " AND ".join(f"({one} = {other} OR coalesce({one}, {other}) IS NULL)" for one, other in pairs)
            return f"({place} {sign} {end} OR ({end} < size({rows}) AND {ties}))"

        tests = [within(">=", select.offset)] if select.offset else []
        tests += [within("<=", select.offset + select.limit - 1)] if select.limit else []
        kept = f"[{place} IN range(0, size({rows}) - 1){_where(tests)} | {rows}[{place}]]"
        return f"""{_order_by(order, columns)} WITH collect([{", ".join(columns)}]) AS {rows}
            UNWIND {kept} AS {row}
            WITH {_named((f"{row}[{number}]" for number in range(len(columns))), columns)}"""

    def _match(self, match: Match) -> str:
        """A clause for each link, since one pattern may not use an edge twice."""
        clauses: list[str] = []
        for move in plan(match, free_variables(match)):
            if isinstance(move, Start):
                clauses.append(self._start(move))
                # Neo4j does not plan across a SKIP, so it starts where we do.
                clauses += ["WITH * SKIP 0"] if len(clauses) == 1 and match.links else []
            elif isinstance(move, Follow):
                clauses.append(self._follow(move))
            elif isinstance(move, Scan):
                clauses.append(self._scan(move, match))
            else:
                clauses.append(f"WITH *, 1 AS {self.terms.fresh()} WHERE {self._expressions.of(move.condition)}")
        return "\n".join(clauses)

    def _scan(self, scan: Scan, match: Match) -> str:
        # It would try every pair, where the reference evaluator looks values up.
        is_joined = any(isinstance(move, Start | Scan) and move.join for move in plan(match, free_variables(match)))
        if is_joined or scan.source.optional:
            raise DeclinedError
        call, columns = self._call(scan.source.query)
        return f"{call} WITH *, [{', '.join(columns)}] AS {scan.source.name}"

    def _fitting(self, variable: Variable) -> Iterator[str]:
        if variable.labels:
            yield self.terms.labelled(variable.name, variable.labels)
        if variable.ids:
            yield f"{id_of(variable.name)} IN {self.terms.constant(list(variable.ids))}"

    def _start(self, start: Start) -> str:
        name, ids = start.variable.name, start.variable.ids
        tests = [*self._fitting(start.variable), *map(self._expressions.of, start.tests)]
        if not ids:
            indexed = [hint for test in start.tests for hint in self.terms.indexed(test)]
            return f"MATCH ({name}){_where([*indexed, *tests])}"
        seeks = []
        if self._keyed:
            seeks.append(f"MATCH ({name}:{KEY_LABEL}) WHERE {name}.id IN {self.terms.constant(list(ids))}")
        if (elements := [*filter(ELEMENT_ID.fullmatch, ids)]) or not seeks:
            seeks.append(f"MATCH ({name}) WHERE elementId({name}) IN {self.terms.constant(elements)}")
        found = " UNION ".join(f"{seek} RETURN DISTINCT {name}" for seek in seeks)
        return f"CALL () {{ {found} }} WITH *{_where(tests)}"

    def _follow(self, move: Follow) -> str:
        link = move.link
        if link.repeat:
            raise DeclinedError
        types = "|".join(dict.fromkeys(identifier(step.type) for step in move.steps if is_token(step.type)))
        ways = {step.direction for step in move.steps}
        arrow = f"{'<' * (ways == {'in'})}-[{link.edge}{types and ':'}{types}]-{'>' * (ways == {'out'})}"
        tests = [*self._fitting(move.brings)] if move.brings else []
        tests += map(self._expressions.of, tree.conjuncts(link.where))
        clause = "OPTIONAL MATCH" if link.optional else "MATCH"
        return f"{clause} ({move.near}){arrow}({move.far}){_where(tests if types else ['false'])}"
