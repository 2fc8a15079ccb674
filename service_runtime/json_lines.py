"""Reads the JSON Lines files that people give to commands."""

from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from jev_graph import InvalidArgumentError
from service_runtime.settings.config_file import describe

M = TypeVar("M", bound=BaseModel)


def read_text(path: Path, reason: str) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InvalidArgumentError(reason, f"{path} is not UTF-8 text: save it as UTF-8") from None
    except OSError as error:
        raise InvalidArgumentError(reason, f"cannot read {path}: {error.strerror}") from None


def read_lines(path: Path, reason: str) -> list[tuple[int, str]]:
    """The lines that are not blank, with their numbers."""
    return [(number, line) for number, line in enumerate(read_text(path, reason).split("\n"), 1) if line.strip()]


def read_models(path: Path, model: type[M], reason: str) -> list[M]:
    records = []
    for number, line in read_lines(path, reason):
        try:
            records.append(model.model_validate_json(line))
        except ValidationError as error:
            raise InvalidArgumentError(reason, f"{path}, line {number}: {describe(error)}") from None
    if not records:
        raise InvalidArgumentError(reason, f"{path} is empty")
    return records
