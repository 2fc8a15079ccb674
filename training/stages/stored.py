"""Names the weights in an exported network, so that training can go on from the files that ship."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from explorer_service.reading.model.weights import CHOOSER, ENCODER
from training.learning.network import FAST, Network


class _Form(NamedTuple):
    """A way in which the exporter or the quantiser stores a weight."""

    suffix: str
    stored: Callable[[Tensor], Tensor]
    restored: Callable[[Tensor], Tensor]


_FORMS = (
    _Form("", torch.clone, torch.clone),
    _Form("_Transposed", torch.t, torch.t),
    _Form("_scaled", lambda weights: FAST * weights, lambda weights: weights / FAST),
)


def name_weights(path: Path, module: nn.Module) -> None:
    """The exporter gives only a number to each weight that it has transposed or scaled."""
    model = onnx.load(path)
    forms = {
        form.stored(weights.detach()).numpy().tobytes(): name + form.suffix
        for form in reversed(_FORMS)
        for name, weights in module.named_parameters()
    }
    names = {each.name: forms.get(each.raw_data, each.name) for each in model.graph.initializer if "::" in each.name}
    for each in model.graph.initializer:
        each.name = names.get(each.name, each.name)
    for node in model.graph.node:
        node.input[:] = [names.get(name, name) for name in node.input]
    onnx.save(model, path)


def _arrays(path: Path) -> dict[str, Tensor]:
    stored = {each.name: np.array(numpy_helper.to_array(each)) for each in onnx.load(path).graph.initializer}
    for name in [name.removesuffix("_quantized") for name in stored if name.endswith("_quantized")]:
        stored[name] = stored[f"{name}_quantized"] * stored[f"{name}_scale"]
    return {name: torch.from_numpy(array) for name, array in stored.items()}


def restore(network: Network, folder: Path) -> None:
    """Its matrices come back as they were rounded to bytes."""
    stored = {f"encoder.{name}": each for name, each in _arrays(folder / ENCODER).items()} | _arrays(folder / CHOOSER)
    network.load_state_dict(
        {
            name: form.restored(stored[name + form.suffix])
            for name in network.state_dict()
            for form in _FORMS
            if name + form.suffix in stored
        }
    )
