"""Showings as padded tensors, in batches of like length."""

import random
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice

import numpy as np
import torch

from explorer_service.reading.grammar.choosing import KEYWORDS
from explorer_service.reading.grammar.forms import UnsayableError
from explorer_service.reading.grammar.holding import held_by
from explorer_service.reading.linking.literals import Literal
from explorer_service.reading.model.derivation import SIGNS, Space, steps_of
from explorer_service.reading.model.inputs import Arrays, Inputs, Pair
from explorer_service.reading.model.labels import CLASSES, CONSTANT, FILLER, NOT_HELD, OPERATIONS, operations_of
from service_runtime.language.text import FUNCTION_WORDS
from training.learning.varying import Showing

Batch = dict[str, torch.Tensor]

_SORTED_TOGETHER = 400


def example_of(showing: Showing) -> Arrays:
    """Raises UnsayableError if the schema was cut too far for the form."""
    inputs = Inputs(showing.schema)
    steps = steps_of(showing.form, Space(inputs)) if showing.form else []
    offered = np.zeros((len(steps), len(inputs.options)), bool)
    for row, (step, _) in enumerate(steps):
        offered[row, step.offered] = True
    is_unplaced = not (showing.form or showing.labels)
    return (
        inputs.arrays
        | _labels(showing, inputs)
        | {
            "context": np.array([step.context for step, _ in steps], np.int64).reshape(-1, 3),
            "slots": np.array([step.slot for step, _ in steps], np.int64),
            "signs": np.array([step.signs for step, _ in steps], np.float32).reshape(
                len(steps), len(inputs.options), SIGNS
            ),
            "offered": offered,
            "taken": np.array([option for _, option in steps], np.int64),
            "operations": np.array(
                operations_of(showing.form) if showing.form else [False] * len(OPERATIONS), np.float32
            ),
            "has_form": np.array(showing.form is not None),
            "is_unplaced": np.array(is_unplaced),
        }
    )


def _labels(showing: Showing, inputs: Inputs) -> Arrays:
    """For each word, the labels that it may have, and whether it is likely to be filler."""
    units, tokens = 1 + inputs.words + len(inputs.parts), showing.schema.linked.tokens
    allowed, likely_filler = np.zeros((units, CLASSES + units), bool), np.zeros(units, bool)
    words = allowed[1 : 1 + inputs.words]
    likely_filler[1 : 1 + inputs.words] = [
        token.word in FUNCTION_WORDS or (showing.marked and bool(showing.form)) for token in tokens
    ]
    held = {part for form in showing.others for part in held_by(form, showing.schema.catalog)}

    def only(span: range, *classes: int) -> None:
        words[span] = False
        words[span.start : span.stop, classes] = True
        likely_filler[1 + span.start : 1 + span.stop] = False

    words[:, [FILLER, *(CLASSES + inputs.units[part] for part in held if part in inputs.units)]] = True
    if not showing.form:
        words[:] = True
        words[:, NOT_HELD] = not showing.labels
    for label in showing.labels:
        classes = [CLASSES + inputs.units[part] for part in label.parts if part in inputs.units]
        if classes or not label.parts:
            only(label.words, *(classes or [NOT_HELD]))
    for literal in (part for part in held if isinstance(part, Literal) and part.words):
        only(literal.words, CONSTANT)
    if not showing.form:
        capitals = [
            n
            for label in showing.labels
            for n in label.words
            if showing.schema.linked.question[tokens[n].start].isupper() and n
        ]
        words[capitals, CONSTANT] = True
    return {"allowed": allowed, "likely_filler": likely_filler}


def collated(examples: Sequence[Arrays]) -> Batch:
    """One more unit than any example has is what padding pieces belong to."""
    units = 1 + max(len(each["traits"]) for each in examples)
    batch = {}
    for name, first in examples[0].items():
        shape = [max(each[name].shape[axis] for each in examples) for axis in range(first.ndim)]
        for axis in {
            "pool": [0],
            "traits": [0],
            "holders": [0],
            "cover": [0],
            "likely_filler": [0],
            "pairs": [0, 1],
            "allowed": [0, 1],
        }.get(name, ()):
            shape[axis] += 1
        if name in ("context", "slots", "signs", "offered", "taken"):
            shape[0] = max(shape[0], 1)
        padded = np.full(
            (len(examples), *shape), {"owners": units - 1, "pairs": Pair.PADDING}.get(name, 0), first.dtype
        )
        for row, example in enumerate(examples):
            padded[row, ...][tuple(map(slice, example[name].shape))] = example[name]
        batch[name] = torch.from_numpy(padded)
    assert batch["offered"].shape[2] == len(KEYWORDS) + batch["sources"].shape[1]
    return batch


def batches(showings: Iterable[Showing], pieces: int, chance: random.Random) -> Iterator[Batch]:
    """Each has about so many pieces."""
    remaining = iter(showings)
    while group := list(islice(remaining, _SORTED_TOGETHER)):
        examples = []
        for showing in group:
            with suppress(UnsayableError):
                examples.append(example_of(showing))
        parts: list[list[Arrays]] = [[]]
        for example in sorted(examples, key=lambda each: len(each["positions"])):
            parts += [[]] * ((len(parts[-1]) + 1) * len(example["positions"]) > pieces and bool(parts[-1]))
            parts[-1].append(example)
        chance.shuffle(parts)
        yield from (collated(part) for part in parts if part)
