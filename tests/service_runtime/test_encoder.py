import re
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import numpy as np
import pytest
from huggingface_hub import try_to_load_from_cache

from jev_graph import UnavailableError
from service_runtime.encoder import Encoder, fetch, is_at_hand
from service_runtime.settings import EncoderSettings
from tests.support.processes import run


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


def test_a_cached_model_is_found_where_the_hubs_client_finds_it(encoder, monkeypatch, tmp_path):
    settings = EncoderSettings()
    theirs = try_to_load_from_cache(settings.model, settings.file, revision=settings.chosen_revision())
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", None)
    assert (fetch(settings, settings.file), is_at_hand(settings)) == (theirs, True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    assert not is_at_hand(settings)


@pytest.mark.parametrize(
    ("given", "revision"),
    [({}, "[0-9a-f]{40}"), ({"model": "some/other"}, "main"), ({"revision": "v2"}, "v2")],
    ids=["default", "another model", "set"],
)
def test_only_the_default_model_is_pinned_unless_a_revision_is_set(monkeypatch, tmp_path, given, revision):
    asked = []

    def refuse(model, name, revision):
        asked.append(revision)
        raise OSError

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", refuse)
    with pytest.raises(UnavailableError):
        Encoder(EncoderSettings(**given))
    (found,) = asked
    assert re.fullmatch(revision, found)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("status", "told"), [(404, "Check the name"), (400, "Try again later"), (None, "Check the network")]
)
def test_a_failed_download_says_why_and_what_to_do(tmp_path, status, told):
    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            if status:
                self.send_error(status)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Hub) as hub:
        Thread(target=hub.serve_forever, daemon=True).start()
        env = {"HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path), "NO_PROXY": "127.0.0.1"}
        env |= {"HF_ENDPOINT": f"http://me:hunter2@127.0.0.1:{hub.server_port}", "HF_HUB_OFFLINE": str(not status)}
        done = run("explore", "Who makes the Kestrel Drone?", "--graph", "sample:makers", env=env)
        hub.shutdown()
    said = done.stdout + done.stderr
    assert told in said and "hunter2" not in said and "Traceback" not in said
