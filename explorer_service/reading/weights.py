"""A folder of the reader's weights: two ONNX networks, and a manifest that holds the ranking."""

import hashlib
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
import numpy.typing as npt
from pydantic import BaseModel, ValidationError

from jev_graph import FailedPreconditionError
from service_runtime.config_file import describe
from service_runtime.encoder import Encoder, Vector, open_model

SHIPPED = Path(__file__).with_name("shipped")
ENCODER, CHOOSER, _MANIFEST = "encoder.onnx", "chooser.onnx", "reader.json"
PROBE = "Which of these is the largest?"
# A quantised encoder's output differs a little between processors.
_SAME_ENCODER = 0.9


class Ranking(BaseModel):
    """A reading's logit: a linear term of its evidence, and one hidden layer. Before training, its likelihood."""

    linear: list[float] = []
    hidden: list[list[float]] = []
    output: list[float] = []

    @cached_property
    def _arrays(self) -> tuple[npt.NDArray[np.float64], ...]:
        return np.array(self.linear), np.array(self.hidden).T, np.array(self.output)

    def logits(self, evidence: Vector) -> npt.NDArray[np.float64]:
        if not self.linear:
            return np.asarray(4.0 * evidence[:, 1], np.float64)
        linear, hidden, output = self._arrays
        return np.asarray(evidence @ linear + np.tanh(evidence @ hidden) @ output)


class Manifest(BaseModel):
    """`probe` is the start of the encoder's vector for PROBE. `memory` is the size of the chooser's."""

    format: Literal["jev-graph-reader"] = "jev-graph-reader"
    version: Literal[1] = 1
    encoder: str
    probe: list[float]
    memory: int
    vocabulary: list[str]
    ranking: Ranking = Ranking()

    def write(self, folder: Path) -> None:
        (folder / _MANIFEST).write_text(self.model_dump_json() + "\n", encoding="utf-8")


class Weights:
    """Opening them blocks. `checksum` tells one network from another."""

    def __init__(self, folder: Path) -> None:
        try:
            self.manifest = Manifest.model_validate_json((folder / _MANIFEST).read_bytes())
            self.checksum = hashlib.sha256((folder / CHOOSER).read_bytes()).hexdigest()[:16]
            self._encoder, self._chooser = open_model(str(folder / ENCODER)), open_model(str(folder / CHOOSER))
        except Exception as error:
            cause = describe(error) if isinstance(error, ValidationError) else str(error)
            raise FailedPreconditionError("READER_INVALID", f"{folder} holds no reader's weights: {cause}") from None
        self.vocabulary = {word: number for number, word in enumerate(self.manifest.vocabulary, 1)}
        self._encoded = [output.name for output in self._encoder.get_outputs()]

    def suit(self, encoder: Encoder) -> bool:
        """Whether they were trained on this encoder's vectors, under whatever name."""
        probe = np.array(self.manifest.probe)
        found = encoder.embed(PROBE)[: len(probe)]
        return len(found) == len(probe) and found @ probe > _SAME_ENCODER * np.linalg.norm(found) * np.linalg.norm(
            probe
        )

    def encode(self, inputs: dict[str, Any]) -> dict[str, Any]:
        return dict(zip(self._encoded, self._encoder.run(None, inputs), strict=True))

    def choose(self, inputs: dict[str, Any]) -> list[Vector]:
        """By form: the options' scores, the new memory, the state, and the attention to each place."""
        outputs: list[Vector] = self._chooser.run(None, inputs)
        return outputs
