"""What a profile teaches the reader: a small network whose scores are added to the shipped one's."""

from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from explorer_service.reading.grammar.choosing import SLOTS, Action
from explorer_service.reading.grammar.naming import name_of
from explorer_service.reading.linking.literals import Literal
from explorer_service.reading.model.decoding import Moment
from explorer_service.reading.model.inputs import Inputs
from service_runtime.encoder import Vector
from service_runtime.language.text import stem

Matrix = list[list[Annotated[float, Field(allow_inf_nan=False, ge=-1e4, le=1e4)]]]

# What a choice is told of the actions: the last, its item, the subject, and all those made.
_ROLES = 4


def general_name(action: Action) -> str:
    return "literal" if isinstance(action, Literal) else name_of(action)


class Layout(BaseModel):
    """The words and actions that an adapter knows. `network` names the one that it adds to."""

    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)

    network: str
    vocabulary: list[str]
    actions: list[str]

    @cached_property
    def words(self) -> dict[str, int]:
        stems = {each: number for number, each in enumerate(dict.fromkeys(map(stem, self.vocabulary)))}
        return {word: stems[stem(word)] for word in self.vocabulary} | stems

    @cached_property
    def _stem_count(self) -> int:
        return 1 + max(self.words.values(), default=0)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.actions)}

    def columns(self, options: Inputs) -> list[int]:
        """For each option, its action's number. All unknown ones share the number after the last."""
        return [self._numbers.get(general_name(action), len(self.actions)) for action in options.options]

    def inputs(self, options: Inputs, moments: Sequence[Moment], columns: Sequence[int]) -> Vector:
        """By choice: the network's state, the words said and those looked at, the slot, and the actions so far."""
        tokens = options.schema.linked.tokens
        said = np.zeros((len(tokens), self._stem_count), np.float32)
        for place, token in enumerate(tokens):
            if (number := self.words.get(stem(token.word))) is not None:
                said[place, number] = 1
        slots = np.zeros((len(moments), len(SLOTS)), np.float32)
        actions = np.zeros((len(moments), _ROLES, len(self.actions) + 1), np.float32)
        for row, (made, step, *_) in enumerate(moments):
            slots[row, step.slot] = 1
            actions[row, range(_ROLES - 1), [columns[option] for option in step.context]] = 1
            actions[row, -1, [columns[options.numbers[action]] for action in made]] = 1
        states = np.stack([moment.state for moment in moments])
        looked_at = np.stack([moment.attention for moment in moments]) @ said
        bag = np.tile(said.max(axis=0), (len(moments), 1))
        return np.hstack([states / 4, 2 * looked_at, bag, slots, actions.reshape(len(moments), -1)])


class Adapter(Layout):
    """`hidden` is by input and unit, and `output` by unit and action."""

    hidden: Matrix
    output: Matrix

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        known = 2 * self._stem_count + len(SLOTS) + _ROLES * (len(self.actions) + 1)
        if len(self.hidden) <= known or {*map(len, self.hidden)} != {len(self.output)}:
            raise ValueError("the reader's hidden weights do not fit its words and actions")
        if {*map(len, self.output)} != {len(self.actions) + 1}:
            raise ValueError("the reader's output weights do not fit its actions")
        return self

    @cached_property
    def _matrices(self) -> tuple[Vector, Vector]:
        return np.array(self.hidden, np.float32), np.array(self.output, np.float32)

    def bias(self, options: Inputs, moments: Sequence[Moment]) -> Vector:
        (hidden, output), columns = self._matrices, self.columns(options)
        return np.asarray((np.maximum(self.inputs(options, moments, columns) @ hidden, 0) @ output)[:, columns])
