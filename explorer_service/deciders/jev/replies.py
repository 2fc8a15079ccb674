"""Reads what a System One server sends back."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from jev_graph import FailedPreconditionError, UnavailableError

_TOO_MANY_QUESTIONS = re.compile(r"questions must contain \d+\D+(\d+)")
_TOO_MANY_TOKENS = re.compile(r"has (\d+) tokens; expected \d+\D+(\d+)")
_REASONS = {401: "JEV_UNAUTHENTICATED", 403: "JEV_UNAUTHENTICATED", 402: "JEV_NO_CREDIT"}
_MOST_DETAIL = 300


class PassingError(UnavailableError):
    """A fault that another attempt may not meet."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__("JEV_UNAVAILABLE", message)
        self.retry_after = retry_after


@dataclass
class TooLargeError(Exception):
    """A request was refused for its size. The server may have said how many questions, or what share, would fit."""

    most_questions: int | None = None
    share: float = 0.5


@dataclass(frozen=True)
class Reply:
    """`answers` holds each question's checked answer, as the API gives it."""

    model: str
    answers: Mapping[str, Mapping[str, Any]]
    input_tokens: int | None


def read_reply(response: httpx.Response, body: str, questions: Mapping[str, Mapping[str, Any]]) -> Reply:
    """`body` is the response's text with the key masked."""
    status = response.status_code
    if response.is_success:
        return _checked(response, questions)
    detail = _detail(body)
    if status in (400, 413, 422):
        if match := _TOO_MANY_QUESTIONS.search(detail):
            raise TooLargeError(most_questions=max(int(match[1]), 1))
        if match := _TOO_MANY_TOKENS.search(detail):
            raise TooLargeError(share=min(0.9 * int(match[2]) / max(int(match[1]), 1), 0.9))
        if status == 413 or "max_tokens_exceeded" in body:
            raise TooLargeError
    message = f"Jev answered {status}: {detail[:_MOST_DETAIL]}"
    if status in (408, 429) or (status >= 500 and status != 501):
        raise PassingError(message, _retry_after(response.headers))
    raise FailedPreconditionError(_REASONS.get(status, "JEV_REJECTED"), message)


def _detail(body: str) -> str:
    try:
        value = httpx.Response(200, text=body).json()
    except (ValueError, RecursionError):
        value = re.sub(r"<[^<>]*>", " ", body[:4_096])
    for key in ("detail", "error", "message"):
        if isinstance(value, dict):
            value = value.get(key, value)
    return " ".join(str(value).split())


def _retry_after(headers: httpx.Headers) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        try:
            seconds = float(headers.get(name, "")) * unit
        except ValueError:
            continue
        if math.isfinite(seconds) and seconds >= 0:
            return seconds
    try:
        date = parsedate_to_datetime(headers.get("retry-after", ""))
    except ValueError:
        return None
    return max((date.replace(tzinfo=date.tzinfo or UTC) - datetime.now(UTC)).total_seconds(), 0)


def _is_probability(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value <= 1


def _checked(response: httpx.Response, questions: Mapping[str, Mapping[str, Any]]) -> Reply:
    try:
        reply = response.json()
    except (ValueError, RecursionError):
        raise PassingError("Jev's reply is not JSON") from None
    answers = reply.get("answers") if isinstance(reply, dict) else None
    if not isinstance(answers, dict):
        raise PassingError("Jev's reply has no answers")
    for name, question in questions.items():
        answer = answers.get(name)
        if not isinstance(answer, dict):
            raise PassingError(f"Jev's reply has no answer to {name}")
        if answer.get("type") != question["type"] or not _is_probability(answer.get("noul")):
            raise PassingError(f"Jev's answer to {name} is not a noul from 0 to 1")
    usage = reply.get("usage")
    tokens = usage.get("input_tokens") if isinstance(usage, dict) else None
    model = str(reply.get("model") or "")[:200].encode(errors="replace").decode()
    return Reply(model, answers, tokens if type(tokens) is int and tokens >= 0 else None)
