"""Makes a form a query."""

from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any, TypeAlias

from explorer_service.reading.catalog import Catalog, Edges, Field, Kind, holder_of
from explorer_service.reading.forms import NODE_BLOCKS, ROW_BLOCKS, Form, Operand, Route, Term, Test
from explorer_service.reading.literals import Literal
from jev_graph import Value
from jev_graph.v1.query_pb2 import Query
from service_runtime.text import identifier_words

# A part of a Query, by its fields.
Part: TypeAlias = dict[str, Any]

_COMPARISONS = {"=": "equal", "!=": "not_equal", "<": "less", "<=": "at_most", ">": "greater", ">=": "at_least"}
_TEXT_TESTS = {"contains": "contains", "lacks": "contains", "starts": "starts_with", "ends": "ends_with"}
# A lookup gives only so many seeds. Past this there may be others, so they are matched by name.
_MOST_NAMESAKES = 12


def compile_form(form: Form, catalog: Catalog) -> Query:
    return Query(**_Compiler(catalog).query(form))


def _all(tests: Sequence[Part], kind: str = "all_of") -> Part | None:
    return {kind: {"conditions": tests}} if len(tests) > 1 else next(iter(tests), None)


def _not(test: Part) -> Part:
    return {"none_of": {"conditions": [test]}}


def _constant(value: Value) -> Part:
    if isinstance(value, bool):
        return {"boolean": value}
    if isinstance(value, int) and 2**53 < abs(value) < 2**63:
        return {"integer": value}
    return {"number": value} if isinstance(value, int | float) else {"text": str(value)}


def _clauses(tests: Iterable[Test]) -> list[list[Test]]:
    """Every clause must hold, by any one of its tests."""
    clauses: list[list[Test]] = []
    for test in tests:
        if test.otherwise:
            clauses[-1].append(test)
        else:
            clauses.append([test])
    return clauses


class _Pattern:
    """A match, with a variable for each route. It may go on from the variables of one around it."""

    def __init__(self, names: set[str], known: dict[Route, Part] | None = None) -> None:
        self._names = names
        self.known = dict(known or {})
        self._edges: dict[Route, Part] = {}
        self.nodes: list[Part] = []
        self.tests: list[Part] = []

    def _name(self, wanted: str) -> str:
        base = "_".join(identifier_words(wanted)) or "node"
        name = next(name for number in count(1) if (name := base + str(number) * (number > 1)) not in self._names)
        self._names.add(name)
        return name

    def add(self, route: Route, kind: Kind) -> Part:
        node = {"name": self._name(kind.name), "labels": [kind.name] if kind.name else []}
        self.nodes.append(node)
        self.known[route] = {"node": node}
        return node

    def node(self, route: Route) -> Part:
        if route not in self.known:
            hop, start = route[-1], self.node(route[:-1])
            end = self.add(route, hop.end)
            step = {"start": start["name"], "end": end["name"], "types": [hop.name]}
            step |= {"either_way": True} if hop.either_way else {"backward": hop.backward}
            self.known[route]["step"] = self._edges[route] = step | ({"repeat": {}} if hop.repeats else {})
            if len(route) > 1 and hop.undoes(route[-2]):
                # My colleagues are not me.
                left, right = ({"variable": node["name"]} for node in (end, self.node(route[:-2])))
                self.tests.append({"not_equal": {"left": left, "right": right}})
        node: Part = self.known[route]["node"]
        return node

    def edge(self, route: Route) -> str:
        self.node(route)
        step = self.known[route]["step"]
        if "edge" not in step:
            step["edge"] = self._name(route[-1].name)
        return str(step["edge"])

    def inner(self, anchor: Route | None = None) -> "_Pattern":
        """With an `anchor`, routes start there and share no other variable."""
        return _Pattern(self._names, self.known if anchor is None else {(): {"node": self.node(anchor)}})

    def match(self) -> Part:
        return {"nodes": self.nodes, "steps": list(self._edges.values())}

    def holds(self) -> Part | None:
        where = _all(self.tests)
        return {"exists": {"match": self.match(), "where": where}} if self.nodes else where


