"""Reads what a System One server sends back."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import httpx

from explorer_service.endpoint import PassingError, raise_if_passing
from jev_graph import FailedPreconditionError
from service_runtime.replies import MOST_DETAIL, error_detail

_TOO_MANY_QUESTIONS = re.compile(r"questions must contain \d+\D+(\d+)")
_TOO_MANY_TOKENS = re.compile(r"has (\d+) tokens; expected \d+\D+(\d+)")
_OVER_THE_CONTEXT = re.compile(r"exceeds the model context|requires \d+ context tokens")
# TypeSafe's, Ollaya's and llama.cpp's. A gateway may wrap them, so they count anywhere in the body.
_TOO_LONG = ("max_tokens_exceeded", "STATE_TRUNCATED", "exceed_context_size_error")
_REASONS = {401: "JEV_UNAUTHENTICATED", 403: "JEV_UNAUTHENTICATED", 402: "JEV_NO_CREDIT"}


@dataclass
class TooLargeError(Exception):
    """A request was refused or cut for its size. The server may say how many questions, or what share, would fit."""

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
    detail = error_detail(body)
    if status in (400, 413, 422):
        if match := _TOO_MANY_QUESTIONS.search(detail):
            raise TooLargeError(most_questions=max(int(match[1]), 1))
        if match := _TOO_MANY_TOKENS.search(detail):
            raise TooLargeError(share=min(0.9 * int(match[2]) / max(int(match[1]), 1), 0.9))
        if status == 413 or any(code in body for code in _TOO_LONG):
            raise TooLargeError
    if _OVER_THE_CONTEXT.search(detail):
        raise TooLargeError
    message = f"Jev answered {status}: {detail[:MOST_DETAIL]}"
    raise_if_passing(response, message)
    raise FailedPreconditionError(_REASONS.get(status, "JEV_REJECTED"), message)


def _is_probability(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value <= 1


def _is_choice(answer: Mapping[str, Any], options: Mapping[str, str]) -> bool:
    choice, probabilities = answer.get("choice"), answer.get("probabilities")
    return (
        isinstance(choice, str)
        and choice in options
        and isinstance(probabilities, dict)
        and all(option in options and _is_probability(value) for option, value in probabilities.items())
    )


def _checked(response: httpx.Response, questions: Mapping[str, Mapping[str, Any]]) -> Reply:
    try:
        reply = response.json()
    except (ValueError, RecursionError):
        raise PassingError("Jev's reply is not JSON") from None
    answers = reply.get("answers") if isinstance(reply, dict) else None
    if not isinstance(answers, dict):
        raise PassingError("Jev's reply has no answers")
    usage = reply.get("usage") if isinstance(reply.get("usage"), dict) else {}
    if usage.get("truncated"):
        # Laya answers all the same, on text that may lack the candidate or the goal.
        raise TooLargeError
    for name, question in questions.items():
        answer = answers.get(name)
        if not isinstance(answer, dict):
            raise PassingError(f"Jev's reply has no answer to {name}")
        if question["type"] == "choice":
            if not _is_choice(answer, question["criteria"]):
                raise PassingError(f"Jev's answer to {name} is not a choice among the options")
        elif answer.get("type") != "noul" or not _is_probability(answer.get("noul")):
            raise PassingError(f"Jev's answer to {name} is not a noul from 0 to 1")
    tokens = usage.get("input_tokens")
    model = str(reply.get("model") or "")[:200].encode(errors="replace").decode()
    return Reply(model, answers, tokens if type(tokens) is int and tokens >= 0 else None)
