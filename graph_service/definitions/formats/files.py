"""Reads the files of `store.definitions`, and tells the two formats apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from graph_service.definitions.errors import wrong
from graph_service.definitions.formats import ossie, verified
from jev_graph import InvalidArgumentError
from service_runtime.settings.config_file import describe, read_yaml

_MOST_BYTES = 8 << 20


@dataclass(frozen=True)
class Files:
    """Each model and question comes with its file's name. `state` is what `state_of` gave before they were read."""

    models: tuple[tuple[str, ossie.Model], ...] = ()
    questions: tuple[tuple[str, verified.Verified], ...] = ()
    digest: str = ""
    state: object = ()


def state_of(paths: Sequence[str]) -> object:
    """It changes when one of the files does. A ConfigMap's does by a link, which is followed."""

    def look(path: Path) -> tuple[int, ...]:
        try:
            return (stat := path.stat()).st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns
        except OSError:
            return ()

    return tuple(look(Path(path).expanduser()) for path in paths)


def read_files(paths: Sequence[str]) -> Files:
    """Of two entries for one question, the later is kept."""
    state, digest = state_of(paths), sha256()
    models: list[tuple[str, ossie.Model]] = []
    questions: dict[str, tuple[str, verified.Verified]] = {}
    for name in dict.fromkeys(paths):
        document = _document(Path(name).expanduser())
        digest.update(document.model_dump_json().encode())
        if isinstance(document, ossie.Document):
            models += [(name, model) for model in document.semantic_model]
        else:
            questions |= {each.wording: (name, each) for each in document.questions}
    return Files(tuple(models), tuple(questions.values()), digest.hexdigest()[:16] if paths else "", state)


def _document(path: Path) -> ossie.Document | verified.Document:
    if path.is_file() and path.stat().st_size > _MOST_BYTES:
        raise wrong(f"{path} is over {_MOST_BYTES >> 20} MiB")
    try:
        values: dict[str, Any] = read_yaml(path)
        if "semantic_model" in values:
            return ossie.Document.model_validate(values)
        if "questions" in values or values == {"version": 1}:
            return verified.Document.model_validate(values)
    except InvalidArgumentError as error:
        raise wrong(error.message) from None
    except ValidationError as error:
        raise wrong(f"{path}: {describe(error)}") from None
    raise wrong(f"{path} has neither an Ossie model's `semantic_model` nor verified `questions`")
