"""Writes the trained network as the ONNX files that the explorer runs."""

import hashlib
import logging
import random
import warnings
from collections.abc import Sequence
from pathlib import Path

import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import Tensor, nn

from explorer_service.reading.linking.vocabulary import Vocabulary
from explorer_service.reading.model.weights import CHOOSER, ENCODER, Manifest
from training.data.lessons import Course
from training.learning.batches import batches
from training.learning.loss import ENCODER_INPUTS
from training.learning.network import Chooser, Encoded, Network
from training.learning.varying import showings
from training.stages.stored import name_weights

# What the chooser is given of the encoder's outputs.
_KEPT = Encoded._fields[3:]


class _Step(nn.Module):
    def __init__(self, chooser: Chooser) -> None:
        super().__init__()
        self.chooser = chooser

    def forward(
        self, context: Tensor, slots: Tensor, signs: Tensor, memory: Tensor, *kept: Tensor
    ) -> tuple[Tensor, ...]:
        return tuple(self.chooser(Encoded(memory, memory, memory, *kept), context, slots, signs, memory))


def _write(module: nn.Module, inputs: dict[str, Tensor], outputs: Sequence[str], path: Path) -> None:
    """Every axis but the batch's may vary. Matrices are kept in bytes."""
    axes = {name: {axis: f"{name} {axis}" for axis in range(1, each.dim())} for name, each in inputs.items()}
    whole = path.with_suffix(".whole")
    logging.getLogger().setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        arguments = tuple(inputs.values())
        torch.onnx.export(
            module, arguments, whole, input_names=[*inputs], output_names=[*outputs], dynamic_axes=axes, dynamo=False
        )
    name_weights(whole, module)
    quantize_dynamic(
        whole, path, ["MatMul"], per_channel=True, weight_type=QuantType.QInt8, extra_options={"MatMulConstBOnly": True}
    )
    whole.unlink()


def export(network: Network, courses: Sequence[Course], folder: Path) -> Manifest:
    """The manifest is not yet written, and has no judge."""
    network.cpu().eval()
    chance, course = random.Random(0), max(courses, key=lambda each: len(each.lessons))
    shown = (each for each in showings(course, course.lessons, Vocabulary(folder), chance) if each.form)
    batch = next(batches([next(shown)], 0, chance))
    given = {name: batch[name] for name in ENCODER_INPUTS}
    _write(network.encoder, given, Encoded._fields, folder / ENCODER)
    encoded = network.encoder(**given)
    choices = {name: batch[name] for name in ("context", "slots", "signs")}
    choices["memory"] = encoded.memory[:, None].expand(-1, batch["slots"].shape[1], -1).detach()
    choices |= {name: getattr(encoded, name).detach() for name in _KEPT}
    _write(_Step(network.chooser).eval(), choices, ("scores", "new memory", "state", "attention"), folder / CHOOSER)
    return Manifest(network=hashlib.sha256((folder / CHOOSER).read_bytes()).hexdigest()[:16])
