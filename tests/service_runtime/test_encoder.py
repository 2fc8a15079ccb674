import re

import numpy as np
import pytest

from jev_graph import UnavailableError
from service_runtime.encoder import Encoder
from service_runtime.settings import EncoderSettings


@pytest.fixture(scope="module")
def encoder():
    return Encoder(EncoderSettings())


def test_like_texts_are_nearer_than_unlike_ones(encoder):
    founder, creator, weather = map(encoder.embed, ("founder of the company", "who started the firm", "rainy weather"))
    assert founder @ creator > founder @ weather + 0.3
    assert encoder.knows("founder")
    assert not encoder.knows("quillon")


def test_a_long_text_is_cut_and_a_short_one_is_not_padded(encoder):
    assert np.array_equal(encoder.embed("a " * 200 + "cat"), encoder.embed("a " * 200 + "dog"))
    assert not np.array_equal(encoder.embed("a " * 100 + "cat"), encoder.embed("a " * 100 + "dog"))
    # Padding would count as known tokens, and hide that this text has none.
    assert not encoder.embed("🙂 🙃").any()


@pytest.mark.parametrize(
    ("given", "revision"),
    [({}, "[0-9a-f]{40}"), ({"model": "some/other"}, "main"), ({"revision": "v2"}, "v2")],
    ids=["default", "another model", "set"],
)
def test_only_the_default_model_is_pinned_unless_a_revision_is_set(monkeypatch, given, revision):
    asked = []

    def refuse(model, name, revision):
        asked.append(revision)
        raise OSError

    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_, **__: None)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", refuse)
    with pytest.raises(UnavailableError):
        Encoder(EncoderSettings(**given))
    (found,) = asked
    assert re.fullmatch(revision, found)