class _Compiler:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._names: set[str] = set()

    def query(self, form: Form) -> Part:
        own = tuple(block for block in form.blocks if block.kind in NODE_BLOCKS)
        query = self._select(form._replace(blocks=own))
        for block in (block for block in form.blocks if block.kind in ROW_BLOCKS):
            query = {block.kind: {"queries": [query, self._select(form._replace(tests=block.tests, blocks=()))]}}
        return query

    def _select(self, form: Form) -> Part:
        pattern = _Pattern(self._names)
        pattern.add((), form.subject)
        columns = [self._value(pattern, term) for column in form.columns for term in self._spread(column)]
        order = form.order and self._value(pattern, form.order)
        clauses = _clauses(form.tests)
        having = [self._clause(pattern, clause) for clause in clauses if clause[0].term.aggregated]
        terms = [*form.columns, *filter(None, [form.order]), *(test.term for test in form.tests)]
        aggregates = [term for term in terms if term.aggregated]
        keys = self._keys(pattern, form, aggregates) if aggregates else []
        limit = form.limit.number if isinstance(form.limit, Literal) else form.limit
        # A join repeats rows, which would change a sum, a mean or what the first few are.
        repeats_matter = any(term.function in ("sum", "mean") for term in aggregates) or (limit or 1) > 1
        for block in form.blocks:
            pattern.node(block.anchor)
        tested = pattern.inner() if repeats_matter else pattern
        self._require(tested, [clause for clause in clauses if not clause[0].term.aggregated])
        if repeats_matter:
            pattern.tests += filter(None, [tested.holds()])
        for block in form.blocks:
            inner = pattern.inner(block.anchor)
            self._require(inner, _clauses(block.tests))
            if held := inner.holds():
                pattern.tests.append(_not(held) if block.kind == "without" else held)
        query: Part = {"match": pattern.match(), "where": _all(pattern.tests)}
        if form.yes_no and not aggregates:
            return query | {"yes_no": True}
        return query | {
            "columns": [{"value": column} for column in columns],
            "group_by": [key for key in keys if key not in columns],
            "having": _all([test for test in having if test]),
            "order_by": [{"value": order, "descending": form.descending}] if order else [],
            "limit": int(limit) if limit else None,
            "yes_no": form.yes_no,
            "distinct": not (aggregates or repeats_matter),
        }

    def _spread(self, column: Term) -> list[Term]:
        if column.function != "all":
            return [column]
        return [Term(each, column.route) for each in self._catalog.fields[holder_of(column.item)].values()]

    def _keys(self, pattern: _Pattern, form: Form, aggregates: Sequence[Term]) -> list[Part]:
        """What rows are grouped by, beside the plain columns."""
        keys = [term for term in (form.group, form.order) if term and not term.aggregated]
        first = form.columns[0]
        names_subject = isinstance(first.item, Field) and first.item.unique and not (first.aggregated or first.route)
        if names_subject and not form.group and all(term.route for term in aggregates):
            keys.append(Term(form.subject))
        return [self._value(pattern, key) for key in keys]

    def _value(self, pattern: _Pattern, term: Term) -> Part:
        on_edge = isinstance(holder_of(term.item), Edges)
        variable = pattern.edge(term.route) if on_edge else pattern.node(term.route)["name"]
        value: Part = {"variable": variable}
        if isinstance(term.item, Field):
            value = {"property": {"of": variable, "key": term.item.name}}
        if term.function in ("count", "different"):
            return {"count": {"of": value, "distinct": True}}
        return {term.function: {"of": value}} if term.function else value

    def _require(self, pattern: _Pattern, clauses: Iterable[Sequence[Test]]) -> None:
        for clause in clauses:
            if len({test.term.route for test in clause}) > 1:
                pattern.tests += filter(None, [self._either(pattern, clause)])
            elif not self._pin(pattern, clause):
                pattern.tests += filter(None, [self._clause(pattern, clause)])

    def _pin(self, pattern: _Pattern, clause: Sequence[Test]) -> bool:
        """Gives a variable the ids that a clause names, so that the match starts there."""
        named = [test.operands and _ids(test.term, test.operands[0]) for test in clause if test.operator == "="]
        if len(named) < len(clause) or not all(named):
            return False
        node = pattern.node(clause[0].term.route)
        if "ids" in node or node not in pattern.nodes:
            return False
        node["ids"] = list(dict.fromkeys(node_id for ids in named for node_id in ids))
        return True

    def _either(self, pattern: _Pattern, clause: Sequence[Test]) -> Part | None:
        """Tests on different routes, of which a row need have only one."""
        ways = []
        for test in clause:
            inner = pattern.inner()
            self._require(inner, [[test]])
            ways.append(inner.holds())
        return _all([way for way in ways if way], "any_of") if all(ways) else None

    def _clause(self, pattern: _Pattern, clause: Sequence[Test]) -> Part | None:
        tests = [self._test(pattern, test) for test in clause]
        return _all([test for test in tests if test], "any_of") if all(tests) else None

    def _test(self, pattern: _Pattern, test: Test) -> Part | None:
        """None if it holds wherever its route does."""
        term, operator, value = test.term, test.operator, self._value(pattern, test.term)
        held = term.item if isinstance(term.item, Field) and term.function not in ("count", "different") else None
        if operator in ("exists", "missing"):
            return ({"missing": value} if operator == "missing" else _not({"missing": value})) if held else None
        if held and held.truths and operator in ("true", "false"):
            return {"equal": {"left": value, "right": _constant(held.truths[operator == "false"])}}
        operand = test.operands[0]
        if ids := _ids(term, operand) if operator in ("=", "!=") else []:
            return _among(value, ids, operator)
        if isinstance(term.item, Kind) and not term.function and isinstance(operand, Literal):
            value = {"name": value["variable"]}
            if term.item in operand.nodes and operator in ("=", "!="):
                return _among(value, list(dict.fromkeys(seed.name for seed in operand.nodes[term.item][1])), operator)
        if operator == "between":
            low, high = sorted((_plain(held, each) for each in test.operands), key=_if_number)
            return {"between": {"value": value, "low": _constant(low), "high": _constant(high)}}
        if isinstance(operand, Term):
            return {_COMPARISONS[operator]: {"left": value, "right": self._value(pattern, operand)}}
        if isinstance(operand, Form):
            return self._against_form(value, operator, operand)
        return _against_constant(value, held, operator, operand)

    def _against_form(self, value: Part, operator: str, form: Form) -> Part:
        column = form.columns[0]
        if not column.aggregated and operator in ("=", "!="):
            among = {"among": {"value": value, "query": self.query(form)}}
            return among if operator == "=" else _not(among)
        if not column.aggregated:
            # To exceed several values is to exceed them all.
            form = form._replace(columns=(column._replace(function="greatest" if ">" in operator else "least"),))
        return {_COMPARISONS[operator]: {"left": value, "right": {"query": self.query(form)}}}


