"""A SQL database's connections. Each is read-only, a statement has a time limit, and a cancelled call stops its own."""

import asyncio
import math
import re
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from copy import copy
from functools import cached_property
from typing import Any, TypeVar
from urllib.parse import quote

import sqlalchemy as sa
from sqlalchemy import event

from graph_service.stores import OR_A_LOST_WORKER
from graph_service.stores.relational.showing import written
from graph_service.stores.sql.backends import Backend
from jev_graph import FailedPreconditionError, InvalidArgumentError, JevGraphError, UnavailableError

T = TypeVar("T")

_THREADS = 8
# One more looks for changes to the schema.
_CONNECTIONS = _THREADS + 1
# After this long with no call, a database that our connections keep writers out of is let go.
_IDLE_SECONDS = 1
# A stop that arrives just before its statement starts is lost, so it is sent again.
_STOP_AGAIN_SECONDS = 0.2
_CALL = "jev_graph_call"
_SECRET_KEYS = re.compile("pass|pwd|secret|token|key", re.IGNORECASE)


class OutOfRangeError(Exception):
    """A number grew past what the database's type holds, or a statement past what it can plan."""


class _CancelledError(Exception):
    pass


class _Call:
    """One use of a connection."""

    def __init__(self, backend: Backend, engine: sa.Engine, seconds: float) -> None:
        self._backend = backend
        self._engine = engine
        self._seconds = seconds
        # Held while stopping, so that the connection cannot pass to another call meanwhile.
        self._lock = threading.Lock()
        self._running: tuple[Any, Any] | None = None
        self._deadline = math.inf
        self.cancelled = self.timed_out = False
        self.ended = threading.Event()

    def begin_statement(self, connection: sa.Connection, cursor: Any) -> None:
        with self._lock:
            if self.cancelled:
                raise _CancelledError
            self._running, self.timed_out = (connection.connection.driver_connection, cursor), False
            self._deadline = time.monotonic() + self._seconds

    def end_statements(self) -> None:
        with self._lock:
            self._running = None

    def stop_if_late(self) -> None:
        if time.monotonic() >= self._deadline:
            self.timed_out = True
            self._stop()

    def _stop(self) -> None:
        with self._lock, suppress(Exception):  # if this fails, the time limit still ends the statement
            if self._running:
                self._backend.stop(self._engine, *self._running)

    def cancel(self) -> None:
        self.cancelled = True

        def stop_until_ended() -> None:
            self._stop()
            while self._running and not self.ended.wait(_STOP_AGAIN_SECONDS):
                self._stop()

        if self._running:
            threading.Thread(target=stop_until_ended, name="sql-stop", daemon=True).start()


def _begin_statement(connection: sa.Connection, cursor: Any, *_: object) -> None:
    if call := connection.get_execution_options().get(_CALL):
        call.begin_statement(connection, cursor)


