"""Asks a round's questions in as few requests as the server accepts."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from explorer_service.deciders.jev.client import JevClient
from explorer_service.deciders.jev.replies import Reply, TooLargeError
from explorer_service.endpoint import encode
from explorer_service.walk.budget import Meter
from jev_graph import UnavailableError

Question = Mapping[str, Any]
# The state, in about that many bytes.
StateWithin = Callable[[int], Mapping[str, Any]]

_ENVELOPE_BYTES = 48
_NAME_BYTES = 10


class Splitter:
    """Remembers the size that worked, for all later runs."""

    def __init__(self, client: JevClient) -> None:
        self.client = client
        self._most_bytes = client.settings.max_request_bytes
        self.most_questions = 1 << 30

    async def ask(self, state_within: StateWithin, questions: Sequence[Question], meter: Meter) -> Reply:
        """The answers are named "q0", "q1" and so on, in the order of `questions`."""
        waiting = {f"q{number}": question for number, question in enumerate(questions)}
        sizes = {name: len(encode(question)) + _NAME_BYTES for name, question in waiting.items()}
        answers: dict[str, Mapping[str, Any]] = {}
        model, most_bytes, first = "", self._most_bytes, True
        while waiting:
            # The state takes what the questions leave, but at least half of a request if it needs that.
            room = max(most_bytes - sum(sizes[name] for name in waiting), most_bytes // 2)
            state = state_within(min(room, most_bytes - max(sizes[name] for name in waiting)) - _ENVELOPE_BYTES * 2)
            fixed = len(encode(state)) + len(self.client.settings.model) + _ENVELOPE_BYTES
            if fixed + max(sizes[name] for name in waiting) > self.client.settings.max_request_bytes:
                raise UnavailableError("JEV_TOO_LARGE", "the question alone is over jev.max_request_bytes")
            batches = self._pack([(name, sizes[name]) for name in waiting], most_bytes - fixed)
            # Until one request has passed, send one at a time: the rest would only be refused with it.
            batches = batches[:1] if first else batches
            outcomes = await self._send(state, [{name: waiting[name] for name in batch} for batch in batches], meter)
            for batch, outcome in zip(batches, outcomes, strict=True):
                size = fixed + sum(sizes[name] for name in batch)
                if isinstance(outcome, Reply):
                    model, first = outcome.model, False
                    answers.update({name: outcome.answers[name] for name in batch})
                    waiting = {name: question for name, question in waiting.items() if name not in answers}
                    self._most_bytes = min(self._most_bytes, max(most_bytes, size))
                elif outcome.most_questions and outcome.most_questions < len(batch):
                    self.most_questions = outcome.most_questions
                elif len(batch) == 1 and state == state_within(0):
                    raise UnavailableError(
                        "JEV_TOO_LARGE", "Jev refused even one question with the least state, for its size"
                    )
                else:
                    most_bytes = min(most_bytes, int(size * outcome.share))
        return Reply(model, answers, None)

    def _pack(self, sized: Sequence[tuple[str, int]], room: int) -> list[list[str]]:
        batches: list[list[str]] = []
        left = 0
        for name, size in sized:
            if not batches or size > left or len(batches[-1]) >= self.most_questions:
                batches.append([])
                left = room
            batches[-1].append(name)
            left -= size
        return batches

    async def _send(
        self, state: Mapping[str, Any], batches: Sequence[Mapping[str, Question]], meter: Meter
    ) -> list[Reply | TooLargeError]:
        async def send(batch: Mapping[str, Question]) -> Reply | TooLargeError:
            try:
                return await self.client.ask(state, batch, meter)
            except TooLargeError as refusal:
                return refusal

        try:
            async with asyncio.TaskGroup() as group:
                tasks = [group.create_task(send(batch)) for batch in batches]
        except ExceptionGroup as failures:
            # A wrong key must not hide behind an outage that a sibling met.
            raise min(failures.exceptions, key=lambda error: isinstance(error, UnavailableError)) from None
        return [task.result() for task in tasks]
