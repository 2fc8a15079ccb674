"""From the workflow commands' flags and files to what the client takes."""

import inspect
import json
import runpy
import sys
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

import typer

from jev_graph import Client, InvalidArgumentError, NotFoundError
from jev_graph._shared.workflow import load_with_notes, quoted, read_bytes
from jev_graph.workflow import StateField, Workflow
from jev_graph_app.cli.output import note

_TOOLS_MODULE = "jev_graph_tools"
_FIELD_TYPES = ("string", "integer", "number", "boolean", "array", "object")


def read_text(path: Path, most: int) -> str:
    try:
        return read_bytes(path, most, "BAD_FILE").decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InvalidArgumentError("BAD_FILE", f"{path} is not text in UTF-8 (byte {error.start})") from None


def read_workflow(path: Path) -> Workflow:
    workflow, notes = load_with_notes(path)
    for line in notes:
        note(f"Note: {line}.")
    return workflow


def functions(path: Path | None) -> dict[str, Callable[..., Any]]:
    """Those that the file names in `__all__`, or else the public ones that it defines."""
    if path is None:
        return {}
    if not path.is_file():
        raise NotFoundError("NO_SUCH_FILE", f"there is no file {path}")
    sys.path.append(str(path.parent))
    try:
        values = runpy.run_path(str(path), run_name=_TOOLS_MODULE)
        own = [k for k, v in values.items() if inspect.isfunction(v) and v.__module__ == _TOOLS_MODULE and k[0] != "_"]
        return {name: values[name] for name in values.get("__all__", own)}
    except Exception as error:
        raise InvalidArgumentError("BAD_TOOL", f"{path} failed to load: {type(error).__name__}: {error}") from None


def pairs(flags: list[str] | None, option: str) -> dict[str, str]:
    found = {name: text for name, _, text in (flag.partition("=") for flag in flags or ())}
    if len(found) < len(flags or ()):
        raise typer.BadParameter("a name is given twice", param_hint=option)
    return found


def state_fields(flags: list[str] | None) -> list[StateField]:
    fields = []
    for head, description in pairs(flags, "--state").items():
        name, _, kind = head.partition(":")
        if kind and kind not in _FIELD_TYPES:
            raise typer.BadParameter(f"a type is one of {', '.join(_FIELD_TYPES)}", param_hint="--state")
        fields.append(StateField(name, kind or "string", description))  # type: ignore[arg-type]
    return fields


def state_values(workflow: Workflow, flags: list[str] | None) -> dict[str, Any]:
    types, values = {field.name: field.type for field in workflow.state}, {}
    for name, text in pairs(flags, "--state").items():
        try:
            values[name] = text if types.get(name, "string") == "string" else json.loads(text)
        except (ValueError, RecursionError):
            raise typer.BadParameter(f"{quoted(name)} takes JSON of type {types[name]}", param_hint="--state") from None
    return values


def connect(
    config_file: Path | None, explorer: str, memories: Collection[str] = (), sources: Mapping[str, str] | None = None
) -> Client:
    """In this process, only the graphs behind `memories` are opened."""
    from jev_graph_app._config import load_config
    from jev_graph_app._session import Session
    from jev_graph_app.cli.connecting import Target

    if explorer:
        if sources:
            raise typer.BadParameter("with --explorer, memories are the graphs that it has", param_hint="--graph")
        return Target(config_file, "", explorer).connect()
    config = load_config(config_file)
    graphs = {**({"default": config.store} if config.store.source else {}), **config.graphs}
    for name, source in (sources or {}).items():
        if not source or name not in memories:
            problem = f"give NAME=PATH, for one of the workflow's memories: {', '.join(sorted(memories)) or 'none'}"
            raise typer.BadParameter(problem, param_hint="--graph")
        graphs[name] = graphs.get(name, config.store).model_copy(update={"source": source})
    if absent := sorted(set(memories) - set(graphs)):
        message = f"the memory {quoted(absent[0])} has no graph: pass --graph NAME=PATH, or list it under graphs"
        raise NotFoundError("UNKNOWN_GRAPH", message)
    changes = {"graphs": {name: graphs[name] for name in memories}, "store": type(config.store)()}
    # With nothing to explore, no encoder is loaded.
    return Session(
        "" if memories else None, decider=None if memories else "rules", config=config.model_copy(update=changes)
    )
