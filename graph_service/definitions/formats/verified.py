"""The file of verified questions: each a question, with the SQL or the typed query that answers it."""

import fcntl
import os
import re
from contextlib import suppress
from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, ValidationError, model_validator

from graph_service.definitions.errors import wrong
from jev_graph import InvalidArgumentError
from jev_graph._shared.client import query_message
from jev_graph._shared.files import write_atomically
from service_runtime.settings import Settings
from service_runtime.settings.config_file import describe, read_yaml

FORMAT_VERSION = 1
_MOST_QUESTIONS = 10_000
_EMPTY = f"version: {FORMAT_VERSION}\nquestions:\n"
_NO_ITEMS = re.compile(r"(?m)^questions: *\[ *\]")
_BEFORE_LATE_VERSION = re.compile(r"(?ms)^questions:.*?^(?=version:)")
_ITEM = re.compile(r"(?m)^( *)-\s")


def _check_moment(text: str) -> str:
    if text:
        datetime.fromisoformat(text)
    return text


_Moment = Annotated[
    str,
    BeforeValidator(lambda given: given.isoformat() if isinstance(given, date) else given),
    AfterValidator(_check_moment),
]


class Verified(Settings):
    """`query` is protobuf JSON. `now` is when the question was asked, which tells what its "last month" stood for."""

    question: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2_000)]
    sql: str = ""
    dialect: str = ""
    query: dict[str, Any] | None = None
    now: _Moment = ""

    @model_validator(mode="after")
    def _check_answer(self) -> Self:
        if bool(self.sql.strip()) == (self.query is not None):
            raise ValueError("give either `sql` or `query`")
        if self.dialect and not self.sql:
            raise ValueError("`dialect` goes with `sql`")
        try:
            query_message(self.query or {})
        except InvalidArgumentError as error:
            raise ValueError(error.message) from None
        return self

    @property
    def wording(self) -> str:
        """What two entries for one question share."""
        return " ".join(self.question.casefold().rstrip("?.!？。 ").split())


class Document(Settings):
    version: Literal[1]
    questions: Annotated[tuple[Verified, ...], Field(max_length=_MOST_QUESTIONS)] = ()


class _Dumper(yaml.SafeDumper):
    """Writes SQL of several lines as a block."""


_Dumper.add_representer(
    str, lambda dumper, text: dumper.represent_scalar("tag:yaml.org,2002:str", text, "|" if "\n" in text else None)
)


def _fields(question: str, **answer: Any) -> dict[str, Any]:
    try:
        return Verified(question=question, **answer).model_dump(exclude_defaults=True)
    except ValidationError as error:
        raise wrong(f"the question cannot be taught: {describe(error)}") from None


def entry_text(question: str, *, sql: str = "", dialect: str = "", query: Any = None, now: str = "") -> str:
    """One item of `questions`, as YAML. `query` is a Query message as protobuf JSON."""
    fields = _fields(question, sql=sql, dialect=dialect, query=query, now=now)
    return yaml.dump([fields], Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120)


def start_verified(path: Path) -> None:
    """Creates a file with no questions, unless there is one."""
    (path := path.expanduser()).parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError), path.open("x", encoding="utf-8") as file:
        file.write(f"version: {FORMAT_VERSION}\nquestions: []\n")


def add_verified(
    path: Path, question: str, *, sql: str = "", dialect: str = "", query: Any = None, now: str = ""
) -> None:
    """Appends an entry, and creates the file if need be. Its comments stay. The query is not run: do that first."""
    entry, path = entry_text(question, sql=sql, dialect=dialect, query=query, now=now), path.expanduser().resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    # The file itself is replaced, so a lock on it would hold nobody back.
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        _append(path, entry)
    finally:
        os.close(folder)


def _append(path: Path, entry: str) -> None:
    stat = path.stat() if path.exists() else None
    before: dict[str, Any] = read_yaml(path) if stat and stat.st_size else {"version": FORMAT_VERSION}
    expected = before | {"questions": [*(before.get("questions") or ()), *yaml.safe_load(entry)]}
    try:
        Document.model_validate(expected)
    except ValidationError as error:
        raise wrong(f"{path} is no file of verified questions to add to: {describe(error)}") from None
    text = _NO_ITEMS.sub("questions:", path.read_text("utf-8", "replace") if stat and stat.st_size else _EMPTY)
    text = text.removesuffix("\n") + ("\n" if "questions" in before or text == _EMPTY else "\nquestions:\n")
    indent = first[1] if (first := _ITEM.search(text)) else ""
    lines = "".join(f"{indent}{line}\n" for line in entry.removesuffix("\n").split("\n"))
    end = found.end() if (found := _BEFORE_LATE_VERSION.search(text)) else len(text)
    text = text[:end] + lines + text[end:]
    try:
        fits = yaml.safe_load(text) == expected
    except yaml.YAMLError:
        fits = False
    if not fits:
        raise wrong(f"{path} cannot be added to: write its `questions` as a list with a dash for each")
    write_atomically(path, text)
    if stat:
        path.chmod(stat.st_mode)
