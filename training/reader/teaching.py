"""Trains the network on lessons."""

import random
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt
import torch
from torch import Tensor, nn
from torch.nn import functional

from explorer_service.reading.grammar import KEYWORDS
from explorer_service.reading.inputs import inputs_of
from training.reader.desk import shared_encoder
from training.reader.lessons import Lesson
from training.reader.muon import Muon
from training.reader.network import Decoder, Encoder, seed_dropout

_BATCH, _BATCHES_SORTED = 40, 60
_MATRIX_RATE, _OTHER_RATE, _DECAY = 4e-3, 3e-3, 0.1
_WARMING, _COOLING = 0.03, 0.7
_LACK_WEIGHT, _SMOOTHING = 1.0, 0.01
# A word has a vector of its own if it is used about this many graphs, so that it is no one domain's.
_COMMON = 30
_GRAIN, _GROWING = 8, {"pairs": (1, 2), "pools": (1, 2)}


class Batch(NamedTuple):
    inputs: dict[str, Tensor]
    steps: Tensor
    hints: Tensor
    lacking: Tensor


def common_words(lessons: Sequence[Lesson]) -> list[str]:
    used = Counter(word for _, word in {(each.graph, word) for each in lessons for word in each.features.words})
    return sorted(word for word, graphs in used.items() if graphs >= _COMMON)


def _rounded(length: int) -> int:
    return length + -length % _GRAIN


def _filled_out(array: npt.NDArray[Any], axes: Sequence[int]) -> npt.NDArray[Any]:
    """Torch compiles and keeps a kernel for each shape that it meets, so there should be few."""
    return np.pad(array, [(0, _rounded(size) - size if axis in axes else 0) for axis, size in enumerate(array.shape)])


class Pupil(nn.Module):  # type: ignore[misc, unused-ignore]
    def __init__(self, vocabulary: Sequence[str]) -> None:
        super().__init__()
        self.vocabulary = {word: number for number, word in enumerate(vocabulary, 1)}
        self.encoder, self.decoder = Encoder(len(vocabulary), shared_encoder().size), Decoder()
        self._embed = cache(shared_encoder().embed_once)

    def batch(self, lessons: Sequence[Lesson]) -> Batch:
        inputs = inputs_of([each.features for each in lessons], self.vocabulary, self._embed, self._embed)
        inputs = {name: _filled_out(array, _GROWING.get(name, (1,))) for name, array in inputs.items()}
        literals_from = len(KEYWORDS) + inputs["traits"].shape[1]
        steps = np.zeros((len(lessons), _rounded(max(1, *(len(each.steps) for each in lessons))), 5), np.int64)
        steps[..., 4] = -1
        hints = np.zeros((*steps.shape[:2], literals_from + inputs["pools"].shape[1]), np.int64)
        for row, each in enumerate(lessons):
            own = len(KEYWORDS) + len(each.features.traits)
            numbers = np.arange(max(each.hints.shape[1], len(KEYWORDS)))
            numbers[own:] += literals_from - own
            steps[row, : len(each.steps)] = numbers[each.steps]
            hints[row][: len(each.steps), numbers[: each.hints.shape[1]]] = each.hints
        lacking = torch.tensor([not len(each.steps) for each in lessons])
        tensors = {name: torch.from_numpy(array) for name, array in inputs.items()}
        return Batch(tensors, torch.from_numpy(steps), torch.from_numpy(hints), lacking)

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The loss, and whether each lesson's every choice was right."""
        encoded = self.encoder(**batch.inputs)
        scores = self.decoder(encoded, batch.steps, batch.hints)
        taken, chances, offered = batch.steps[..., 4], scores.log_softmax(-1), batch.hints % 2
        lack = encoded.lack.logsumexp(-1)
        loss = functional.nll_loss(chances.flatten(0, 1), taken.flatten(), ignore_index=-1, reduction="sum")
        loss = loss - _SMOOTHING * ((chances * offered).sum(-1) / offered.sum(-1).clamp(min=1)).sum()
        loss = loss + _LACK_WEIGHT * functional.binary_cross_entropy_with_logits(
            lack, batch.lacking.float(), reduction="sum"
        )
        right = ((scores.argmax(-1) == taken) | (taken < 0)).all(-1)
        return loss / len(taken), torch.where(batch.lacking, lack > 0, right)


