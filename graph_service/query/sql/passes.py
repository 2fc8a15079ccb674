"""Rewrites a statement so that each thing is said in one way, and refuses every construct that is left unknown."""

import re
from collections.abc import Callable

from sqlglot import exp

from graph_service.query.sql.values import invalid, unsupported
from service_runtime.language.spelling import quote

# What a column of the table is called if it has no name.
HEADING = "heading"


def function(name: str, *arguments: exp.Expr | None) -> exp.Anonymous:
    return exp.Anonymous(this=name, expressions=[each for each in arguments if each is not None])


def function_name(node: exp.Expr) -> str:
    return node.name.lower() if isinstance(node, exp.Anonymous) else ""


def _only(node: exp.Expr, *known: str) -> None:
    for name in (name for name, value in node.args.items() if value and name not in known):
        part = _PARTS.get(name, name.strip("_").replace("_", " ").upper())
        raise unsupported(f"{part} in {_called(node)}")


def _called(node: exp.Expr) -> str:
    return _CONSTRUCTS.get(type(node)) or re.sub("(?<=[a-z])(?=[A-Z])", " ", type(node).__name__).upper()


def drop_brackets(node: exp.Expr) -> exp.Expr:
    """The tree has the order of operations."""
    is_bare = isinstance(node, exp.Subquery) and not any(value for name, value in node.args.items() if name != "this")
    is_table = isinstance(node.parent, exp.From | exp.Join) and node.arg_key == "this"
    return node.this if isinstance(node, exp.Paren | exp.Pos) or (is_bare and not is_table) else node


def plain_strings(node: exp.Expr) -> exp.Expr:
    return exp.Literal.string(node.name) if isinstance(node, exp.RawString | exp.National) else node


def keywords_as_functions(node: exp.Expr) -> exp.Expr:
    for kind, (name, *arguments) in _FUNCTIONS.items():
        if type(node) is kind:
            _only(node, *arguments, "zero_based", "safe")
            return function(name, *map(node.args.get, arguments))
    if isinstance(node, exp.Extract):
        return function("date_part", exp.Literal.string(node.name), node.expression)
    return node


def negations_outside(node: exp.Expr) -> exp.Expr:
    if isinstance(node, exp.Escape) and isinstance(node.this, exp.Not):
        return exp.Not(this=exp.Escape(this=node.this.this, expression=node.expression))
    return exp.Not(this=type(node)(**node.args | {"negate": None})) if node.args.get("negate") else node


def ifs_as_cases(node: exp.Expr) -> exp.Expr:
    if isinstance(node, exp.If) and not (isinstance(node.parent, exp.Case) and node.arg_key == "ifs"):
        return exp.Case(ifs=[exp.If(this=node.this, true=node.args["true"])], default=node.args.get("false"))
    if function_name(node) in ("iif", "if") and len(node.expressions) == 3:
        test, then, otherwise = node.expressions
        return exp.Case(ifs=[exp.If(this=test, true=then)], default=otherwise)
    return node


def quantifiers_as_in(node: exp.Expr) -> exp.Expr:
    kinds = type(node), type(node.args.get("expression"))
    if kinds in ((exp.EQ, exp.Any), (exp.NEQ, exp.All)) and isinstance(query := node.expression.this, exp.Query):
        among = exp.In(this=node.this, query=query)
        return among if isinstance(node, exp.EQ) else exp.Not(this=among)
    return node


def right_join_as_left(node: exp.Expr) -> exp.Expr:
    joins = node.args.get("joins") if isinstance(node, exp.Select) and node.args.get("from_") else None
    if joins and joins[0].side == "RIGHT" and not any(isinstance(each, exp.Star) for each in node.expressions):
        first, second = node.args["from_"].this, joins[0].this
        node.args["from_"].set("this", second)
        joins[0].set("this", first)
        joins[0].set("side", "LEFT")
    return node


def named_windows_in_place(node: exp.Expr) -> exp.Expr:
    if isinstance(node, exp.Select) and (
        named := {each.name.casefold(): each for each in node.args.get("windows") or ()}
    ):
        node.set("windows", None)
        for window in [each for each in node.find_all(exp.Window) if each.parent_select is node and each.alias]:
            if (found := named.get(window.alias.casefold())) is None or found.alias:
                raise invalid(f"the window {quote(window.alias)} is not defined by itself")
            window.set("alias", None)
            for part in ("partition_by", "order", "spec"):
                if given := found.args.get(part):
                    window.set(part, [each.copy() for each in given] if isinstance(given, list) else given.copy())
    return node


def shaped_queries_as_sources(node: exp.Expr) -> exp.Expr:
    """Only a plain SELECT has an order and a limit."""
    shaping = {part: node.args[part] for part in ("order", "limit", "offset") if node.args.get(part)}
    if not (shaping and isinstance(node, exp.SetOperation | exp.Subquery)) or node.alias:
        return node
    for column in shaping["order"].find_all(exp.Column) if "order" in shaping else ():
        column.set("table", None)
    rest = type(node)(**{name: value for name, value in node.args.items() if name not in shaping})
    rows = rest if isinstance(rest, exp.Subquery) else exp.Subquery(this=rest)
    return exp.Select(expressions=[exp.Star()], from_=exp.From(this=rows), **shaping)


