"""A store whose edges and queries are SQL statements that never end. A file says when each begins and ends."""

from pathlib import Path

from graph_service import Naming
from graph_service.stores.sqlite.store import SqliteStore
from jev_graph import Node
from tests.support.graphs import edges

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"


class StallingStore(SqliteStore):
    def _stall(self, db):
        self.state.write_text("running")
        try:
            db.execute(ENDLESS).fetchone()
        finally:
            self.state.write_text("ended")

    async def read_edges(self, reads, neighbors):
        if self.state.read_text() == "ask":
            await self._pool.run(self._stall)
        return await super().read_edges(reads, neighbors)

    async def push_down(self, query, most):
        await self._pool.run(self._stall)


def create(settings):
    store = StallingStore.in_memory([Node("Alpha", ("Thing",)), *edges("Alpha|next|Beta")], Naming())
    store.state = Path(settings.source)
    return store