def _ids(term: Term, operand: Operand) -> list[str]:
    if isinstance(operand, Literal) and isinstance(term.item, Kind) and not term.function:
        seeds = operand.nodes.get(term.item, (0, []))[1]
        return [seed.node_id for seed in seeds] if len(seeds) <= _MOST_NAMESAKES else []
    return []


def _if_number(value: Value) -> float:
    return value if isinstance(value, int | float) else 0


def _among(value: Part, constants: Sequence[Value], operator: str) -> Part:
    if len(constants) == 1:
        return {_COMPARISONS[operator]: {"left": value, "right": _constant(constants[0])}}
    among = {"among": {"value": value, "values": [*map(_constant, constants)]}}
    return among if operator == "=" else _not(among)


def _plain(held: Field | None, operand: Operand) -> Value:
    """A constant, as the type of what it is compared with."""
    if not isinstance(operand, Literal):
        return operand if isinstance(operand, int) else None
    if held and held.type == "date":
        return operand.date.text if operand.date else str(operand.number)
    return operand.text if operand.number is None or (held and held.type == "text") else operand.number


def _against_constant(value: Part, held: Field | None, operator: str, operand: Literal | int) -> Part:
    literal = operand if isinstance(operand, Literal) else Literal(0, 0, "", operand)
    if operator in _TEXT_TESTS:
        test = {_TEXT_TESTS[operator]: {"left": value, "right": {"text": literal.text}, "ignore_case": True}}
        return _not(test) if operator == "lacks" else test
    if held and held.type == "date" and literal.date and not literal.date.text:
        return _against_day_of_year(value, operator, literal.date.month, literal.date.day)
    if held and held.type == "text" and operator in ("=", "!=") and held in (*literal.values, *literal.guesses):
        spellings = literal.values[held][1] if held in literal.values else [literal.guesses[held]]
        return _among(value, list(dict.fromkeys(spellings)), operator)
    constant = _constant(literal.text if "name" in value else _plain(held, literal))
    as_text = "name" in value or (held is not None and held.type == "text")
    return {_COMPARISONS[operator]: {"left": value, "right": constant, "ignore_case": as_text}}


def _against_day_of_year(value: Part, operator: str, month: int, day: int) -> Part:
    def compare(part: str, how: str, number: int) -> Part:
        return {_COMPARISONS[how]: {"left": {part: value}, "right": {"number": number}}}

    if not day:
        return compare("month", operator, month)
    within = {"all_of": {"conditions": [compare("month", "=", month), compare("day", operator, day)]}}
    if operator == "=":
        return within
    return {"any_of": {"conditions": [compare("month", operator if operator == "!=" else operator[0], month), within]}}
