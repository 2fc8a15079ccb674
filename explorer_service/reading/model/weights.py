"""A folder of the reader's weights: its vocabulary, two ONNX networks, and a manifest that holds the judge."""

from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from explorer_service.reading.linking.vocabulary import Vocabulary
from jev_graph import FailedPreconditionError
from service_runtime.encoder import Vector, open_model
from service_runtime.settings.config_file import describe

SHIPPED = Path(__file__).with_name("shipped")
ENCODER, CHOOSER, MANIFEST = "encoder.onnx", "chooser.onnx", "reader.json"
# From so many pieces on, a second thread takes a quarter off the encoder's time, for a sixth more of the processor's.
_LONG = 80


class JudgeWeights(BaseModel):
    """A reading's logit is a linear term of its evidence, and one hidden layer. Each weight is by name of evidence."""

    linear: dict[str, float] = {"log likelihood": 1.0, "log held": 1.0}
    hidden: list[dict[str, float]] = []
    output: list[float] = []


class Manifest(BaseModel):
    """`network` tells one trained network from another. `data`, `settings` and `scores` say how it was made."""

    format: Literal["jev-graph-reader"] = "jev-graph-reader"
    version: Literal[2] = 2
    network: str
    settings: dict[str, Any] = {}
    data: dict[str, Any] = {}
    scores: dict[str, Any] = {}
    judge: JudgeWeights = JudgeWeights()

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        return cls.model_validate_json((folder / MANIFEST).read_bytes())

    def write(self, folder: Path) -> None:
        (folder / MANIFEST).write_text(self.model_dump_json(indent=1) + "\n", encoding="utf-8")


class Weights:
    """Opening them blocks."""

    def __init__(self, folder: Path) -> None:
        try:
            self.manifest, self.vocabulary = Manifest.read(folder), Vocabulary(folder)
            self._stored = (folder / ENCODER).read_bytes()
            self._encoder, self._chooser = open_model(self._stored), open_model(str(folder / CHOOSER))
        except Exception as error:
            cause = describe(error) if isinstance(error, ValidationError) else str(error)
            raise FailedPreconditionError("READER_INVALID", f"{folder} holds no reader's weights: {cause}") from None
        self._encoded = [output.name for output in self._encoder.get_outputs()]
        self._is_first = True

    @cached_property
    def _on_two_threads(self) -> Any:
        return open_model(self._stored, threads=2)

    def encode(self, inputs: dict[str, Any]) -> dict[str, Any]:
        # A command that asks one question would lose more by opening the encoder again than it gained.
        is_shared = inputs["positions"].size >= _LONG and not self._is_first
        encoder, self._is_first = self._on_two_threads if is_shared else self._encoder, False
        return dict(zip(self._encoded, encoder.run(self._encoded, inputs), strict=True))

    def choose(self, inputs: dict[str, Any]) -> list[Vector]:
        """By form: the options' scores, the new memory, the state, and the attention to each unit."""
        return [output[0] for output in self._chooser.run(None, inputs)]
