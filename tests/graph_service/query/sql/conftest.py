import sqlite3
from contextlib import closing
from pathlib import Path

import duckdb
import pytest

from graph_service import StoreSettings
from graph_service.query.engine import Evaluation
from graph_service.stores.registry import open_store

CLUB = Path(__file__).with_name("club.sql").read_text()


@pytest.fixture(scope="module")
def databases():
    """The club in each dialect's own database."""
    with closing(sqlite3.connect(":memory:")) as lite, duckdb.connect() as duck:
        lite.executescript(CLUB)
        duck.execute(CLUB)
        yield {"sqlite": lite, "duckdb": duck}


@pytest.fixture(scope="module")
async def club(tmp_path_factory):
    with closing(sqlite3.connect(path := tmp_path_factory.mktemp("club") / "club.sqlite")) as connection:
        connection.executescript(CLUB)
    yield await Evaluation.of(store := open_store(StoreSettings(source=str(path))))
    await store.close()
