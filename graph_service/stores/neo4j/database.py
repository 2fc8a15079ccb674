"""A connection to Neo4j, with its failures as jev-graph's errors."""

import os
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import Any, TypeVar

import neo4j
import tenacity
from neo4j import exceptions

from graph_service.settings import StoreSettings
from jev_graph import FailedPreconditionError, InvalidArgumentError, UnavailableError

T = TypeVar("T")

# The driver retries every fault this long. A cluster that answers but has no leader gets longer, to elect one.
_RETRY_SECONDS, _ELECTION_SECONDS = 2, 30
_NO_LEADER = (exceptions.TransientError, exceptions.SessionExpired, exceptions.WriteServiceUnavailable)
_CONNECT_SECONDS = 3


class Database:
    """Reads see this process's earlier writes on any member of a cluster."""

    def __init__(self, settings: StoreSettings) -> None:
        self.url = settings.source
        self._name = settings.database or os.environ.get("NEO4J_DATABASE") or None
        user = settings.username or os.environ.get("NEO4J_USERNAME") or "neo4j"
        password = settings.password.get_secret_value() if settings.password else os.environ.get("NEO4J_PASSWORD")
        try:
            self._driver = neo4j.AsyncGraphDatabase.driver(
                self.url,
                auth=(user, password) if password else None,
                connection_timeout=_CONNECT_SECONDS,
                max_transaction_retry_time=_RETRY_SECONDS,
                initial_retry_delay=0.05,
                notifications_min_severity="OFF",
                telemetry_disabled=True,
            )
        except (exceptions.ConfigurationError, ValueError) as error:
            raise InvalidArgumentError("INVALID_CONFIG", f"the Neo4j URL is not valid: {error}") from None

    @asynccontextmanager
    async def session(self, access: str = neo4j.READ_ACCESS) -> AsyncIterator[neo4j.AsyncSession]:
        bookmarks = self._driver.execute_query_bookmark_manager
        try:
            async with self._driver.session(
                database=self._name, bookmark_manager=bookmarks, default_access_mode=access
            ) as session:
                yield session
        except exceptions.AuthError:
            message = f"Neo4j at {self.url} refused the credentials: set NEO4J_USERNAME and NEO4J_PASSWORD"
            raise FailedPreconditionError("STORE_UNAUTHENTICATED", message) from None
        except exceptions.ClientError as error:
            raise FailedPreconditionError("STORE_REJECTED", f"Neo4j at {self.url} refused: {error.message}") from None
        except (exceptions.Neo4jError, exceptions.DriverError) as error:
            raise UnavailableError("STORE_UNAVAILABLE", f"Neo4j at {self.url} is unavailable: {error}") from None

    async def read(self, query: str, **parameters: Any) -> list[list[Any]]:
        async with self.session() as session:
            return await _through_elections(partial(session.execute_read, rows, query, **parameters))

    async def plan(self, query: str) -> str:
        async def explain(transaction: neo4j.AsyncManagedTransaction) -> str:
            return str((await (await transaction.run(f"EXPLAIN {query}")).consume()).plan)

        async with self.session() as session:
            return await _through_elections(partial(session.execute_read, explain))

    async def bookmarks(self) -> list[str]:
        async with self.session() as session:
            await _through_elections(partial(session.execute_read, rows, "RETURN 1"))
            return sorted((await session.last_bookmarks()).raw_values)

    async def write(self, work: Callable[[neo4j.AsyncManagedTransaction], Awaitable[T]]) -> T:
        async with self.session(neo4j.WRITE_ACCESS) as session:
            return await _through_elections(partial(session.execute_write, work))

    async def close(self) -> None:
        await self._driver.close()


def _lacks_leader(error: BaseException) -> bool:
    # Running out of memory is "transient" too, and would only run out again.
    return isinstance(error, _NO_LEADER) and "Memory" not in (getattr(error, "code", None) or "")


async def _through_elections(attempt: Callable[[], Awaitable[T]]) -> T:
    retrying = tenacity.AsyncRetrying(
        retry=tenacity.retry_if_exception(_lacks_leader),
        stop=tenacity.stop_after_delay(_ELECTION_SECONDS),
        wait=tenacity.wait_random(0, 0.5),
        reraise=True,
    )
    return await retrying(attempt)


async def rows(transaction: neo4j.AsyncManagedTransaction, /, query: str, **parameters: Any) -> list[list[Any]]:
    return await (await transaction.run(query, parameters)).values()
