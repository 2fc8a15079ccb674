"""Reads settings from a YAML file, the environment and flags."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import ValidationError

from jev_graph import InvalidArgumentError
from service_runtime.settings import Settings

S = TypeVar("S", bound=Settings)
_VARIABLE = re.compile(r"env(\??):(\w+)")


def _invalid(message: str) -> InvalidArgumentError:
    return InvalidArgumentError("INVALID_CONFIG", message)


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        # YAML would keep the last of two equal keys and silently lose the first.
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(
                        problem=f"the key {key.value!r} is repeated", problem_mark=key.start_mark
                    )
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        values = yaml.load(path.read_bytes(), _Loader)
    except OSError as error:
        raise _invalid(f"cannot read {path}: {error.strerror}") from None
    except yaml.MarkedYAMLError as error:
        # YAML's own message quotes the line, which may hold a secret.
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise _invalid(f"{path}{line}: {error.problem}") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise _invalid(f"{path} is not YAML in UTF-8 ({type(error).__name__})") from None
    if not isinstance(values, dict | None):
        raise _invalid(f"{path} must hold a mapping of keys to values")
    return values or {}


def _substitute(value: Any, key: str) -> Any:
    if isinstance(value, Mapping):
        return {name: _substitute(item, f"{key}.{name}".lstrip(".")) for name, item in value.items()}
    if isinstance(value, list):
        return [_substitute(item, key) for item in value]
    if isinstance(value, str) and (match := _VARIABLE.fullmatch(value)):
        found = os.environ.get(match[2], "").strip()
        if not found and not match[1]:
            raise _invalid(f"{key} needs the environment variable {match[2]}, which is not set")
        return found or None
    return value


def _override(values: dict[str, Any], dotted_key: str, value: Any) -> dict[str, Any]:
    key, _, rest = dotted_key.partition(".")
    if not rest:
        return {**values, key: value}
    section = values.get(key) or {}
    return {**values, key: _override(section, rest, value)} if isinstance(section, dict) else values


def load_settings(kind: type[S], source: Path | Mapping[str, Any] | None, overrides: Mapping[str, Any]) -> S:
    """Settings from `source`, under `overrides` by dotted key. An override of None is no override."""
    values = read_yaml(source) if isinstance(source, Path) else dict(source or {})
    given = {key: value for key, value in overrides.items() if value is not None}
    # An overridden key needs no variable, and an override is never read as one.
    for key in given:
        values = _override(values, key, None)
    values = _substitute(values, "")
    for key, value in given.items():
        values = _override(values, key, value)
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        raise _invalid(f"{source if isinstance(source, Path) else 'configuration'}: {describe(error)}") from None


def describe(error: ValidationError) -> str:
    """The first few problems, by key, without the values."""
    problems = (
        ": ".join(filter(None, (".".join(map(str, problem["loc"])), problem["msg"].removeprefix("Value error, "))))
        for problem in error.errors()[:3]
    )
    return "; ".join(problems)
