"""Translates plain Cypher into a query, as JSON. It is for labels, so it takes the likely meaning."""

from dataclasses import dataclass, field
from itertools import count
from typing import Any

from lark import Lark, LarkError, Token, Tree

from explorer_service.reading.grammar.compiling.parts import COMPARISONS, Json, all_of, negated
from explorer_service.reading.grammar.forms import UnsayableError

_GRAMMAR = r"""
start: (match | optional | with)* "RETURN"i projection
match: "MATCH"i patterns [where]
optional: "OPTIONAL"i "MATCH"i patterns [where]
with: "WITH"i projection [where]
where: "WHERE"i any
projection: [DISTINCT] items [order] [skip] [limit]
items: item ("," item)*
item: any ["AS"i NAME]
order: "ORDER"i "BY"i key ("," key)*
key: any [DIRECTION]
skip: "SKIP"i NUMBER
limit: "LIMIT"i NUMBER
patterns: pattern ("," pattern)*
pattern: node (edge node)*
chain: node (edge node)+
node: "(" [NAME] [names] [map] [where] ")"
edge: [BACK] "-" ["[" [NAME] [names] [repeat] [map] "]"] "-" [FORTH]
names: ":" NAME ((":" | "|" ":"?) NAME)*
repeat: "*" [SPAN]
map: "{" NAME ":" sum ("," NAME ":" sum)* "}"
?any: all ("OR"i all)*
?all: test ("AND"i test)*
?test: "NOT"i test -> not
    | sum COMPARISON sum -> compare
    | sum TEXT_TEST sum -> text
    | sum "IS"i [NEGATION] "NULL"i -> null
    | sum "IN"i "[" sum ("," sum)* "]" -> among
    | sum "IN"i sum -> listed
    | "EXISTS"i "{" "MATCH"i? patterns [where] "}" -> exists
    | "EXISTS"i "(" chain ")" -> linked
    | chain -> linked
    | sum
?sum: product | sum SIGN product -> arithmetic
?product: atom | product TIMES atom -> arithmetic
?atom: NUMBER | STRING | NAME | NAME "." NAME -> property
    | NAME "(" [DISTINCT] ("*" | any) ")" -> call
    | "COUNT"i "{" "MATCH"i? patterns [where] "}" -> counted
    | "SIZE"i "(" chain ")" -> counted
    | "(" any ")"
DISTINCT: /DISTINCT\b/i
NEGATION: /NOT\b/i
DIRECTION: /(DESC|ASC)(ENDING)?\b/i
TEXT_TEST: /CONTAINS\b|(STARTS|ENDS)\s+WITH\b/i
COMPARISON: "<>" | "<=" | ">=" | "=" | "<" | ">"
SIGN: "+" | "-"
TIMES: "*" | "/"
BACK: "<"
FORTH: ">"
SPAN: /\d*\.\.\d*|\d+/
NUMBER: /-?\d+(\.\d+)?(e\d+)?/i
STRING: /'([^'\\]|\\.)*'|"[^"]*"/
NAME: /(?!(?:MATCH|WHERE|RETURN|WITH|AND|OR|NOT|DISTINCT)\b)[^\W\d]\w*\b|`[^`]+`/i
%ignore /\s+/
"""
_PARSER = Lark(_GRAMMAR, lexer="dynamic")
_AGGREGATES = {"count": "count", "sum": "sum", "avg": "mean", "min": "least", "max": "greatest"}
_OPERATORS = {"+": "add", "-": "subtract", "*": "multiply", "/": "divide"}
_HARMLESS = ("date", "datetime", "timestamp", "tolower", "lower", "tofloat", "tointeger", "round")


def from_cypher(text: str) -> Json:
    try:
        *clauses, returned = _PARSER.parse(text).children
    except LarkError:
        raise UnsayableError("Cypher that is not plain") from None
    query = _Query()
    for clause in clauses:
        assert isinstance(clause, Tree)
        query.add(clause)
    return query.finished(returned)


def _name(token: Any) -> str:
    return str(token).strip("`")


