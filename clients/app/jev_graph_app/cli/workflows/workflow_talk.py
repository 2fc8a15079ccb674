"""A workflow's run, with the person at the terminal as its user."""

import asyncio
import inspect
import sys
from collections.abc import Callable, Mapping
from functools import wraps
from pathlib import Path
from typing import Any

from jev_graph._shared.terminal import counted, escaped
from jev_graph._shared.workflow import BUILT_IN_NODES
from jev_graph.workflow import Transcript, Workflow, WorkflowClient
from jev_graph.workflow.v1.service_pb2 import Event
from jev_graph_app.cli.output import note
from jev_graph_app.cli.workflows.workflow_output import narrate

_INTERRUPTED = 130


def _say(text: str) -> None:
    print(*map(escaped, text.expandtabs(4).splitlines()), sep="\n", flush=True)


def _listen() -> str | None:
    if sys.stdin.isatty():
        print("> ", end="", file=sys.stderr, flush=True)
    line = sys.stdin.readline()
    return line.rstrip("\r\n") if line else None


def _blocking(function: Callable[..., Any]) -> Callable[..., Any]:
    if not inspect.iscoroutinefunction(function):
        return function
    return wraps(function)(lambda *arguments, **named: asyncio.run(function(*arguments, **named)))


def talk(
    client: WorkflowClient,
    workflow: Workflow,
    message: str,
    functions: Mapping[str, Callable[..., Any]],
    state: Mapping[str, Any],
    file: Path | None,
    quiet: bool,
) -> int:
    """What nodes say goes to stdout, and the rest to stderr. Gives the exit status."""
    transcript = Transcript.load(file) if file and file.exists() else Transcript()
    said = False

    def keep() -> None:
        if file and transcript.entries:
            transcript.save(file)

    def on_event(event: Event) -> None:
        nonlocal said
        if event.HasField("entry"):
            keep()
            if event.entry.step.text and event.entry.step.node not in BUILT_IN_NODES:
                _say(event.entry.step.text)
            said = True
        if not quiet:
            narrate(event)

    def user(question: str) -> str | None:
        if not said:
            _say(question)
        return _listen()

    tools = {name: _blocking(function) for name, function in functions.items()}
    resume = (
        f"Run again with --transcript {file} to go on." if file else "With --transcript FILE, a run can be resumed."
    )
    try:
        outcome = client.run(
            workflow, message, tools=tools, user=user, state=state, transcript=transcript, on_event=on_event
        )
    except KeyboardInterrupt:
        note(f"Interrupted. {resume}")
        return _INTERRUPTED
    finally:
        keep()
    ending = f"{outcome.stop_reason}, after {counted(outcome.steps, 'step')}"
    if outcome.succeeded:
        note(f"Finished: {ending}.")
        return 0
    note(f"Not finished: {ending}: {outcome.detail}." + ("" if outcome.stop_reason == "fallback" else f" {resume}"))
    return 1
