"""Compiles a model's SQL expressions, by reading each as the one column or the condition of a SELECT."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import sqlglot
from sqlglot import exp

from graph_service.definitions.compiling.grain import paths_from_finest
from graph_service.definitions.errors import UnusableError, wrong
from graph_service.definitions.formats import ossie
from graph_service.definitions.formulas import Formula, Glossary, Hop, Owner, parts, truth_of, variables_in
from graph_service.definitions.view import View
from graph_service.query.engine import Evaluation
from graph_service.query.sql import read_sql
from graph_service.query.sql.aggregates import is_aggregate_call
from graph_service.query.sql.parsing import parse
from graph_service.query.sql.passes import function_name
from graph_service.query.tree import Kind
from jev_graph.v1 import query_pb2 as pb
from service_runtime.language.spelling import quote

# Its division keeps the fraction, as Ossie's does.
_DIALECT = "duckdb"
_PORTABLE = "OSSIE_SQL_2026", "ANSI_SQL"
_TRANSLATED = "SNOWFLAKE", "DATABRICKS", "BIGQUERY"
_RENAMED = {"dateadd": "date_add", "iff": "if", "nvl": "coalesce"}
# In Ossie their first argument is a bare unit, such as `day`. With how many arguments they have.
_TAKE_UNITS = {"datediff": 3, "date_diff": 3, "date_add": 3, "date_trunc": 2, "date_part": 2}


def sql_of(expression: ossie.Expression) -> str:
    spellings = {each.dialect.upper(): each.expression for each in expression.dialects}
    if not (dialect := next((each for each in (*_PORTABLE, *_TRANSLATED) if each in spellings), None)):
        raise UnusableError(f"it is written only in {', '.join(spellings)}")
    if dialect in _PORTABLE:
        return spellings[dialect]
    try:
        tree = sqlglot.parse_one(spellings[dialect], dialect=dialect.lower())
        return tree.sql(_DIALECT, unsupported_level=sqlglot.ErrorLevel.RAISE)
    except sqlglot.errors.SqlglotError:
        raise UnusableError(f"its {dialect} cannot be translated: add ANSI_SQL") from None


def parsed(expression: ossie.Expression) -> exp.Expr:
    select = parse(f"SELECT {sql_of(expression)}", _DIALECT)
    if [name for name, part in select.args.items() if part] != ["expressions"] or len(select.expressions) != 1:
        raise wrong("it must be one expression")
    for call in list(select.find_all(exp.Anonymous)):
        call.set("this", name := _RENAMED.get(function_name(call), function_name(call)))
        if len(call.expressions) == _TAKE_UNITS.get(name) and isinstance(unit := call.expressions[0], exp.Column):
            unit.replace(exp.Literal.string(unit.name))
    tree: exp.Expr = select.expressions[0].unalias().unnest().copy()
    if any(isinstance(node, exp.Window) for node in own_nodes(tree)):
        raise UnusableError("it has a window")
    return tree


def own_nodes(tree: exp.Expr) -> Iterator[exp.Expr]:
    """Those outside its sub-queries."""
    return tree.dfs(prune=lambda node: isinstance(node, exp.Query))


def is_aggregated(node: exp.Expr | None) -> bool:
    """Whether it is an aggregate, or stands in one."""
    if node is None:
        return False
    return is_aggregate_call(node) or isinstance(node, exp.Filter | exp.WithinGroup) or is_aggregated(node.parent)


class Compiler:
    """Expressions may name the `fields` given. `graph` is the whole of it, with no caller's filter."""

    def __init__(self, graph: Evaluation, fields: Mapping[tuple[Owner, str], Formula]) -> None:
        self.view = View(Glossary(fields=dict(fields)), graph.profile)
        self._graph = replace(graph, defined=self.view)

    async def _query(self, tree: exp.Expr, tables: Mapping[str, str], as_test: bool = False) -> tuple[pb.Query, Kind]:
        """`tables` are by what the expression calls them."""
        sources = ", ".join(
            exp.table_(table, alias=exp.to_identifier(name, quoted=True), quoted=True).sql(_DIALECT)
            for name, table in tables.items()
        )
        text = tree.sql(_DIALECT, comments=False)
        select = f"SELECT 1 FROM {sources} WHERE NOT ({text})" if as_test else f"SELECT {text} FROM {sources}"
        query = await read_sql(select, _DIALECT, self._graph, periods=False)
        (sort,) = (await self._graph.checked(query)).sorts
        if sort in ("node", "edge"):
            raise UnusableError(f"its value is a {sort}")
        return self.view.expanded(query)[0], sort

    async def field(self, tree: exp.Expr, dataset: str, table: str, as_test: bool = False) -> Formula:
        if any(map(is_aggregate_call, own_nodes(tree))):
            raise wrong("it has an aggregate, which only a metric can have")
        as_test = as_test or isinstance(tree, exp.Predicate | exp.Connector | exp.Not)
        query, kind = await self._query(tree, {dataset: table}, as_test)
        variable = self._variables(query, [table])[Owner.of_table(table, self._graph.profile)]
        if not as_test:
            return self._formula(query, query.columns[0].value, kind, variable)
        # It was read under a NOT, so that no part of it could be taken for a join.
        denied = query.where.none_of.conditions
        test = denied[0] if len(denied) == 1 else pb.Condition(none_of=pb.Conditions(conditions=[query.where]))
        return replace(self._formula(query, truth_of(test), "boolean", variable), test=test)

    async def metric(self, tree: exp.Expr, tables: Mapping[str, str], hops: Sequence[Sequence[Hop]]) -> Formula:
        """`hops` are the sets of steps to try, the likeliest first."""
        nodes = list(own_nodes(tree))
        if not any(map(is_aggregate_call, nodes)):
            raise wrong("it has no aggregate")
        if loose := next((node for node in nodes if isinstance(node, exp.Column) and not is_aggregated(node)), None):
            raise wrong(f"{loose.sql(_DIALECT)} stands outside any aggregate")
        query, kind = await self._query(tree, tables)
        variables, value = self._variables(query, tables.values()), query.columns[0].value
        root, paths = paths_from_finest(set(variables), hops)
        for aggregate in (each for each in parts(value, within_queries=False) if isinstance(each, pb.Aggregate)):
            read = variables_in(aggregate)
            used = [paths[owner] for owner, variable in variables.items() if variable in read]
            finest = min(used, key=len, default=())
            # It is taken once for each row of the dataset that leads to all the others that it reads.
            is_grain = finest and all(path[: len(finest)] == finest for path in used)
            aggregate.once_per = variables[finest[-1].end if is_grain else root]
        formula = self._formula(query, value, kind, variables[root])
        steps = [hop for path in paths.values() for hop in path]
        needs = formula.needs | {each for hop in steps for each in (hop.end, Owner(hop.type, True))}
        formula = replace(formula, needs=needs, paths={variables[owner]: path for owner, path in paths.items() if path})
        if root.is_edge and formula.coarser:
            lost = f"the nodes of {quote(formula.coarser[0][-1].end.name)} that have no {quote(root.name)} edge"
            raise UnusableError(f"it would lose {lost}: define a metric for each of the two")
        return formula

    def _variables(self, query: pb.Query, tables: Iterable[str]) -> dict[Owner, str]:
        """A table's own variable comes before any that is added for the end of an edge."""
        first = {owner: name for name, owner in reversed(_owners(query.match).items())}
        return {owner: first[owner] for owner in (Owner.of_table(table, self._graph.profile) for table in tables)}

    def _formula(self, query: pb.Query, value: pb.Expression, kind: Kind, variable: str) -> Formula:
        matches = [part for part in parts(query) if isinstance(part, pb.Match)]
        owners = {name: owner for match in matches for name, owner in _owners(match).items()}
        types = {Owner(name, True) for match in matches for step in match.steps for name in step.types}
        kinds = {}
        for read in (part for part in parts(value) if isinstance(part, pb.Property) and part.of in owners):
            holders = owners[read.of].holders(self._graph.profile)
            if holders and (values := holders.properties.get(read.key)):
                kinds[read.of, read.key] = values.commonest_kind
        return Formula(value, kind, variable, owners, kinds, frozenset({*owners.values(), *types}))


def _owners(match: pb.Match) -> dict[str, Owner]:
    nodes = {node.name: Owner(node.labels[0]) for node in match.nodes if node.labels}
    return nodes | {step.edge: Owner(step.types[0], True) for step in match.steps if step.edge}
