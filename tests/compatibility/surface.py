"""The public surface, a promise a line. Running this module adds what is new to surface.txt, and removes nothing."""

import inspect
import json
import re
import typing
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from pydantic import BaseModel
from typer.main import get_command

from explorer_service.api.web.app import web_app
from jev_graph_app import Session
from jev_graph_app._config import _VARIABLES, Config
from jev_graph_app.cli import app
from service_runtime.serving.admin import admin_app
from service_runtime.settings import AuthSettings

PINNED = Path(__file__).with_name("surface.txt")
_PACKAGES = (
    "jev_graph",
    "jev_graph.memory",
    "jev_graph.query",
    "jev_graph.workflow",
    "jev_graph_app",
    "explorer_service",
    "graph_service",
)
_SPECIAL = {"__enter__", "__aenter__", "__call__", "__iter__"}


def _ours(thing):
    return (thing.__module__ or "").split(".")[0] in _PACKAGES and not thing.__module__.endswith("_pb2")


def _function(name, function):
    yield f"{'async ' * inspect.iscoroutinefunction(function)}def {name}"
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name not in ("self", "cls")]
    required = [p.name for p in parameters if p.default is p.empty and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    yield f"call {name}({', '.join(required)})"
    for position, parameter in enumerate(parameters):
        if parameter.default is not parameter.empty:
            place = "" if parameter.kind is parameter.KEYWORD_ONLY else f" at {position}"
            yield f"option {name} {parameter.name}{place}"


def _class(name, kind):
    yield f"class {name}"
    ours = [base for base in kind.__mro__ if _ours(base)]
    yield from (f"base {name} {base.__name__}" for base in ours[1:] if not base.__name__.startswith("_"))
    fields = {field for base in ours for field in inspect.get_annotations(base)}
    members = {member for base in ours for member in vars(base)} - fields
    if issubclass(kind, BaseModel):
        fields, members = kind.model_fields, members - {"model_config"}
    elif not typing.is_typeddict(kind) and typing.Protocol not in kind.__bases__:
        _, *making = _function(name, kind.__new__ if issubclass(kind, tuple) else kind.__init__)
        # A class that takes a private argument is made only by the library.
        if issubclass(kind, tuple) or "(_" not in making[0]:
            yield from making
    written = (inspect.getsource(base) for base in ours)
    fields = {*fields, *(field for text in written for field in re.findall(r"^ +self\.(\w+)(?::.*)? = ", text, re.M))}
    yield from (f"field {name}.{field}" for field in fields if not field.startswith("_"))
    for member in (member for member in members if not member.startswith("_") or member in _SPECIAL):
        if inspect.isroutine(value := getattr(kind, member)) and callable(value):
            yield from _function(f"{name}.{member}", value)
        else:
            yield f"field {name}.{member}"


def _python():
    for module in map(import_module, _PACKAGES):
        for export in module.__all__:
            name, value = f"{module.__name__}.{export}", getattr(module, export)
            if inspect.isclass(value) and _ours(value):
                yield from _class(name, value)
            else:
                yield from _function(name, value) if inspect.isfunction(value) else [f"name {name}"]
    suites = import_module("graph_service.conformance")
    yield from (f"name {suites.__name__}.{name}" for name in suites.__all__)
    # Their frameworks take seconds to import.
    for module in ("jev_graph.langchain", "jev_graph.llamaindex"):
        exports = re.findall(r"(?m)^__all__ = (.*)", Path(find_spec(module).origin).read_text())[0]
        yield from (f"name {module}.{name}" for name in json.loads(exports))


def _command(name, command):
    yield f"command {name}"
    for parameter in command.params:
        if parameter.param_type_name == "option":
            yield from (f"flag {name} {flag}" for flag in (*parameter.opts, *parameter.secondary_opts))
    for part, inner in getattr(command, "commands", {}).items():
        yield from _command(f"{name} {part}", inner)


def _keys(prefix, annotation):
    if inspect.isclass(annotation) and issubclass(annotation, BaseModel):
        for name, field in annotation.model_fields.items():
            yield f"key {prefix}{name}"
            yield from _keys(f"{prefix}{name}.", field.annotation)
    for inner in typing.get_args(annotation):
        yield from _keys(prefix, inner)


def _routes():
    with Session(None, decider="rules") as session:
        apps = {"web": web_app(session._explorer, AuthSettings(), "127.0.0.1:0"), "admin": admin_app(None)}
    routes = [
        (name, route) for name, app in apps.items() for route in app.routes if not route.path.startswith("/page/")
    ]
    return [f"route {name} {verb} {route.path}" for name, route in routes for verb in route.methods]


def current():
    variables = (f"variable {name}" for name in _VARIABLES.values())
    return {*_python(), *_command("jev-graph", get_command(app)), *_keys("", Config), *variables, *_routes()}


def pinned():
    return set(PINNED.read_text().splitlines())


if __name__ == "__main__":
    lines = sorted(pinned() | current(), key=lambda line: (line.removeprefix("async ").split()[1:], line))
    PINNED.write_text("".join(f"{line}\n" for line in lines))
