"""The texts and tests of a scripted node. A state field's value is only ever data."""

import json
import operator
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from jev_graph._model import Value, value_text
from jev_graph.workflow._model import Node, Workflow, is_scripted
from jev_graph.workflow._wording import quoted, unknown

OTHERWISE = "otherwise"
_CALL_OUTCOMES, _ASK_OUTCOMES = ("succeeded", "failed"), ("answered", "none", "unsure")
_PATH = r"\{([A-Za-z0-9_-]+(?:\.[\w-]+)*)\}"
_FIELD = re.compile(r"\{\{|\}\}|" + _PATH)
_CONSTANT = r"""("(?:[^"\\]|\\.)*"|'[^']*'|-?\d+(?:\.\d+)?|true|false|null)"""
_TEST = re.compile(rf"\s*{_PATH}\s*(?:is (set|empty)\b|(==|!=|<=|>=|<|>|contains)\s*{_CONSTANT})\s*(and\b(?=.)|\Z)")
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "contains": operator.contains,
    "set": lambda value, _: value not in (None, "", [], {}),
    "empty": lambda value, _: value in (None, "", [], {}),
}


class _Test(NamedTuple):
    path: str
    how: str
    constant: Value


def _value(state: Mapping[str, Value], path: str) -> Value:
    value: Value = dict(state)
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _shown(value: Value) -> str:
    if isinstance(value, list):
        return ", ".join(map(_shown, value))
    return "" if value is None else value_text(value)


def filled(template: str, state: Mapping[str, Value]) -> str:
    return _FIELD.sub(lambda found: _shown(_value(state, found[1])) if found[1] else found[0][0], template)


def argument(template: str, state: Mapping[str, Value]) -> Value:
    """A field alone keeps its type."""
    alone = re.fullmatch(_PATH, template)
    return _value(state, alone[1]) if alone else filled(template, state)


def is_test(condition: str) -> bool:
    return condition.lstrip().startswith("{")


def _tests(condition: str) -> list[_Test]:
    """Raises ValueError."""
    tests, place = [], 0
    while place < len(condition):
        if not (found := _TEST.match(condition, place)):
            raise ValueError
        path, presence, how, written, _ = found.groups()
        constant = written[1:-1] if written and written[0] == "'" else json.loads(written or "null")
        tests.append(_Test(path, presence or how, constant))
        place = found.end()
    return tests


def holds(condition: str, state: Mapping[str, Value]) -> bool:
    """Text is compared without its case. What cannot be compared fails the test."""

    def plain(value: Value) -> object:
        return (
            [*map(plain, value)]
            if isinstance(value, list)
            else value.strip().casefold()
            if isinstance(value, str)
            else value
        )

    try:
        return all(
            _COMPARISONS[how](plain(_value(state, path)), plain(constant)) for path, how, constant in _tests(condition)
        )
    except TypeError:
        return False


def keyword(condition: str) -> str:
    return condition.strip().rstrip(".").lower()


def outcomes(node: Node) -> tuple[str, ...]:
    return _CALL_OUTCOMES if node.call else _ASK_OUTCOMES if node.ask else ()


def spoken_routes(node: Node) -> dict[str, str]:
    """The routes that only a reply can decide. One with no condition goes by its target's name."""
    routes = {target: when for target, when in node.routes.items() if not is_test(when) and keyword(when) != OTHERWISE}
    return {target: when.strip() or target for target, when in routes.items()}


def script_problems(workflow: Workflow, node: Node) -> Iterator[tuple[str, str]]:
    """Each one's kind and message."""
    if not is_scripted(node):
        if node.save or node.arguments:
            yield "bad_script", "save and arguments go with say, call or ask"
        return
    fields = [field.name for field in workflow.state]
    for wrong, message in (
        (node.call and node.ask, "it may call a tool or ask a graph, but not both"),
        (node.arguments and not node.call, "arguments go with call"),
        (node.ask and len(node.memories) != 1, "ask needs exactly one of the workflow's memories"),
        (not node.routes, "a scripted node needs a route"),
    ):
        if wrong:
            yield "bad_script", message
    texts = [node.say, node.ask, *(node.arguments or {}).values()]
    paths = [found[1] for text in texts for found in _FIELD.finditer(text) if found[1]]
    for condition in filter(is_test, node.routes.values()):
        try:
            paths += (test.path for test in _tests(condition))
        except ValueError:
            yield "bad_script", f'{quoted(condition)} is not a test, such as {{age}} >= 18 and {{plan}} == "gold"'
    for name in dict.fromkeys([*(path.partition(".")[0] for path in paths), *filter(None, [node.save])]):
        if name not in fields:
            yield "unknown_field", unknown("state field", name, fields)
    known = outcomes(node)
    for condition in spoken_routes(node).values() if known and len(node.routes) > 1 else ():
        if keyword(condition) not in known:
            yield "bad_script", f"{quoted(condition)} is not {', '.join(known)}, {OTHERWISE} or a test of the state"