def _batches(lessons: Sequence[Lesson], chance: random.Random) -> list[list[Lesson]]:
    """Of much the same size within each, so that little is filled out."""
    shuffled, batches = chance.sample(lessons, len(lessons)), []
    for start in range(0, len(shuffled), _BATCH * _BATCHES_SORTED):
        part = shuffled[start : start + _BATCH * _BATCHES_SORTED]
        part.sort(key=lambda each: (len(each.features.traits) // 8, len(each.steps)))
        batches += [part[first : first + _BATCH] for first in range(0, len(part), _BATCH)]
    return chance.sample(batches, len(batches))


def _use_one_core() -> None:
    torch.set_num_threads(1)
    # Attention holds many tiny numbers, which a processor is very slow with.
    torch.set_flush_denormal(True)


def teach(pupil: Pupil, lessons: Sequence[Lesson], held: Sequence[Lesson], epochs: int) -> Iterator[str]:
    """Gives a line of progress after each epoch."""
    chance, began = random.Random(0), time.monotonic()
    # This multiplies in bfloat16 on a processor that has it.
    torch.set_float32_matmul_precision("medium")
    named = dict(pupil.named_parameters())
    matrices = {
        name for name, each in named.items() if each.dim() == 2 and min(each.shape) >= 128 and "words" not in name
    }
    muons = [Muon([named[name] for name in sorted(matrices)[half::2]], _DECAY) for half in range(2)]
    adam = torch.optim.AdamW([each for name, each in named.items() if name not in matrices], _OTHER_RATE, fused=True)
    parameters = list(named.values())

    def gradients(half: Sequence[Lesson], seed: int) -> tuple[Tensor, ...]:
        seed_dropout(seed)
        loss, _ = pupil(pupil.batch(half))
        return loss.detach(), *torch.autograd.grad(loss, parameters)

    # The matrices are too small for torch to share between cores, so each core takes half of a batch.
    with ThreadPoolExecutor(2, initializer=_use_one_core) as cores:
        for epoch in range(epochs):
            batches, total = [batch for batch in _batches(lessons, chance) if len(batch) > 1], 0.0
            pupil.train()
            for number, batch in enumerate(batches):
                halves = cores.map(gradients, (batch[::2], batch[1::2]), [chance.getrandbits(32) for _ in range(2)])
                loss, *means = ((one + other) / 2 for one, other in zip(*halves, strict=True))
                for parameter, gradient in zip(parameters, means, strict=True):
                    parameter.grad = gradient
                nn.utils.clip_grad_norm_(parameters, 5)
                done = (epoch + (number + 1) / len(batches)) / epochs
                pace = min(done / _WARMING, 1, (1.01 - done) / _COOLING)
                adam.param_groups[0]["lr"] = _OTHER_RATE * pace
                adam.step()
                list(cores.map(Muon.step, muons, [_MATRIX_RATE * pace] * 2))
                total += loss.item() / len(batches)
            seconds = time.monotonic() - began
            yield f"epoch {epoch + 1}, {seconds:.0f} s: loss {total:.3f}; held back: {examine(pupil, held)}"


def examine(pupil: Pupil, lessons: Sequence[Lesson]) -> str:
    marks = defaultdict(list)
    pupil.eval()
    with torch.no_grad():
        for batch in _batches(lessons, random.Random(0)):
            for lesson, right in zip(batch, pupil(pupil.batch(batch))[1].tolist(), strict=True):
                marks[lesson.source if len(lesson.steps) else "lack"].append(right)
    return ", ".join(f"{source} {np.mean(each):.3f}" for source, each in sorted(marks.items()))
