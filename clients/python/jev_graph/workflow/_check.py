"""Finds what would keep a workflow from running."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

from jev_graph.workflow._limits import MOST_STEPS, WORKFLOW_BYTES
from jev_graph.workflow._model import (
    BUILT_IN_NODES,
    END,
    STATE_FUNCTION,
    USER,
    Node,
    Workflow,
    is_scripted,
    tools_of,
    used_tools,
)
from jev_graph.workflow._script import script_problems
from jev_graph.workflow._wire import bad_workflow, workflow_message
from jev_graph.workflow._wording import quoted, unknown

# What the chat API allows as a function's name.
_FUNCTION_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
_LONGEST_NAME = 64
# The chat API takes 128 functions, and two may be built in.
_MOST = {"nodes": 100, "tools": 126, "memories": 16, "state": 100}
_MOST_REPORTED = 200
_MOST_RAISED = 5


@dataclass(frozen=True)
class Problem:
    """`kind` is a stable name for programs, such as "unknown_target"; the message is for people."""

    kind: str
    message: str


def check(workflow: Workflow, *, tools: Collection[str] | None = None) -> list[Problem]:
    """The first 200 problems. With `tools`, the names of the functions at hand, any other tool is unknown."""
    return list(islice(_problems(workflow, tools), _MOST_REPORTED))


def require_valid(workflow: Workflow, tools: Collection[str] | None = None) -> None:
    _raise_for(_problems(workflow, tools))


def require_valid_base(workflow: Workflow) -> None:
    """For a workflow that has no nodes yet."""
    _raise_for(_sizes(workflow))
    _raise_for(_declarations(workflow))


def _raise_for(problems: Iterable[Problem]) -> None:
    if first := list(islice(problems, _MOST_RAISED)):
        raise bad_workflow("; ".join(problem.message for problem in first))


def _problems(workflow: Workflow, functions: Collection[str] | None) -> Iterator[Problem]:
    if sizes := list(_sizes(workflow)):
        yield from sizes
        return
    yield from _declarations(workflow)
    names = [node.name for node in workflow.nodes]
    yield from _repeats("nodes", names)
    if workflow.entry_point not in names:
        yield Problem("unknown_target", unknown("entry point", workflow.entry_point, names))
    targets = [*names, END, USER]
    if workflow.fallback not in targets:
        yield Problem("unknown_target", unknown("fallback", workflow.fallback, targets))
    for node in workflow.nodes:
        for problem in _of_node(workflow, node, targets):
            yield Problem(problem.kind, f"node {quoted(node.name)}: {problem.message}")
    declared = {tool.name for tool in workflow.tools}
    for name in used_tools(workflow):
        if functions is not None and name in declared and name not in functions:
            yield Problem("unknown_tool", f"no function was given for the tool {quoted(name)}")
    yield from _connections(workflow)


def _sizes(workflow: Workflow) -> Iterator[Problem]:
    for name, most in _MOST.items():
        if (count := len(getattr(workflow, name))) > most:
            yield Problem("limit", f"{name} has {count:,} entries, over the limit of {most}")
    if not 1 <= workflow.max_steps <= MOST_STEPS:
        yield Problem("limit", f"max_steps must be from 1 to {MOST_STEPS:,}")
    elif (size := workflow_message(workflow).ByteSize()) > WORKFLOW_BYTES:
        yield Problem("limit", f"the workflow has {size:,} bytes, over the limit of {WORKFLOW_BYTES:,}")


def _repeats(plural: str, names: Iterable[str]) -> Iterator[Problem]:
    for name, count in Counter(names).items():
        if count > 1:
            yield Problem("duplicate", f"{count} {plural} are named {quoted(name)}")


def _declarations(workflow: Workflow) -> Iterator[Problem]:
    tools, fields = [tool.name for tool in workflow.tools], [field.name for field in workflow.state]
    yield from _repeats("tools", tools)
    yield from _repeats("memories", (memory.name for memory in workflow.memories))
    yield from _repeats("state fields", fields)
    functions = [*tools, *filter(None, [workflow.exit_function])]
    for name in dict.fromkeys(functions + fields):
        if not _FUNCTION_NAME.fullmatch(name):
            yield Problem("bad_name", f"{quoted(name)} must be 1 to 64 ASCII letters, digits, underscores or dashes")
    if STATE_FUNCTION in functions:
        yield Problem("reserved_name", f"the function name {quoted(STATE_FUNCTION)} is reserved")
    if not all(memory.name for memory in workflow.memories):
        yield Problem("bad_name", "a memory needs the name of a graph")


def _of_node(workflow: Workflow, node: Node, targets: Collection[str]) -> Iterator[Problem]:
    name = node.name
    if name in BUILT_IN_NODES or name in workflow.reserved_names:
        yield Problem("reserved_name", "the name is reserved")
    if not (0 < len(name) <= _LONGEST_NAME and name.isprintable() and name == name.strip() and ":" not in name):
        yield Problem("bad_name", "a name has 1 to 64 printable characters, no colon, and no space at either end")
    for target, condition in node.routes.items():
        if target not in targets:
            yield Problem("unknown_target", unknown("target", target, targets))
        elif workflow.router != "marker" and not (condition.strip() or is_scripted(node)):
            yield Problem(
                "no_condition", f"the {workflow.router} router needs a condition for the route to {quoted(target)}"
            )
    yield from (Problem(*problem) for problem in script_problems(workflow, node))
    yield from _repeats("tools", node.tools)
    yield from _repeats("memories", node.memories)
    tools, memories = [tool.name for tool in workflow.tools], [memory.name for memory in workflow.memories]
    for tool in tools_of(node):
        if tool not in tools and not (tool and tool == workflow.exit_function):
            yield Problem("unknown_tool", unknown("tool", tool, tools))
    for memory in node.memories:
        if memory not in memories:
            yield Problem("unknown_memory", unknown("memory", memory, memories))


def _connections(workflow: Workflow) -> Iterator[Problem]:
    """The fallback makes a node reachable, but is no way to end. "user" only leads back."""
    onward: dict[str, set[str]] = {node.name: set() for node in workflow.nodes if node.name not in BUILT_IN_NODES}
    backward: dict[str, set[str]] = {}
    for node in workflow.nodes:
        for target in node.routes if node.name in onward else ():
            onward[node.name].add(target)
            backward.setdefault(target, set()).add(node.name)
    reached, ending = _closure({workflow.entry_point, workflow.fallback}, onward), _closure({END}, backward)
    for name in onward:
        if workflow.entry_point in onward and name not in reached:
            yield Problem("unreachable", f"node {quoted(name)}: no route from the entry point reaches it")
        if name not in ending and not workflow.exit_function:
            yield Problem("no_end", f"node {quoted(name)}: no route leads from it to 'end'")


def _closure(starts: set[str], links: Mapping[str, set[str]]) -> set[str]:
    found, fresh = set(starts), starts
    while fresh := {far for near in fresh for far in links.get(near, ())} - found:
        found |= fresh
    return found
