"""An ONNX sentence encoder on the CPU."""

import os
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, chain, pairwise
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

from jev_graph import FailedPreconditionError, UnavailableError
from service_runtime.serving.pacing import checkpoint
from service_runtime.settings import EncoderSettings

Vector: TypeAlias = npt.NDArray[np.float32]

_MOST_TOKENS, _PIECES_PER_PART = 128, 3
_CACHED_TEXTS, _CACHED_WORDS = 20_000, 2_000
_TOKENIZER = "tokenizer.json"
_UNKNOWN_TOKENS = ("[UNK]", "<unk>")
_NO_SUCH_MODEL = 401, 403, 404


def _is_folder(model: str) -> bool:
    return Path(model).expanduser().is_dir() or model.startswith((".", "/", "~"))


def _place(settings: EncoderSettings, name: str) -> Path:
    """In the model's folder, or where the hub's cache keeps a commit's files. The hub's client is slow to import."""
    if _is_folder(settings.model):
        return Path(settings.model).expanduser() / name
    from huggingface_hub.constants import HF_HUB_CACHE

    cached = Path(HF_HUB_CACHE, "--".join(["models", *settings.model.split("/")]))
    return cached / "snapshots" / settings.chosen_revision() / name


def is_at_hand(settings: EncoderSettings) -> bool:
    """Whether it is sure to open with no download."""
    return all(os.path.isfile(_place(settings, name)) for name in (_TOKENIZER, settings.file))


def fetch(settings: EncoderSettings, name: str) -> str:
    if os.path.isfile(place := _place(settings, name)):
        return str(place)
    if _is_folder(settings.model):
        raise FailedPreconditionError("ENCODER_INVALID", f"the encoder has no file {place}")
    import huggingface_hub as hub

    revision = settings.chosen_revision()
    try:
        cached = hub.try_to_load_from_cache(settings.model, name, revision=revision)
        # The hub's client draws the progress bar.
        return cached if isinstance(cached, str) else hub.hf_hub_download(settings.model, name, revision=revision)
    except Exception as error:
        message = f"cannot download {name} of the model {settings.model}: {_cause_and_remedy(error)}"
        raise UnavailableError("ENCODER_UNAVAILABLE", message) from None


def _cause_and_remedy(error: Exception) -> str:
    """Never the error's own text, which may hold a proxy's password or a signed address."""
    from huggingface_hub.errors import HfHubHTTPError

    by_hand = "or copy the model's files into a folder, and give that in place of its name"
    replies = (each.response for each in (error, error.__cause__) if isinstance(each, HfHubHTTPError))
    if (reply := next(replies, None)) is None:
        if isinstance(error, OSError) and error.filename:
            return f"{error.filename}: {error.strerror}. Set HF_HOME to a folder that can be written"
        return f"Hugging Face is not reached. Check the network, HTTPS_PROXY, HF_ENDPOINT and HF_HUB_OFFLINE, {by_hand}"
    if reply.status_code in _NO_SUCH_MODEL:
        return f"Hugging Face has no such file, or needs a token ({reply.status_code}). Check the name, or set HF_TOKEN"
    return f"Hugging Face replied {reply.status_code}. Try again later, {by_hand}"


def read_tokenizer(path: str) -> Any:
    """Truncates and never pads, whatever the file says. Versions 0 and 1 of the library are set up differently."""
    import tokenizers

    tokenizer: Any = tokenizers.Tokenizer.from_file(path)
    if tokenizers.__version__.startswith("0."):
        tokenizer.no_padding()
        tokenizer.enable_truncation(_MOST_TOKENS)
        return tokenizer
    tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(_MOST_TOKENS)
    return tokenizer.compile()


def open_model(model: str | bytes, threads: int = 1) -> Any:
    """An onnxruntime session. On a text of a few words, a second thread gains nothing."""
    # Otherwise onnxruntime keeps a device id, and reports its use to its makers.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.log_severity_level = 3
    # Fused with the sum before it, a layer's norm is not vectorised, and the whole takes a tenth longer.
    slower = ["SkipLayerNormFusion"]
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"], disabled_optimizers=slower)


class Encoder:
    """Turns text into unit vectors. Creating one may download its model, and blocks meanwhile."""

    def __init__(self, settings: EncoderSettings) -> None:
        self.name = settings.model
        self._settings = settings
        vocabulary, weights = fetch(settings, _TOKENIZER), fetch(settings, settings.file)
        try:
            self._tokenizer = read_tokenizer(vocabulary)
            self._session = open_model(weights)
            self._inputs = [given.name for given in self._session.get_inputs()]
            self._unknown = {self._tokenizer.token_to_id(token) for token in _UNKNOWN_TOKENS}
            self.size = len(self._run(self._tokenizer.encode("text").ids))
        except Exception as error:
            message = f"{settings.model} is not an ONNX sentence encoder with a tokenizer.json: {error}"
            raise FailedPreconditionError("ENCODER_INVALID", message) from None
        # A graph has only so many names, but questions bring new words for ever, so theirs is a small cache apart.
        self.embed = lru_cache(_CACHED_TEXTS)(self.embed_once)
        self.embed_word = lru_cache(_CACHED_WORDS)(self.embed_once)
        # An English vocabulary has a few hundred Chinese characters, too few to mean anything by them.
        self.reads_cjk = self._unknown.isdisjoint(self._tokenizer.encode("参赛 朋友 举办 价格").ids)

    def knows(self, word: str) -> bool:
        """Whether the model's vocabulary has the whole word, which makes it a common one."""
        return any(self._tokenizer.token_to_id(token) is not None for token in (word, f"▁{word}"))

    def embed_once(self, text: str) -> Vector:
        """`embed` without its cache. Text that is mostly outside the model's vocabulary gives zeros.

        Each text runs alone: a quantised model's output depends on the rest of its batch.
        """
        ids = self._tokenizer.encode(self._settings.prefix + text[:1_000]).ids
        if 3 * sum(token in self._unknown for token in ids) >= max(len(ids) - 2, 1):
            return np.zeros(self.size, np.float32)
        return self._run(ids)

    def embed_in_context(self, parts: Sequence[str]) -> Vector:
        """A row for each part of one text, as it reads there. The model must give a vector for each token."""
        opening, *_, closing = self._tokenizer.encode("").ids
        pieces: list[list[int]] = [
            self._tokenizer.encode(part).ids[1:-1][:_PIECES_PER_PART] if part.strip() else [] for part in parts
        ]
        states = self._states([opening, *chain.from_iterable(pieces), closing])
        bounds = pairwise(accumulate(map(len, pieces), initial=1))
        return np.stack([unit(states[start:end].sum(axis=0)) for start, end in bounds])

    def _states(self, ids: list[int]) -> Vector:
        checkpoint()
        row = np.array([ids], np.int64)
        given = {"input_ids": row, "attention_mask": np.ones_like(row), "token_type_ids": np.zeros_like(row)}
        states: Vector = self._session.run(None, {name: given[name] for name in self._inputs})[0][0]
        return states

    def _run(self, ids: list[int]) -> Vector:
        output = self._states(ids)
        if output.ndim == 2:
            output = output[0] if self._settings.pooling == "cls" else output.mean(axis=0)
        return unit(output)


def unit(vector: npt.NDArray[np.floating]) -> Vector:
    return (vector / max(float(np.linalg.norm(vector)), 1e-9)).astype(np.float32)