class Database:
    def __init__(self, url: sa.URL, backend: Backend, seconds: float) -> None:
        self.backend = backend
        self._seconds = seconds
        self.name = url.database if not url.host else f"{url.get_backend_name()}://{url.host}/{url.database or ''}"
        listed = (value for key, values in url.normalized_query.items() if _SECRET_KEYS.search(key) for value in values)
        self._secrets = [
            form for secret in (url.password, *listed) if secret for form in (secret, quote(secret, safe=""))
        ]
        # MySQL stops a statement through another connection, so there is always room for more.
        pooling = {
            "pool_size": _CONNECTIONS,
            "max_overflow": -1,
            # The one that was used last has the warmest caches.
            "pool_use_lifo": True,
            "pool_pre_ping": bool(url.host),
            "hide_parameters": True,
            # A few statements for each table of a wide database.
            "query_cache_size": 2_500,
            "enable_from_linting": False,
        }
        self._engine = backend.engine(url, seconds, **pooling)
        event.listen(self._engine, "before_cursor_execute", _begin_statement)
        self.dialect = self._engine.dialect.name
        self._threads = ThreadPoolExecutor(_THREADS, "sql")
        # No call begins while the pool is disposed of: nothing would close its connection afterwards.
        self._beginning = threading.Lock()
        self._is_closed = self._is_timing = False
        self._calls: set[_Call] = set()
        self._idle: threading.Timer | None = None

    def hold_file(self) -> None:
        """Opens every connection now, so that all read one file even after it is deleted or replaced."""
        with ExitStack() as connections:
            for _ in range(_CONNECTIONS):
                connections.enter_context(self.connection())

    @contextmanager
    def connection(self, call: _Call | None = None) -> Iterator[sa.Connection]:
        """Blocks. The database's errors come out as ours."""
        call = call or _Call(self.backend, self._engine, self._seconds)
        connected = False
        with self._beginning:
            if self._is_closed:
                raise UnavailableError("STORE_UNAVAILABLE", f"{self.name} has been closed")
            if not (self.backend.times_itself or self._is_timing):
                threading.Thread(target=self._time_calls, name="sql-timer", daemon=True).start()
                self._is_timing = True
            self._calls.add(call)
        try:
            with self._engine.connect() as connection:
                connected = True
                try:
                    yield connection.execution_options(**{_CALL: call})
                finally:
                    call.end_statements()
        except TypeError as error:
            if connected:
                raise
            # SQLAlchemy hands the URL's options to the driver as arguments.
            raise InvalidArgumentError("INVALID_CONFIG", f"the driver refuses an option of the URL: {error}") from None
        except sa.exc.SQLAlchemyError as error:
            raise self._failure(error, call, connected) from None
        finally:
            call.ended.set()
            self._calls.discard(call)
            if self.backend.locks_out_writers:
                self._let_go_when_idle()

    async def run(self, work: Callable[[sa.Connection], T]) -> T:
        call = _Call(self.backend, self._engine, self._seconds)

        def connected() -> T:
            with self.connection(call) as connection:
                return work(connection)

        try:
            return await asyncio.get_running_loop().run_in_executor(self._threads, connected)
        except asyncio.CancelledError:
            call.cancel()
            raise

    def _time_calls(self) -> None:
        """Until there are none. A thread for each call would take longer than most of them do."""
        while True:
            time.sleep(_STOP_AGAIN_SECONDS)
            with self._beginning:
                if not (calls := list(self._calls)):
                    self._is_timing = False
                    return
            for call in calls:
                call.stop_if_late()

    def _let_go_when_idle(self) -> None:
        if self._idle:
            self._idle.cancel()
        self._idle = threading.Timer(_IDLE_SECONDS, self._let_go)
        self._idle.daemon = True
        self._idle.start()

    def _let_go(self) -> None:
        with self._beginning:
            if not self._calls:
                self._engine.dispose()

    @cached_property
    def _plain_dialect(self) -> sa.Dialect:
        """It doubles no percent sign."""
        dialect = copy(self._engine.dialect)
        dialect.paramstyle, dialect.positional = "named", False
        dialect.identifier_preparer = dialect.preparer(dialect)
        return dialect

    def written(self, sql: Any) -> str:
        return written(sql, self._plain_dialect)

    def quoted(self, name: str) -> str:
        if self.dialect == "sqlite":
            # In double quotes, a column that has been dropped would be read as the text of its name.
            return "`{}`".format(name.replace("`", "``"))
        return self._plain_dialect.identifier_preparer.quote_identifier(name)

    def reason(self, error: sa.exc.SQLAlchemyError) -> str:
        """The driver's first line, with no statement and no secret."""
        text = str(getattr(error, "orig", None) or type(error).__name__)
        for secret in self._secrets:
            text = text.replace(secret, "***")
        return text.strip().partition("\n")[0][:300]

    def _failure(self, error: sa.exc.SQLAlchemyError, call: _Call, connected: bool) -> JevGraphError | OutOfRangeError:
        kind, said = self.backend.failure(getattr(error, "orig", None) or error), self.reason(error)
        if kind == "range":
            return OutOfRangeError(said)
        if kind == "timeout" or call.timed_out:
            message = f"a statement took over {self._seconds:g} s (store.tables.statement_seconds)"
            message += f". {OR_A_LOST_WORKER}" if self.backend.scans else ""
            return InvalidArgumentError(
                "LIMIT_EXCEEDED", message, limit="statement_seconds", value=f"{self._seconds:g}"
            )
        if kind == "credentials":
            return FailedPreconditionError("STORE_UNAUTHENTICATED", f"{self.name} refused the credentials: {said}")
        is_cut_off = not connected or getattr(error, "connection_invalidated", False)
        if kind == "unavailable" or is_cut_off or "is locked" in said:
            return UnavailableError("STORE_UNAVAILABLE", f"cannot read {self.name}: {said}")
        return FailedPreconditionError("STORE_REJECTED", f"{self.name} refused: {said}")

    def close(self) -> None:
        """Blocks until the calls that it stops have ended."""
        with self._beginning:
            self._is_closed, calls = True, list(self._calls)
        for call in calls:
            call.cancel()
        self._threads.shutdown(cancel_futures=True)
        # Not all of them are on those threads.
        for call in calls:
            call.ended.wait()
        if self._idle:
            self._idle.cancel()
        self._engine.dispose()
