"""A model's HTTP endpoint: its key, its limit on concurrent calls, time-outs and retries."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

import httpx
import tenacity

from explorer_service.settings import EndpointSettings
from jev_graph import UnavailableError
from service_runtime.replies import retry_after
from service_runtime.tracing import exported_headers, span

T = TypeVar("T")

MASK = "***"


class PassingError(Exception):
    """A fault that another attempt may not meet."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


def encode(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()


class Endpoint:
    """Shared by all runs, and with it any pause that the server asks for. `reason` is that of an outage."""

    def __init__(self, name: str, reason: str, url: str, settings: EndpointSettings) -> None:
        self.url = url
        self._name, self._reason, self._settings = name, reason, settings
        self._key = settings.api_key.get_secret_value() if settings.api_key else ""
        self._tls = httpx.create_ssl_context()
        # One httpx client slows down as its pool grows, so each concurrent call has a client of its own.
        self._slots = asyncio.Semaphore(settings.max_concurrency)
        self._idle: list[httpx.AsyncClient] = []
        self._paused_until = 0.0

    async def call(self, attempt: Callable[[float], Awaitable[T]]) -> T:
        """Repeats `attempt`, which is given the seconds that it may take, while it raises PassingError."""
        settings = self._settings
        give_up = time.monotonic() + settings.total_timeout_seconds
        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception_type(PassingError),
            wait=tenacity.wait_random_exponential(
                settings.backoff_seconds * 2, settings.max_backoff_seconds, min=settings.backoff_seconds
            ),
            stop=tenacity.stop_after_attempt(settings.retries + 1)
            | tenacity.stop_before_delay(settings.total_timeout_seconds),
            reraise=True,
        )
        try:
            async for turn in retrying:
                await self._wait_out_pause(give_up)
                with turn:
                    return await self._in_turn(attempt, give_up)
        except PassingError as error:
            raise UnavailableError(self._reason, str(error)) from None
        raise AssertionError("tenacity either returns or raises")

    async def _wait_out_pause(self, give_up: float) -> None:
        while (pause := self._paused_until - time.monotonic()) > 0:
            if self._paused_until >= give_up:
                raise PassingError(f"{self._name} asked for a pause of {pause:.0f} s, longer than a call may take")
            await asyncio.sleep(pause)

    async def _in_turn(self, attempt: Callable[[float], Awaitable[T]], give_up: float) -> T:
        async with self._slots:
            # A pause may have been asked for while this call waited its turn.
            await self._wait_out_pause(give_up)
            try:
                return await attempt(min(self._settings.timeout_seconds, max(give_up - time.monotonic(), 0.001)))
            except PassingError as error:
                if error.retry_after:
                    # One absurd header must not silence the client for good.
                    self._paused_until = max(self._paused_until, time.monotonic() + min(error.retry_after, 600))
                raise

    def headers(self, key: str) -> dict[str, str]:
        return {"Content-Type": "application/json", **({"Authorization": f"Bearer {key}"} if self._key else {})}

    def masked(self, text: str) -> str:
        for spelling in {self._key, json.dumps(self._key)[1:-1]} - {""}:
            text = text.replace(spelling, MASK)
        return text

    async def post(self, content: bytes, seconds: float) -> httpx.Response:
        client = self._idle.pop() if self._idle else httpx.AsyncClient(verify=self._tls, timeout=None)
        try:
            # httpx's own time-outs are for each read, so a reply that trickles would never end.
            async with asyncio.timeout(seconds):
                with span(f"POST {self.url.rpartition('/')[2]}"):
                    headers = self.headers(self._key) | exported_headers()
                    return await client.post(self.url, content=content, headers=headers)
        except TimeoutError:
            raise PassingError(f"{self._name} did not answer within {seconds:.3g} s") from None
        except httpx.RequestError as error:
            raise PassingError(f"cannot reach {self._name} at {self.url}: {type(error).__name__}") from None
        finally:
            self._idle.append(client)

    async def aclose(self) -> None:
        for client in self._idle:
            await client.aclose()


def raise_if_passing(response: httpx.Response, message: str) -> None:
    status = response.status_code
    if status in (408, 429) or (status >= 500 and status != 501):
        raise PassingError(message, retry_after(response.headers))
