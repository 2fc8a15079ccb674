import pytest

from tests.support.sql_servers import Postgres, running


@pytest.fixture(scope="session")
def postgres():
    with running(Postgres) as server:
        yield server


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("JEV_GRAPH_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"
