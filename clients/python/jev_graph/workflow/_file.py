"""A workflow's YAML file."""

import os
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError

from jev_graph._shared.files import write_atomically
from jev_graph.workflow import _evofabric, _yaml
from jev_graph.workflow._model import Workflow
from jev_graph.workflow._reading import check_version, read_bytes
from jev_graph.workflow._wire import bad_workflow
from jev_graph.workflow._wording import described

FORMAT_VERSION = 2
FILE_BYTES = 2 << 20
_PROSE = (".md", ".markdown", ".txt", ".rst")
_LISTS = ("state", "memories", "tools", "nodes")


def load(path: str | os.PathLike[str]) -> Workflow:
    """Reads a workflow's file, or EvoFabric's breakdown or description. `check` says whether it can run."""
    return load_with_notes(Path(path))[0]


def save(workflow: Workflow, path: str | os.PathLike[str]) -> None:
    """Writes the file whole or not at all, replacing any that is there."""
    write_atomically(Path(path), render(workflow))


@cache
def _adapter() -> TypeAdapter[tuple[Workflow]]:
    # Plain dataclasses take their configuration from a type around them.
    return TypeAdapter(tuple[Workflow], config=ConfigDict(extra="forbid", coerce_numbers_to_str=True))


def load_with_notes(path: Path) -> tuple[Workflow, list[str]]:
    content = read_bytes(path, FILE_BYTES, "BAD_WORKFLOW")
    notes: list[str] = []
    try:
        values = _yaml.parse(content)
        if not isinstance(values, dict):
            raise ValueError("a workflow is a mapping of keys to values")
        if _evofabric.is_evofabric(values):
            values, notes = _evofabric.restated(values)
        else:
            if path.suffix.lower() in _PROSE and "nodes" not in values:
                raise ValueError
            check_version(values.pop("version", None), FORMAT_VERSION, path, "BAD_WORKFLOW")
    except ValueError as error:
        if path.suffix.lower() in _PROSE:
            advice = (
                "make one of it with `jev-graph workflow generate`, which takes --outline if there is no chat model"
            )
            raise bad_workflow(f"{path} is a written procedure, not a workflow: {advice}") from None
        raise bad_workflow(f"{path}: {described(error) if isinstance(error, ValidationError) else error}") from None
    values = _without(values, [None])
    try:
        return _adapter().validate_python([values])[0], notes
    except ValidationError as error:
        raise bad_workflow(f"{path}: {described(error, skip=1)}") from None


def _without(values: dict[str, Any], blanks: list[Any]) -> dict[str, Any]:
    """The workflow's keys and those of its lists' entries, less those that hold one of `blanks`."""

    def kept(part: Any) -> Any:
        return {key: value for key, value in part.items() if value not in blanks} if isinstance(part, dict) else part

    lists = {key: [*map(kept, values[key])] for key in _LISTS if isinstance(values.get(key), list)}
    return dict(kept(values | lists))


def render(workflow: Workflow) -> str:
    values = _without(asdict(workflow), [None, "", []])
    return _yaml.render({"version": FORMAT_VERSION, "entry_point": "", **values, "nodes": values.get("nodes", [])})
