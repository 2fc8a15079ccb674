"""A query as one SPARQL statement."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import count

from graph_service.query import tree
from graph_service.query.planning import Follow, Start, Test, plan
from graph_service.query.reference.groups import taken_by
from graph_service.query.tree import Combination, Match, Order, Part, Query, Select, Variable, free_variables
from graph_service.stores.sparql import patterns, terms
from graph_service.stores.sparql.endpoint import is_nameable
from graph_service.stores.sparql.expressions import Expressions, Inner, kind_of
from graph_service.stores.sparql.vocabulary import XSD, DeclinedError, Vocabulary


def compile_query(query: Query, vocabulary: Vocabulary) -> tuple[str, list[str]]:
    """A pattern that gives the rows in no order, and its variable for each column. Raises DeclinedError."""
    return _Compiler(query, vocabulary).rows(query)


def statement(pattern: str, columns: Sequence[str], ending: str) -> str:
    return f"PREFIX xsd: <{XSD}>\nSELECT {' '.join(columns)} {{\n{pattern}\n}} {ending}"


def order_by(order: Sequence[Order], columns: Sequence[str]) -> str:
    # SPARQL takes an unbound variable for the least value.
    forms = {
        (False, True): "{0}",
        (True, False): "DESC({0})",
        (False, False): "(!BOUND({0})) {0}",
        (True, True): "(BOUND({0})) DESC({0})",
    }
    keys = (forms[key.descending, key.missing_first].format(columns[key.column]) for key in order)
    return f"ORDER BY {' '.join(keys)}" if order else ""


def _filters(tests: Iterable[str]) -> list[str]:
    return [f"FILTER({test})" for test in tests]


class _Compiler:
    def __init__(self, query: Query, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._names = (f"?x{number}" for number in count())
        self._parts = list(dict.fromkeys(tree.walk(query)))
        if any(isinstance(part, tree.Source) for part in self._parts):
            raise DeclinedError
        edges = {part.edge for part in self._parts if isinstance(part, tree.Link)}
        self._outermost = Expressions(vocabulary, self._names, edges, self._inner)
        # The sub-queries that the pattern in hand must begin with. Each gives one row.
        self._values: list[str] = []

    def rows(self, query: Query) -> tuple[str, list[str]]:
        if isinstance(query, Combination):
            return self._combination(query)
        if isinstance(query, tree.Paths) or query.limit or query.offset or tree.has_windows(query):
            raise DeclinedError
        around, self._values = self._values, []
        lines, expressions = self._match(query.match)
        if query.keys is not None:
            lines, expressions = self._groups(query, query.keys, lines, expressions)
        columns = [self._bind(expressions.of(column), lines) for column in query.columns]
        pattern, self._values = "\n".join([*self._values, *lines]), around
        if query.distinct:
            return self._grouped([pattern], columns, [*map(kind_of, query.columns)], {})
        return pattern, columns

    def _bind(self, value: str, lines: list[str]) -> str:
        lines.append(f"BIND({value} AS {(name := next(self._names))})")
        return name

    def _grouped(
        self, lines: list[str], values: Sequence[str], kinds: Sequence[str], gathered: dict[str, str]
    ) -> tuple[str, list[str]]:
        """A row for each group of equal `values`, and their new variables. `gathered` names some aggregates."""
        keys, shown, projected = [], [], [f"({aggregate} AS {name})" for aggregate, name in gathered.items()]
        for value, kind in zip(values, kinds, strict=True):
            if kind in terms.MAY_BE_NUMBERS:
                keys.append(self._bind(terms.key(value), lines))
                shown.append(next(self._names))
                projected.append(f"(SAMPLE({value}) AS {shown[-1]})")
            else:
                keys.append(value)
                shown.append(value)
                projected.append(value)
        # Some servers make one group of no rows, even with keys.
        ending = f"GROUP BY {' '.join(keys)} HAVING (COUNT(*) > 0)" if keys else ""
        listed, pattern = " ".join(projected) or f"(COUNT(*) AS {next(self._names)})", "\n".join(lines)
        return f"{{ SELECT {listed} {{\n{pattern}\n}} {ending} }}", shown

    def _groups(
        self, select: Select, keys: Sequence[tree.Expression], lines: list[str], expressions: Expressions
    ) -> tuple[list[str], Expressions]:
        values = [self._bind(expressions.of(key), lines) for key in keys]
        gathered: dict[str, str] = {}
        results: dict[Part, str] = {}
        for each in tree.aggregates_of(select):
            operand, kind = "*", kind_of(each.operand)
            if each.operand or each.where:
                operand = self._bind(expressions.of(taken_by(each)), lines)
            needs_key = each.distinct and kind in terms.MAY_BE_NUMBERS
            alike = self._bind(terms.key(operand), lines) if needs_key else operand
            needed, value = terms.aggregate(each, operand, alike, kind)
            results[each] = value.format(*(gathered.setdefault(one, next(self._names)) for one in needed))
        pattern, shown = self._grouped([*self._values, *lines], values, [*map(kind_of, keys)], gathered)
        self._values, lines = [], [pattern]
        slots = {part: self._bind(value, lines) for part, value in results.items()}
        grouped = self._outermost.holding({**slots, **dict(zip(keys, shown, strict=True))})
        lines += _filters(map(grouped.of, tree.conjuncts(select.having)))
        return lines, grouped

    def _combination(self, query: Combination) -> tuple[str, list[str]]:
        member, members, last = (next(self._names) for _ in range(3))
        columns, branches = [next(self._names) for _ in range(query.width)], []
        for number, each in enumerate(query.queries):
            pattern, own = self.rows(each)
            copies = " ".join(f"BIND({value} AS {name})" for value, name in zip(own, columns, strict=False))
            branches.append(f"{{ {pattern} {copies} BIND({number} AS {member}) }}")
        if query.operator == "union_all":
            return f"{{ {' UNION '.join(branches)} }}", columns
        gathered = {f"COUNT(DISTINCT {member})": members, f"MAX({member})": last}
        pattern, shown = self._grouped([" UNION ".join(branches)], columns, ["any"] * query.width, gathered)
        kept = {"union": "true", "intersection": f"{members} = {len(branches)}", "difference": f"{last} = 0"}
        return f"{pattern} FILTER({kept[query.operator]})", shown

    def _inner(self, part: Inner, around: Expressions) -> str:
        if isinstance(part, tree.Exists):
            return self._exists(part.match, around)
        if isinstance(part, tree.Within):
            return self._within(part, around)
        # A sub-select cannot see the variables around it.
        if free_variables(part):
            raise DeclinedError
        pattern, columns = self.rows(replace(part.query, limit=None, cuts_ties=False))
        first = f"{{ SELECT {columns[0]} {{ {pattern} }} {order_by(part.query.order, columns)} LIMIT 1 }}"
        # With no row, a group still gives one.
        self._values.append(f"{{ SELECT (SAMPLE({columns[0]}) AS {(name := next(self._names))}) {{ {first} }} }}")
        return name

    def _exists(self, match: Match, around: Expressions, same: tuple[Variable, str] | None = None) -> str:
        """`same` is one of the match's variables, and the node around it that this must be.

        Each pattern has an EXISTS of its own, since some servers run a join inside one as a scan for each row.
        """
        nodes = {**around.nodes, **{node.name: f"?{node.name}" for node in match.nodes}}
        slots, bound, levels = dict(around.slots), set(free_variables(match)), [""]
        expressions = replace(around, nodes=nodes, slots=slots)

        def bring(variable: Variable) -> None:
            levels[-1] += " ".join(_filters(self._fitting(variable, nodes[variable.name])))
            levels.extend(self._properties(variable.name, nodes[variable.name], slots, patterns.present_or_not))

        if same:
            nodes[same[0].name] = slots[tree.Element(same[0].name)] = f"?{same[1]}"
            bound.add(same[0].name)
            bring(same[0])
        for move in plan(match, bound):
            if isinstance(move, Test):
                levels[-1] += f" FILTER({expressions.of(move.condition)})"
            elif isinstance(move, Start) and move.variable.ids:
                levels.append(patterns.start(move.variable, False, self._vocabulary))
                bring(move.variable)
                levels[-1] += " ".join(_filters(map(expressions.of, move.tests)))
            elif isinstance(move, Follow) and not move.link.optional:
                levels.append(self._edges(move, expressions))
                if move.brings:
                    bring(move.brings)
            else:
                raise DeclinedError
        nested = [*filter(None, levels)]
        return "EXISTS { " + "\nFILTER EXISTS { ".join(nested) + " }" * max(len(nested), 1)

    def _within(self, part: tree.Within, around: Expressions) -> str:
        """Only for nodes, where a server can seek. For values it would run the whole sub-query for each row."""
        match part:
            case tree.Within(
                tree.Element(outer),
                Select(match, (tree.Element(inner),), None, limit=None, offset=0, qualify=tree.TRUE),
            ):
                own = [node for node in match.nodes if node.name == inner]
                is_optional = any(link.optional and link.end == inner for link in match.links)
                if own and not is_optional and around.nodes.get(outer) == f"?{outer}":
                    return self._exists(match, around, (own[0], outer))
        raise DeclinedError

    def _match(self, match: Match) -> tuple[list[str], Expressions]:
        nodes, slots = {node.name: f"?{node.name}" for node in match.nodes}, dict[Part, str]()
        expressions = replace(self._outermost, nodes=nodes, slots=slots)
        moves, lines, tests = plan(match, ()), list[str](), list[str]()
        # A server would try every pair, where the reference evaluator looks values up.
        if any(isinstance(move, Start) and move.join and not move.variable.ids for move in moves):
            raise DeclinedError
        linked = {end for link in match.links if not link.optional for end in (link.start, link.end)}
        for move in moves:
            if isinstance(move, Start):
                lines.append(patterns.start(move.variable, move.variable.name in linked, self._vocabulary))
                tests.append(is_nameable(nodes[move.variable.name]))
            elif isinstance(move, Follow) and not move.link.optional:
                lines.append(self._edges(move, expressions))
                tests += self._fitting(move.brings, nodes[move.far]) if move.brings else []
        optional = [move for move in moves if isinstance(move, Follow) and move.link.optional]
        for node in match.nodes:
            if all(node.name != move.far for move in optional):
                lines += self._properties(node.name, nodes[node.name], slots)
        for move in optional:
            assert move.brings
            own = [self._edges(move, expressions), *self._properties(move.far, far := nodes[move.far], slots)]
            own += _filters([*self._fitting(move.brings, far), *map(expressions.of, tree.conjuncts(move.link.where))])
            lines.append(patterns.optional("\n".join(own)))
            nodes[move.far] = self._bind(f"COALESCE({far}, {patterns.NOTHING})", lines)
        return [*lines, *_filters([*tests, *map(expressions.of, tree.conjuncts(match.where))])], expressions

    def _edges(self, move: Follow, expressions: Expressions) -> str:
        if move.link.repeat:
            raise DeclinedError
        near, far = expressions.nodes[move.near], expressions.nodes[move.far]
        return patterns.edges(move, near, far, tree.Element(move.link.edge) in self._parts, self._vocabulary)

    def _fitting(self, variable: Variable, node: str) -> list[str]:
        tests = [patterns.among(node, variable.ids) if variable.ids else is_nameable(node)]
        return [*tests, patterns.labelled(node, variable.labels, self._vocabulary)] if variable.labels else tests

    def _properties(
        self, variable: str, node: str, slots: dict[Part, str], optional: Callable[[str], str] = patterns.optional
    ) -> list[str]:
        """A pattern for each property that the query reads of a node, which `slots` gains. None multiplies rows."""
        found = []
        for part in self._parts:
            if isinstance(part, tree.Property) and part.variable == variable:
                literals, term = self._vocabulary.literals[part.key], next(self._names)
                if literals.several:
                    continue
                lines = [optional(patterns.literals(node, part.key, term, self._vocabulary))]
                slots[part] = self._bind(terms.stored(term, literals), lines)
                for read in self._parts:
                    if isinstance(read, tree.Typed) and read.property == part:
                        slots[read] = self._bind(terms.typed(slots[part], read), lines)
                found.append(" ".join(lines))
        return found
