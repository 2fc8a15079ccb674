"""The values of a workflow's state fields."""

import math
from collections.abc import Mapping

from jev_graph._errors import InvalidArgumentError
from jev_graph._model import Value
from jev_graph._shared.wire import read_value, write_value
from jev_graph.v1 import model_pb2
from jev_graph.workflow._model import Workflow
from jev_graph.workflow._wording import quoted, unknown

_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
}
_DEEPEST = 16


class State(dict[str, Value]):
    """The fields that are set. A tool with a parameter of this type is given them, and may change them."""


def check_state(workflow: Workflow, values: Mapping[str, object]) -> None:
    types = {field.name: field.type for field in workflow.state}
    for name, value in values.items():
        if name not in types:
            raise InvalidArgumentError("BAD_STATE", unknown("state field", str(name), types))
        kinds = _TYPES[types[name]]
        if value is not None and not (isinstance(value, kinds) and isinstance(value, bool) == (bool in kinds)):
            message = f"the state field {quoted(name)} has the type {types[name]}, not {type(value).__name__}"
            raise InvalidArgumentError("BAD_STATE", message)
        if not _is_plain(value, _DEEPEST):
            message = f"the state field {quoted(name)} must be JSON, with 64-bit numbers and at most {_DEEPEST} levels"
            raise InvalidArgumentError("BAD_STATE", message)


def _is_plain(value: object, levels: int) -> bool:
    if isinstance(value, dict):
        return all(isinstance(key, str) for key in value) and _is_plain([*value, *value.values()], levels)
    if isinstance(value, list):
        return levels > 0 and all(_is_plain(item, levels - 1) for item in value)
    if isinstance(value, int):
        return -(2**63) <= value < 2**63
    if isinstance(value, str):
        return value.encode(errors="replace").decode() == value
    return value is None or (isinstance(value, float) and math.isfinite(value))


def state_messages(values: Mapping[str, Value]) -> dict[str, model_pb2.Value]:
    messages = {name: model_pb2.Value() for name in values}
    for name, value in values.items():
        write_value(value, messages[name])
    return messages


def read_state(messages: Mapping[str, model_pb2.Value]) -> State:
    return State({name: read_value(messages[name]) for name in sorted(messages)})
