"""What a caller is told when a cluster loses a worker. No cluster runs: SQLite stalls or fails in its place."""

import pytest
import sqlalchemy as sa
from trino.exceptions import TrinoQueryError

from graph_service import StoreSettings
from graph_service.stores.registry import open_store
from graph_service.stores.sql.backends.trino import TrinoBackend
from jev_graph import JevGraphError
from jev_graph_app import Session
from tests.agents.stalling_store import ENDLESS, create
from tests.support.sql_servers import sqlite_sample


@pytest.mark.parametrize(
    ("name", "reason"), [("REMOTE_TASK_ERROR", "STORE_UNAVAILABLE"), ("TYPE_MISMATCH", "STORE_REJECTED")]
)
async def test_a_lost_worker_is_worth_a_retry(shop, name, reason):
    shop._database.backend.failure = TrinoBackend().failure

    def fail(connection):
        raise sa.exc.DBAPIError(None, None, TrinoQueryError({"errorName": name, "message": "the cause"}))

    with pytest.raises(JevGraphError, match="the cause") as raised:
        await shop._database.run(fail)
    assert raised.value.reason == reason


async def test_a_statements_time_limit_names_it_as_a_cause(shop):
    shop._database.backend.scans, shop._database._seconds = True, 0.05
    with pytest.raises(JevGraphError, match="lost a worker"):
        await shop._database.run(lambda connection: connection.scalar(sa.text(ENDLESS)))


def test_so_does_a_querys(tmp_path):
    stalling = create(StoreSettings(source=str(tmp_path / "state")))
    stalling.state.write_text("")
    with Session(stalling, decider="rules", config={"graph_service": {"max_query_seconds": 0.05}}) as session:
        session.schema()
        stalling.scans = True
        with pytest.raises(JevGraphError, match="lost a worker"):
            session.query("SELECT name FROM Thing")


@pytest.fixture
async def shop(tmp_path):
    opened = open_store(StoreSettings(source=sqlite_sample(tmp_path / "db").fill({"t": ("n INTEGER", [(1,)])}).source))
    yield opened
    await opened.close()
