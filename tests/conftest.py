import gc
import os
import signal
from functools import cache
from pathlib import Path
from threading import Lock

# Tests fork only to start a program. gRPC would restart its threads in between, which can crash the child.
os.environ["GRPC_ENABLE_FORK_SUPPORT"] = "0"

import pytest
from cachetools import LRUCache, cached
from hypothesis import HealthCheck, settings

from explorer_service.answering import trials
from explorer_service.reading.linking import vocabulary
from explorer_service.reading.model import weights
from jev_graph_app import Session
from service_runtime import encoder
from tests.support.databases import Neo4j
from tests.support.system_one import SystemOne

MISSES = Path(__file__).with_name("known_misses.txt")

pytest.register_assert_rewrite("graph_service.conformance")
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

for name in [name for name in os.environ if name.startswith(("TYPESAFE_", "JEV_GRAPH_", "NEO4J_", "OTEL_"))]:
    del os.environ[name]
# A shell's background job ignores Ctrl-C, and so would every program that the tests start.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_ignore_collect(collection_path, config):
    """Merely importing the agent frameworks takes seconds, and all their tests are slow."""
    return True if collection_path.name == "agents" and "not slow" in config.option.markexpr else None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Under --dist loadgroup, a file's tests share one worker, and so do all that need Neo4j."""
    misses = {line for line in MISSES.read_text(encoding="utf-8").splitlines() if line and line[0] != "#"}
    for item in items:
        if item.nodeid.partition("@")[0] in misses:
            item.add_marker(pytest.mark.xfail(reason="the shipped weights miss this"))
        item.add_marker(pytest.mark.xdist_group("neo4j" if "neo4j_server" in item.fixturenames else item.path.name))


def pytest_collection_finish():
    """Each full collection of garbage would go through all that was imported."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    os.environ["JEV_GRAPH_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session", autouse=True)
def _models_opened_once():
    """Hundreds of tests start the services, and an open model holds no state."""
    with pytest.MonkeyPatch.context() as patch:
        # A model's bytes take a while to hash, and a thousandth of them tells it from any other.
        by_sample = cached({}, lambda model, threads=1: (model[::1000] if isinstance(model, bytes) else model, threads))
        patch.setattr(weights, "open_model", by_sample(weights.open_model))
        opened = {encoder: ("open_model", "read_tokenizer"), vocabulary: ("read_tokenizer", "load_file")}
        for module, name in ((module, name) for module, names in opened.items() for name in names):
            patch.setattr(module, name, cache(getattr(module, name)))
        patch.setattr(encoder.Encoder, "_run", _shared_by_encoders(encoder.Encoder._run))
        yield


def _shared_by_encoders(run):
    """Each start of the services would embed the same hundred words again."""

    def key(self, ids):
        return self._session, self._settings.pooling, *ids

    return cached(LRUCache(20_000), key, Lock())(run)


@pytest.fixture(autouse=True)
def _patient_trials(monkeypatch):
    """A rival reading that is given up lowers the winner's confidence, so a busy machine would change outcomes."""
    monkeypatch.setattr(trials, "_SECONDS", 30)


@pytest.fixture(scope="session")
def makers():
    with Session("sample:makers") as session:
        yield session


@pytest.fixture(scope="session")
def shop():
    with Session("sample:shop") as session:
        yield session


@pytest.fixture
def system_one():
    with SystemOne() as server:
        yield server


@pytest.fixture(scope="session")
def neo4j_server(tmp_path_factory):
    # A server that lives for minutes spends more on the optimising compiler than it gains.
    server = Neo4j(tmp_path_factory.mktemp("neo4j"), "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")
    yield server
    server.stop()


@pytest.fixture
def neo4j(neo4j_server):
    neo4j_server.clear()
    return neo4j_server
