"""Question files: JSON Lines with `question`, `answers` and perhaps `topic`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field, StringConstraints, field_validator

from jev_graph import Answer, Node
from jev_graph._shared.client import value_text
from service_runtime.json_lines import read_models


class Example(BaseModel):
    """`answers` are node ids, names or property values. `topic` holds the ids named, and is for scoring only."""

    question: Annotated[str, StringConstraints(pattern=r"\S")]
    answers: Annotated[frozenset[str], Field(min_length=1)]
    topic: frozenset[str] = frozenset()

    @field_validator("answers", "topic", mode="before")
    @classmethod
    def _as_texts(cls, value: Any) -> Any:
        return [
            value_text(item) for item in (value if isinstance(value, list | frozenset) else [value]) if item is not None
        ]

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
