"""The words and the vector by which a text is matched."""

import re
from base64 import b64decode, b64encode
from hashlib import sha256

import numpy as np

from service_runtime.encoder import Encoder, Vector, unit
from service_runtime.language.text import FUNCTION_WORDS, is_unspaced, search_terms, stem, words
from service_runtime.settings import EncoderSettings

_SPEAKER = re.compile(r"^\[(?:User|Agent)\]\s*")
_SEARCHED_CHARACTERS = 10_000


def body_of(text: str) -> str:
    return _SPEAKER.sub("", text[:_SEARCHED_CHARACTERS])


def terms_of(text: str) -> list[str]:
    """Stems, and in an unspaced script single characters and their pairs."""
    folded = words(body_of(text))
    terms = [stem(word) for word in folded if word not in FUNCTION_WORDS]
    if text.isascii():
        return terms
    return terms + [
        pair
        for pair in search_terms(folded)
        if len(pair) == 2 and is_unspaced(pair[0]) and FUNCTION_WORDS.isdisjoint(pair)
    ]


class Embedder:
    """A stored vector is its encoder's mark and then a byte a dimension. Creating one may download the model."""

    def __init__(self, settings: EncoderSettings) -> None:
        self._encoder = Encoder(settings)
        self._mark = f"1:{sha256(settings.model_dump_json().encode()).hexdigest()[:8]}:"

    def embed(self, text: str) -> Vector:
        """Zeros for a language that the encoder does not read."""
        folded = words(body := body_of(text))
        if not self._encoder.reads_cjk and 3 * sum(map(is_unspaced, folded)) > len(folded):
            return np.zeros(self._encoder.size, np.float32)
        return self._encoder.embed_once(body)

    def stored(self, text: str) -> str:
        vector = self.embed(text)
        scaled = np.round(127 * vector / max(float(np.abs(vector).max()), 1e-9)).astype(np.int8)
        return self._mark + b64encode(scaled.tobytes()).decode()

    def read(self, stored: str) -> Vector | None:
        """None if another encoder made it."""
        if not stored.startswith(self._mark):
            return None
        return unit(np.frombuffer(b64decode(stored.removeprefix(self._mark)), np.int8).astype(np.float32))