def _is_aggregated(value: Any) -> bool:
    parts = value.items() if isinstance(value, dict) else ()
    return any(kind in _AGGREGATES.values() or (kind != "query" and _is_aggregated(part)) for kind, part in parts)


@dataclass
class _Query:
    known: set[str] = field(default_factory=set)
    numbers: "count[int]" = field(default_factory=count)
    aliases: dict[str, Json] = field(default_factory=dict)
    nodes: list[Json] = field(default_factory=list)
    steps: list[Json] = field(default_factory=list)
    tests: list[Json] = field(default_factory=list)
    # What the last WITH made of the rows.
    shape: Json = field(default_factory=dict)

    def add(self, clause: Tree[Token]) -> None:
        if clause.data == "with":
            columns = self._project(clause.children[0])
            if any(map(_is_aggregated, columns)):
                self.shape["group_by"] = [each for each in columns if not _is_aggregated(each)]
            if tested := self._where(clause.children[1]):
                self.shape.update(having=tested) if _is_aggregated(_lists_as_dicts(tested)) else self.tests.append(
                    tested
                )
        elif self.shape:
            raise UnsayableError("a match after groups or a limit")
        else:
            self._match(clause.children[0], clause.children[1], clause.data == "optional")

    def _project(self, projection: Any) -> list[Json]:
        _, items, order, skip, limit = projection.children
        columns = [self.value(item.children[0]) for item in items.children]
        self.aliases |= {_name(i.children[1]): c for i, c in zip(items.children, columns, strict=True) if i.children[1]}
        if order:
            keys = (key.children for key in order.children)
            self.shape["order_by"] = [
                {"value": self.value(v), "descending": "desc" in str(way).lower()} for v, way in keys
            ]
        self.shape |= {name: int(part.children[0]) for name, part in (("offset", skip), ("limit", limit)) if part}
        return columns

    def finished(self, projection: Any) -> Json:
        before = dict(self.shape)
        columns = self._project(projection)
        match = {"match": {"nodes": self.nodes, "steps": self.steps}, "where": all_of(self.tests)}
        is_outer = any(_is_aggregated(each) and each not in self.aliases.values() for each in columns)
        if "group_by" in before and is_outer and len(columns) == 1:
            ((function, part),) = columns[0].items()
            inner = {"name": "value", "value": part.get("of", before["group_by"][0])}
            source = {"name": "each", "query": match | before | {"columns": [inner]}}
            value = {function: {"of": {"property": {"of": "each", "key": "value"}}}}
            return {"match": {"sources": [source]}, "columns": [{"value": value}]}
        if "limit" in before and is_outer:
            raise UnsayableError("an aggregate of the first few")
        return match | self.shape | {"columns": [{"value": each} for each in columns]}

    def _where(self, where: Any) -> Json | None:
        return self.condition(where.children[0]) if where else None

    def _match(self, patterns: Any, where: Any, optional: bool = False) -> None:
        for pattern in patterns.children if patterns.data == "patterns" else [patterns]:
            ends = [self._node(*node.children) for node in pattern.children[::2]]
            for edge, start, end in zip(pattern.children[1::2], ends, ends[1:], strict=False):
                self.steps.append({"start": start, "end": end, "optional": optional, **self._edge(*edge.children)})
        self.tests += filter(None, [self._where(where)])

    def _node(self, said: Any, labels: Any, values: Any, where: Any) -> str:
        name = _name(said) if said else f"node {next(self.numbers)}"
        if name not in self.known:
            self.known.add(name)
            self.nodes.append({"name": name, "labels": [*map(_name, labels.children if labels else ())]})
        self._map(name, values)
        self.tests += filter(None, [self._where(where)])
        return name

    def _edge(self, back: Any, said: Any, types: Any, repeat: Any, values: Any, forth: Any) -> Json:
        name = _name(said) if said else f"edge {next(self.numbers)}"
        step = {"edge": name, "types": [*map(_name, types.children if types else ())]}
        self.known.add(name)
        self._map(name, values)
        if repeat:
            least, _, most = str(repeat.children[0] or "..").rpartition("..")
            if least not in ("", "1") or ".." not in str(repeat.children[0] or ".."):
                raise UnsayableError("a repeat that does not start at one")
            step["repeat"] = {"most": int(most)} if most else {}  # type: ignore[assignment]
        return step | {"backward": bool(back and not forth), "either_way": bool(back) == bool(forth)}

    def _map(self, variable: str, values: Any) -> None:
        for key, value in zip(values.children[::2], values.children[1::2], strict=True) if values else ():
            left = {"property": {"of": variable, "key": _name(key)}}
            self.tests.append({"equal": {"left": left, "right": self.value(value)}})

    def _inner(self, patterns: Any, where: Any = None) -> Json:
        inner = _Query(set(self.known), self.numbers, self.aliases)
        inner._match(patterns, where)
        return {"match": {"nodes": inner.nodes, "steps": inner.steps}, "where": all_of(inner.tests)}

    def condition(self, tree: Any) -> Json:
        parts = tree.children if isinstance(tree, Tree) else []
        match tree.data if isinstance(tree, Tree) else "":
            case "any" | "all":
                return {f"{tree.data}_of": {"conditions": [*map(self.condition, parts)]}}
            case "not":
                return negated(self.condition(parts[0]))
            case "compare" | "text":
                sign = str(parts[1]).replace("<>", "!=")
                kind = COMPARISONS.get(sign, "_".join(sign.lower().split()))
                return {kind: {"left": self.value(parts[0]), "right": self.value(parts[2])}}
            case "listed":
                return {"equal": {"left": self.value(parts[1]), "right": self.value(parts[0])}}
            case "null":
                return negated({"missing": self.value(parts[0])}) if parts[1] else {"missing": self.value(parts[0])}
            case "among":
                return {"among": {"value": self.value(parts[0]), "values": [*map(self.value, parts[1:])]}}
            case "exists" | "linked":
                return {"exists": self._inner(*parts)}
        return {"equal": {"left": self.value(tree), "right": {"boolean": True}}}

    def value(self, tree: Any) -> Json:
        if isinstance(tree, Token):
            return self._word(tree)
        parts = tree.children
        match tree.data:
            case "property":
                variable = self.aliases.get(_name(parts[0]), {}).get("variable", _name(parts[0]))
                return {"property": {"of": variable, "key": _name(parts[1])}}
            case "arithmetic":
                return {_OPERATORS[parts[1]]: {"left": self.value(parts[0]), "right": self.value(parts[2])}}
            case "counted":
                return {"query": self._inner(*parts) | {"columns": [{"value": {"count": {}}}]}}
            case "call" if parts[0].lower() in _AGGREGATES:
                of = {"of": self.value(parts[2]), "distinct": bool(parts[1])} if parts[2:] else {}
                return {_AGGREGATES[parts[0].lower()]: of}
            case "call" if parts[0].lower() in _HARMLESS and parts[2:]:
                return self.value(parts[2])
            case "call" if parts[0].lower() in ("year", "month") and parts[2:]:
                return {parts[0].lower(): self.value(parts[2])}
            case "call":
                raise UnsayableError(f"the function {parts[0].lower()}")
        return {
            "cases": {
                "cases": [{"when": self.condition(tree), "then": {"boolean": True}}],
                "otherwise": {"boolean": False},
            }
        }

    def _word(self, token: Token) -> Json:
        if token.type == "NAME" and token.lower() in ("true", "false"):
            return {"boolean": token.lower() == "true"}
        if token.type == "NAME":
            return self.aliases.get(_name(token), {"variable": _name(token)})
        return {"number": float(token)} if token.type == "NUMBER" else {"text": token[1:-1].replace("\\'", "'")}


def _lists_as_dicts(value: Any) -> Any:
    if isinstance(value, list | dict):
        return {
            key: _lists_as_dicts(part) for key, part in (value.items() if isinstance(value, dict) else enumerate(value))
        }
    return value