def fetch_as_limit(node: exp.Expr) -> exp.Expr:
    if not isinstance(node, exp.Fetch):
        return node
    return exp.Limit(
        expression=node.args.get("count") or exp.Literal.number(1), limit_options=node.args.get("limit_options")
    )


def refuse_unknown(node: exp.Expr) -> exp.Expr:
    if type(node) not in _KNOWN:
        raise unsupported(_called(node))
    _only(node, *_KNOWN[type(node)].split())
    return node


PASSES: tuple[Callable[[exp.Expr], exp.Expr], ...] = (
    drop_brackets,
    plain_strings,
    keywords_as_functions,
    negations_outside,
    ifs_as_cases,
    quantifiers_as_in,
    right_join_as_left,
    named_windows_in_place,
    shaped_queries_as_sources,
    fetch_as_limit,
    refuse_unknown,
)


def normalised(statement: exp.Expr) -> exp.Expr:
    for change in PASSES:
        # Each part comes after all those inside it.
        for node in reversed(list(statement.dfs())):
            parent, key, index = node.parent, node.arg_key, node.index
            if (new := change(node)) is not node:
                new.meta.update(node.meta)
                if parent is None or key is None:
                    statement, new.parent = new, None
                else:
                    parent.set(key, new, index)
    return statement


_FUNCTIONS: dict[type[exp.Expr], tuple[str, ...]] = {
    exp.Substring: ("substring", "this", "start", "length"),
    exp.StrPosition: ("strpos", "this", "substr"),
    exp.Trim: ("trim", "this"),
    exp.DayOfWeek: ("dayofweek", "this"),
    exp.DayOfWeekIso: ("isodow", "this"),
    exp.CurrentDate: ("current_date",),
    exp.CurrentTimestamp: ("now",),
    exp.Localtimestamp: ("now",),
    exp.Mod: ("mod", "this", "expression"),
    exp.Pow: ("power", "this", "expression"),
}
_PAIRS = (exp.And, exp.Or, exp.EQ, exp.NEQ, exp.LT, exp.LTE, exp.GT, exp.GTE, exp.NullSafeEQ, exp.NullSafeNEQ, exp.Is)
_MORE_PAIRS = (exp.Add, exp.Sub, exp.Mul, exp.IntDiv, exp.Like, exp.ILike, exp.Escape, exp.Filter, exp.WithinGroup)
_SINGLES = (exp.Not, exp.Neg, exp.Exists, exp.From, exp.Where, exp.Having, exp.Qualify, exp.Boolean, exp.Var)
# Each kind of part that is understood, with all that it may have.
_KNOWN: dict[type[exp.Expr], str] = {
    **dict.fromkeys((*_PAIRS, *_MORE_PAIRS), "this expression"),
    **dict.fromkeys((*_SINGLES, exp.DataTypeParam, exp.Null), "this"),
    **dict.fromkeys((exp.Union, exp.Intersect, exp.Except), "this expression distinct with_"),
    **dict.fromkeys((exp.Cast, exp.TryCast), "this to safe"),
    **dict.fromkeys((exp.Order, exp.Tuple), "expressions"),
    exp.Select: "expressions from_ joins where group having qualify order limit offset distinct with_",
    exp.With: "expressions",
    exp.CTE: "this alias materialized",
    exp.Subquery: "this alias",
    exp.Table: "this db alias",
    exp.TableAlias: "this columns",
    exp.Join: "this on using side kind method",
    exp.Group: "expressions all",
    exp.Ordered: "this desc nulls_first",
    exp.Limit: "expression limit_options",
    exp.LimitOptions: "rows with_ties",
    exp.Offset: "expression",
    exp.Distinct: "expressions on",
    exp.Alias: "this alias",
    exp.Star: "except_",
    exp.Column: "this table",
    exp.Identifier: "this quoted",
    exp.Literal: "this is_string",
    exp.Anonymous: "this expressions",
    exp.Div: "this expression typed safe",
    exp.DPipe: "this expression safe",
    exp.Between: "this low high",
    exp.In: "this expressions query",
    exp.Case: "this ifs default",
    exp.If: "this true",
    exp.DataType: "this expressions kind",
    exp.Interval: "this unit",
    exp.Window: "this partition_by order spec over",
    exp.WindowSpec: "kind start start_side end end_side",
}
_CONSTRUCTS: dict[type[exp.Expr], str] = {
    exp.Anonymous: "a function",
    exp.Dot: "a name with a dot",
    exp.Placeholder: "a parameter",
    exp.Parameter: "a parameter",
    exp.Column: "a column's name",
    exp.Table: "a table's name",
}
_PARTS = {"db": "a schema", "catalog": "a catalog", "joins": "a join in brackets", "expression": "a further argument"}
