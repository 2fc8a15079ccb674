"""Sends one request to a System One server, with time-outs and retries."""

import asyncio
import json
import time
from collections.abc import Mapping
from typing import Any

import httpx
import tenacity

from explorer_service.deciders.jev.breaker import Breaker
from explorer_service.deciders.jev.call_log import CallLog
from explorer_service.deciders.jev.replies import PassingError, Reply, read_reply
from explorer_service.exploration.budget import Meter
from explorer_service.settings import JevSettings
from service_runtime.tracing import exported_headers, span

_DEFAULT_BASE_URL = "https://api.typesafe.ai"
# No tokenizer is public, and JSON runs at about this.
_BYTES_PER_TOKEN = 3
_MASK = "***"


def encode(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()


class JevClient:
    """Shared by all runs, and with it the limit on concurrent calls and any pause that the server asks for."""

    def __init__(self, settings: JevSettings) -> None:
        self.settings = settings
        self.breaker = Breaker(settings.breaker_failures, settings.breaker_seconds)
        self._url = (settings.base_url or _DEFAULT_BASE_URL) + "/" + settings.path.lstrip("/")
        self._key = settings.api_key.get_secret_value() if settings.api_key else ""
        self._log = CallLog(settings.log) if settings.log else None
        self._tls = httpx.create_ssl_context()
        # One httpx client slows down as its pool grows, so each concurrent call has a client of its own.
        self._slots = asyncio.Semaphore(settings.max_concurrency)
        self._idle: list[httpx.AsyncClient] = []
        self._paused_until = 0.0

    async def ask(self, state: Mapping[str, Any], questions: Mapping[str, Mapping[str, Any]], meter: Meter) -> Reply:
        """Raises TooLargeError, UnavailableError once retries are spent, or FailedPreconditionError."""
        settings = self.settings
        payload = {"model": settings.model, "state": state, "questions": questions}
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
        if self._log:
            self._log.check()
        async for attempt in retrying:
            await self._wait_out_pause(give_up)
            with attempt:
                return await self._attempt(payload, meter, give_up)
        raise AssertionError("tenacity either returns or raises")

    async def _wait_out_pause(self, give_up: float) -> None:
        while (pause := self._paused_until - time.monotonic()) > 0:
            if self._paused_until >= give_up:
                raise PassingError(f"Jev asked for a pause of {pause:.0f} s, which is longer than a call may take")
            await asyncio.sleep(pause)

    async def _attempt(self, payload: Mapping[str, Any], meter: Meter, give_up: float) -> Reply:
        content = encode(payload)
        estimate, billed = len(content) // _BYTES_PER_TOKEN, 0
        outcome: dict[str, Any] = {}
        async with self._slots:
            # A pause may have been asked for while this call waited its turn.
            await self._wait_out_pause(give_up)
            meter.reserve(estimate)
            began = time.monotonic()
            try:
                response = await self._post(content, min(self.settings.timeout_seconds, max(give_up - began, 0.001)))
                body = self._masked(response.text)
                request_id = response.headers.get("x-typesafe-request-id")
                outcome["response"] = {"status": response.status_code, "request_id": request_id, "body": body}
                reply = read_reply(response, body, payload["questions"])
                billed = estimate if reply.input_tokens is None else reply.input_tokens
                return reply
            except BaseException as error:
                outcome["error"] = str(error) or type(error).__name__
                if isinstance(error, PassingError) and error.retry_after:
                    # One absurd header must not silence the client for good.
                    self._paused_until = max(self._paused_until, time.monotonic() + min(error.retry_after, 600))
                raise
            finally:
                meter.settle(estimate, billed)
                if self._log:
                    request = {"method": "POST", "url": self._url, "headers": self._headers(_MASK), "body": payload}
                    self._log.write(request=request, **outcome, latency_ms=round((time.monotonic() - began) * 1000, 1))

    def _headers(self, key: str) -> dict[str, str]:
        return {"Content-Type": "application/json", **({"Authorization": f"Bearer {key}"} if self._key else {})}

    def _masked(self, text: str) -> str:
        for spelling in {self._key, json.dumps(self._key)[1:-1]} - {""}:
            text = text.replace(spelling, _MASK)
        return text

    async def _post(self, content: bytes, seconds: float) -> httpx.Response:
        client = self._idle.pop() if self._idle else httpx.AsyncClient(verify=self._tls, timeout=None)
        try:
            # httpx's own time-outs are for each read, so a reply that trickles would never end.
            async with asyncio.timeout(seconds):
                with span("POST systemone"):
                    headers = self._headers(self._key) | exported_headers()
                    return await client.post(self._url, content=content, headers=headers)
        except TimeoutError:
            raise PassingError(f"Jev did not answer within {seconds:.3g} s") from None
        except httpx.RequestError as error:
            raise PassingError(f"cannot reach Jev at {self._url}: {type(error).__name__}") from None
        finally:
            self._idle.append(client)

    async def aclose(self) -> None:
        for client in self._idle:
            await client.aclose()
