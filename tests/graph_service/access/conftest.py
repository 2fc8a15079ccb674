import pytest

from graph_service import StoreSettings
from graph_service.ingest.loading import load
from tests.graph_service.access.shops import PATHS, TENANCY, shop
from tests.support.sql_servers import sqlite_sample


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("JEV_GRAPH_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def new_shop(request, tmp_path):
    """Makes a shop in the kind of store that the test names."""

    def made(seed):
        sample = server.sample() if request.param == "postgres" else sqlite_sample(tmp_path / f"{seed}.sqlite")
        source = sample.fill(shop(seed)).source
        if request.param in ("postgres", "sqlite database"):
            return StoreSettings(source=source, tenancy=TENANCY)
        if server:
            # Its indexes stay, and with them the plans of its queries, which take most of the time.
            server.run("MATCH (n) DETACH DELETE n")
        place = server.settings if server else {"source": str(tmp_path / f"{seed}.db")}
        load([tmp_path / f"{seed}.sqlite"], StoreSettings(**place), lambda *_: None)
        return StoreSettings(**place, tenancy={**TENANCY, "paths": PATHS})

    server = request.getfixturevalue(request.param) if request.param in ("postgres", "neo4j") else None
    return made
