"""A SQLite store in which reading the edges of the type "endless" is a query that never ends."""

from graph_service import Naming
from graph_service.stores.sqlite.store import SqliteStore
from tests.support.graphs import edges


class EndlessStore(SqliteStore):
    async def read_edges(self, reads, neighbors):
        if any(read.step.type == "endless" for read in reads):
            query = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"
            await self._pool.run(lambda db: db.execute(query).fetchone())
        return await super().read_edges(reads, neighbors)


def create(settings):
    """It has one connection, so nothing else is answered while such a query runs."""
    return EndlessStore.in_memory(edges("Alpha|next|Beta", "Beta|endless|Gamma", "Delta|next|Epsilon"), Naming())
