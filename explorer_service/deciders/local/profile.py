"""A profile: what `fit` learned about one graph's questions, as a versioned JSON file."""

import json
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
import numpy.typing as npt
from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError, model_validator

from explorer_service.reading.model.adapter import Adapter
from explorer_service.walk.graph import Schema
from jev_graph import InvalidArgumentError
from service_runtime.language.spelling import quote
from service_runtime.settings.config_file import describe

FORMAT_VERSION = 3
MOST_ACTIONS = 256

Weight = Annotated[float, Field(allow_inf_nan=False, ge=-1e4, le=1e4)]
# A relation type with its direction, or a property key.
Action = tuple[str, Literal["out", "in", "property"]]


class Profile(BaseModel):
    """Two log-linear models over the words around a seed: which action comes next, and whether to stop.

    `reader` is what the examples taught the reader. They are `kept`, so that a later reader can learn from them.
    """

    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)

    format: Literal["jev-graph-profile"] = "jev-graph-profile"
    version: int = FORMAT_VERSION
    encoder: str
    relations: list[str]
    examples: int
    actions: Annotated[list[Action], Field(max_length=MOST_ACTIONS)]
    # The words and word pairs of the examples, without their seeds' names.
    phrases: frozenset[str]
    # A checksum of each example's whole wording.
    wordings: frozenset[int]
    # The ways in which examples' paths and words often fail to line up.
    usual: frozenset[str]
    # By feature: (action, weight) pairs, and a weight for stopping.
    action_weights: dict[str, list[tuple[int, Weight]]]
    stop_weights: dict[str, Weight]
    reader: Adapter | None = None
    kept: list[dict[str, JsonValue]] = []
    # Whether it taught a network that is no longer shipped.
    outdated: Annotated[bool, Field(exclude=True)] = False

    @classmethod
    def blank(cls, encoder: str, relations: list[str]) -> Self:
        """One that knows no wording, and so leaves the walk as it is."""
        nothing: dict[str, object] = dict.fromkeys(("phrases", "wordings", "usual", "actions"), ())
        nothing |= {"action_weights": {}, "stop_weights": {}}
        return cls.model_validate({"encoder": encoder, "relations": relations, "examples": 0, **nothing})

    @model_validator(mode="after")
    def _check_actions(self) -> Self:
        numbers = [number for pairs in self.action_weights.values() for number, _ in pairs]
        if not all(0 <= number < len(self.actions) for number in numbers):
            raise ValueError("a weight names an action that is not listed")
        return self

    @cached_property
    def numbers(self) -> dict[Action, int]:
        return {action: number for number, action in enumerate(self.actions)}

    def logits(self, features: list[str]) -> npt.NDArray[np.float64]:
        logits = [0.0] * len(self.actions)
        for feature in features:
            for number, weight in self.action_weights.get(feature, ()):
                logits[number] += weight
        return np.array(logits)

    def differences(self, schema: Schema, encoder: str) -> list[str]:
        """Warnings, if the graph or the encoder is not the one that the profile was fitted on."""
        warnings = []
        if encoder != self.encoder:
            warnings.append(f"the profile was fitted with the encoder {self.encoder}, not {encoder}: fit it again")
        if changed := sorted(schema.relations.keys() ^ self.relations):
            some = ", ".join(map(quote, changed[:3]))
            warnings.append(f"the graph's schema differs from the profile's in {len(changed)} relation types: {some}")
        return warnings

    def to_json(self) -> str:
        fields = {name: sorted(v) if isinstance(v, frozenset) else v for name, v in self.model_dump().items()}
        return json.dumps(fields, ensure_ascii=False, separators=(",", ":")) + "\n"


def read_profile(path: Path) -> Profile:
    try:
        fields = json.loads(path.read_bytes())
    except OSError as error:
        raise InvalidArgumentError("BAD_PROFILE", f"cannot read the profile {path}: {error.strerror}") from None
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict) or fields.get("format") != "jev-graph-profile":
        raise InvalidArgumentError("BAD_PROFILE", f"{path} is not a whole profile written by `jev-graph fit`")
    if isinstance(version := fields.get("version"), int) and version > FORMAT_VERSION:
        message = f"{path} has profile format {version}, and this jev-graph reads up to {FORMAT_VERSION}: upgrade it"
        raise InvalidArgumentError("NEWER_FORMAT", message)
    if version == 2:
        fields |= {"reader": None, "outdated": bool(fields.get("reader"))}
    try:
        return Profile.model_validate(fields)
    except ValidationError as error:
        raise InvalidArgumentError("BAD_PROFILE", f"{path} is damaged: {describe(error)}") from None
