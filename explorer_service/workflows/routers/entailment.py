"""A RoBERTa entailment model, run straight from its published weights so that no conversion is needed."""

import json
import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors.numpy import load_file

from jev_graph import FailedPreconditionError
from service_runtime.encoder import Vector, fetch, read_tokenizer
from service_runtime.serving.pacing import checkpoint
from service_runtime.settings import EncoderSettings

_PINNED = {"cross-encoder/nli-MiniLM2-L6-H768": "b95119ce93d3e065de6214e38cd4a97b0f2f2c6d"}


class Logits(NamedTuple):
    entailment: float
    contradiction: float
    neutral: float


def _softmax(scores: Vector) -> Any:
    raised = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return raised / raised.sum(axis=-1, keepdims=True)


def _gelu(x: Vector) -> Any:
    return 0.5 * x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)))


class Entailment:
    """Creating one may download its model, and blocks meanwhile."""

    def __init__(self, name: str) -> None:
        source = EncoderSettings(model=name, revision=_PINNED.get(name))
        config, tokenizer, weights = (
            fetch(source, file) for file in ("config.json", "tokenizer.json", "model.safetensors")
        )
        try:
            self._config = json.loads(Path(config).read_bytes())
            self._tokenizer, self._weights = read_tokenizer(tokenizer), load_file(weights)
            self._labels = {label.lower(): int(number) for number, label in self._config["id2label"].items()}
            self.judge("It rains.", "It is wet.")
        except Exception as error:
            message = f"{name} is not a RoBERTa model with the three labels of entailment: {error!r}"
            raise FailedPreconditionError("ENCODER_INVALID", message) from None

    def _dense(self, name: str, x: Vector) -> Any:
        return x @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]

    def _normed(self, name: str, x: Vector) -> Any:
        scaled = (x - x.mean(axis=-1, keepdims=True)) / np.sqrt(
            x.var(axis=-1, keepdims=True) + self._config["layer_norm_eps"]
        )
        return scaled * self._weights[f"{name}.LayerNorm.weight"] + self._weights[f"{name}.LayerNorm.bias"]

    def _layer(self, name: str, x: Vector) -> Any:
        heads = self._config["num_attention_heads"]
        query, key, value = (
            self._dense(f"{name}.attention.self.{part}", x).reshape(len(x), heads, -1).transpose(1, 0, 2)
            for part in ("query", "key", "value")
        )
        attended = _softmax(query @ key.transpose(0, 2, 1) / math.sqrt(query.shape[-1])) @ value
        joined = attended.transpose(1, 0, 2).reshape(x.shape)
        x = self._normed(f"{name}.attention.output", x + self._dense(f"{name}.attention.output.dense", joined))
        widened = _gelu(self._dense(f"{name}.intermediate.dense", x))
        return self._normed(f"{name}.output", x + self._dense(f"{name}.output.dense", widened))

    def judge(self, premise: str, hypothesis: str) -> Logits:
        first, second = (self._tokenizer.encode(text).ids for text in (premise, hypothesis))
        ids = [*first, first[-1], *second[1:]]
        # RoBERTa counts positions from just after its padding token.
        rows = {"word": ids, "position": np.arange(len(ids)) + self._config["pad_token_id"] + 1, "token_type": [0]}
        embedded = [self._weights[f"roberta.embeddings.{kind}_embeddings.weight"][own] for kind, own in rows.items()]
        x = self._normed("roberta.embeddings", embedded[0] + embedded[1] + embedded[2])
        for number in range(self._config["num_hidden_layers"]):
            checkpoint()
            x = self._layer(f"roberta.encoder.layer.{number}", x)
        logits = self._dense("classifier.out_proj", np.tanh(self._dense("classifier.dense", x[0])))
        return Logits(*(float(logits[self._labels[label]]) for label in Logits._fields))
