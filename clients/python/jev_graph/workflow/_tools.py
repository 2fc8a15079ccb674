"""Plain functions as tools."""

import inspect
import logging
import traceback
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, PydanticUserError, create_model
from pydantic.json_schema import GenerateJsonSchema

from jev_graph._errors import InvalidArgumentError
from jev_graph.workflow._model import Tool
from jev_graph.workflow._state import State
from jev_graph.workflow._wording import quoted

Functions: TypeAlias = Iterable[Callable[..., Any]] | Mapping[str, Callable[..., Any]]
_LOGGED_FRAMES = 5
_log = logging.getLogger("jev_graph")


class ToolError(Exception):
    """Raise it in a tool to tell the chat model what went wrong. The text of any other exception is kept from it."""


def failure_text(name: str, error: Exception) -> str:
    """What the chat model is told. Another exception's message may hold a secret, so it is not even logged."""
    if isinstance(error, ToolError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    places = " < ".join(f"{frame.filename}:{frame.lineno}" for frame in reversed(frames[-_LOGGED_FRAMES:]))
    _log.error("the tool %s raised %s at %s", quoted(name), type(error).__name__, places)
    return "An internal error occurred."


class _Untitled(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


class Function:
    """Its signature gives the tool's parameters, and its docstring the description."""

    def __init__(self, name: str, function: Callable[..., Any]) -> None:
        self._function = function
        try:
            self._parameters = list(inspect.signature(function, eval_str=True).parameters.values())
            self._arguments = self._model()
            schema = self._arguments.model_json_schema(schema_generator=_Untitled)
        except (TypeError, ValueError, NameError, PydanticUserError) as error:
            problem = str(error).splitlines()[0]
            raise InvalidArgumentError("BAD_TOOL", f"{quoted(name)} cannot be a tool: {problem}") from None
        schema.pop("title", None)
        self.tool = Tool(name, inspect.getdoc(function) or "", schema)

    def _model(self) -> type[BaseModel]:
        # Fields go by aliases, since a parameter may be named like an attribute of BaseModel.
        fields: dict[str, Any] = {
            f"p{number}": (
                Any if each.annotation is each.empty else each.annotation,
                Field(... if each.default is each.empty else each.default, alias=each.name),
            )
            for number, each in enumerate(self._parameters)
            if each.annotation is not State and each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
        }
        takes_any = any(each.kind is each.VAR_KEYWORD for each in self._parameters)
        return create_model("Arguments", __config__=ConfigDict(extra="allow" if takes_any else "forbid"), **fields)

    def bound(self, arguments_json: str, state: State) -> Callable[[], Any]:
        """Raises ValidationError if the arguments do not fit."""
        given = self._arguments.model_validate_json(arguments_json)
        positional, named = [], dict(given.model_extra or {})
        for number, each in enumerate(self._parameters):
            if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
                value = state if each.annotation is State else getattr(given, f"p{number}")
                if each.kind is each.POSITIONAL_ONLY:
                    positional.append(value)
                else:
                    named[each.name] = value
        return lambda: self._function(*positional, **named)


def by_name(functions: Functions) -> dict[str, Function]:
    if isinstance(functions, Mapping):
        return {name: Function(name, function) for name, function in functions.items()}
    found: dict[str, Function] = {}
    for function in functions:
        name = getattr(function, "__name__", "<lambda>")
        if name in found or name == "<lambda>":
            message = f"the tool {quoted(name)} has no name of its own: give tools as a mapping of names to functions"
            raise InvalidArgumentError("BAD_TOOL", message)
        found[name] = Function(name, function)
    return found
