"""Question files: JSON Lines with `question`, and `answers` or `rows`."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field, StringConstraints, field_serializer, field_validator, model_validator

from jev_graph import Answer, Node
from jev_graph._shared.client import value_text
from service_runtime.json_lines import read_models


class Example(BaseModel):
    """`answers` are node ids, names or property values. `rows` are a whole table of them. Either may be empty.

    `topic` holds the ids named, and is for scoring only. `graph` and `definitions` are paths from the file.
    `now` is when it is asked.
    """

    question: Annotated[str, StringConstraints(pattern=r"\S")]
    answers: frozenset[str]
    topic: frozenset[str] = frozenset()
    rows: list[list[str | int | float | bool | None]] | None = None
    graph: str | None = None
    definitions: str | None = Field(None, exclude=True)
    now: str = ""

    @model_validator(mode="before")
    @classmethod
    def _answers_from_rows(cls, fields: Any) -> Any:
        if not (isinstance(fields, dict) and isinstance(rows := fields.get("rows"), list)):
            return fields
        if not all(isinstance(row, list) and row and len(row) == len(rows[0]) for row in rows):
            raise ValueError("rows must be lists, all of one length")
        return {"answers": [row[0] for row in rows], **fields}

    @property
    def table(self) -> Sequence[Sequence[object]]:
        return [[answer] for answer in sorted(self.answers)] if self.rows is None else self.rows

    @field_validator("answers", "topic", mode="before")
    @classmethod
    def _as_texts(cls, value: Any) -> Any:
        return [
            value_text(item) for item in (value if isinstance(value, list | frozenset) else [value]) if item is not None
        ]

    @field_serializer("answers", "topic")
    def _in_order(self, texts: frozenset[str]) -> list[str]:
        return sorted(texts)

    def matched_by(self, answer: Answer) -> frozenset[str]:
        return self.answers & ({answer.text} if answer.property else {answer.node_id, answer.text})

    def held_by(self, nodes: Iterable[Node]) -> frozenset[str]:
        """The answers among the nodes' ids, names and property values."""
        return self.answers.intersection(
            text
            for node in nodes
            for text in (node.id, node.name, *(text for key in node.properties for text in value_texts(node, key)))
        )


def value_texts(node: Node, key: str) -> list[str]:
    value = node.properties[key]
    return [value_text(item) for item in (value if isinstance(value, list) else [value])]


def read_examples(path: Path) -> list[Example]:
    return read_models(path, Example, "BAD_QUESTION_FILE")
