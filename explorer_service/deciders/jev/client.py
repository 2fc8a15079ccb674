"""Sends one request to a System One server, within a run's budget."""

import time
from collections.abc import Mapping
from functools import partial
from typing import Any

from explorer_service.deciders.jev.breaker import Breaker
from explorer_service.deciders.jev.call_log import CallLog
from explorer_service.deciders.jev.replies import Reply, read_reply
from explorer_service.endpoint import MASK, Endpoint, encode
from explorer_service.settings import JevSettings
from explorer_service.walk.budget import Meter

_DEFAULT_BASE_URL = "https://api.typesafe.ai"
# No tokenizer is public, and JSON runs at about this.
_BYTES_PER_TOKEN = 3


def _counts_state_again(reported: int, estimate: int, payload: Mapping[str, Any]) -> bool:
    """Whether the count is nearer to Ollama's, which has the state once for each question, than to TypeSafe's."""
    repeated = estimate + (len(payload["questions"]) - 1) * len(encode(payload["state"])) // _BYTES_PER_TOKEN
    return repeated > estimate and reported**2 > estimate * repeated


class JevClient:
    def __init__(self, settings: JevSettings) -> None:
        self.settings = settings
        self.breaker = Breaker(settings.breaker_failures, settings.breaker_seconds)
        url = (settings.base_url or _DEFAULT_BASE_URL) + "/" + settings.path.lstrip("/")
        self._endpoint = Endpoint("Jev", "JEV_UNAVAILABLE", url, settings)
        self._log = CallLog(settings.log) if settings.log else None

    async def ask(self, state: Mapping[str, Any], questions: Mapping[str, Mapping[str, Any]], meter: Meter) -> Reply:
        """Raises TooLargeError, UnavailableError once retries are spent, or FailedPreconditionError."""
        if self._log:
            self._log.check()
        payload = {"model": self.settings.model, "state": state, "questions": questions}
        return await self._endpoint.call(partial(self._attempt, payload, meter))

    async def _attempt(self, payload: Mapping[str, Any], meter: Meter, seconds: float) -> Reply:
        endpoint, content = self._endpoint, encode(payload)
        estimate, billed = len(content) // _BYTES_PER_TOKEN, 0
        outcome: dict[str, Any] = {}
        meter.reserve(estimate)
        began = time.monotonic()
        try:
            response = await endpoint.post(content, seconds)
            body = endpoint.masked(response.text)
            request_id = response.headers.get("x-typesafe-request-id")
            outcome["response"] = {"status": response.status_code, "request_id": request_id, "body": body}
            reply = read_reply(response, body, payload["questions"])
            billed = estimate if reply.input_tokens is None else reply.input_tokens
            if not request_id and _counts_state_again(billed, estimate, payload):
                billed = estimate
            return reply
        except BaseException as error:
            outcome["error"] = str(error) or type(error).__name__
            raise
        finally:
            meter.settle(estimate, billed)
            if self._log:
                request = {"method": "POST", "url": endpoint.url, "headers": endpoint.headers(MASK), "body": payload}
                self._log.write(request=request, **outcome, latency_ms=round((time.monotonic() - began) * 1000, 1))

    async def aclose(self) -> None:
        await self._endpoint.aclose()
