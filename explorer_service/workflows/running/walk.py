"""Run: walks a workflow, asking the caller for tool results and for the user's messages."""

from collections.abc import AsyncIterator

from explorer_service.walk.budget import BudgetExhaustedError
from explorer_service.workflows import metrics
from explorer_service.workflows.running.functions import own_result
from explorer_service.workflows.running.progress import Progress
from explorer_service.workflows.running.speaking import Speaker
from jev_graph import InvalidArgumentError
from jev_graph._shared.wire import enum_word
from jev_graph._shared.workflow import (
    END,
    MESSAGE_BYTES,
    RESUMED_BYTES,
    TRANSCRIPT_BYTES,
    USER,
    check_size,
    opening_entry,
    quoted,
    reply_entry,
    state_messages,
)
from jev_graph.workflow.v1 import service_pb2 as pb
from jev_graph.workflow.v1 import transcript_pb2


class _NoReplyError(Exception):
    pass


class Walk:
    def __init__(self, speaker: Speaker, requests: AsyncIterator[pb.RunRequest], pause_seconds: float) -> None:
        self._speaker, self._requests, self._pause_seconds = speaker, requests, pause_seconds
        self._workflow, self._call = speaker.workflow, speaker.call
        self._nodes = {node.name: node for node in self._workflow.nodes}
        self._progress = Progress(self._workflow)

    async def run(self, start: pb.RunStart) -> pb.RunFinished:
        self._resume(start)
        try:
            reason, detail = await self._walk()
        except (TimeoutError, _NoReplyError) as error:
            if self._call.clock.interrupted:
                reason, detail = pb.STOP_REASON_INTERRUPTED, "the explorer is shutting down"
            elif isinstance(error, _NoReplyError):
                reason, detail = pb.STOP_REASON_WAITING, str(error)
            else:
                reason, detail = pb.STOP_REASON_DEADLINE, "the time for one call ran out"
        except BudgetExhaustedError as error:
            reason, detail = pb.STOP_REASON_BUDGET_EXHAUSTED, f"the use of Jev reached limits.{error}"
        progress = self._progress
        return pb.RunFinished(
            stop_reason=reason,
            detail=detail,
            steps=progress.steps,
            fallbacks=progress.fallbacks,
            state=state_messages(progress.transcript.state),
        )

    def _resume(self, start: pb.RunStart) -> None:
        progress, opening = self._progress, pb.Reply(text=start.message, state=start.state)
        check_size("message_bytes", opening.ByteSize(), MESSAGE_BYTES)
        check_size("transcript_bytes", sum(entry.ByteSize() for entry in start.transcript), RESUMED_BYTES)
        for entry in start.transcript:
            progress.add(entry)
        progress.check_place()
        if not start.transcript:
            self._record(opening_entry(self._workflow.entry_point, opening))
        elif start.message and progress.at == USER and not progress.pending:
            self._record(reply_entry(progress.transcript, opening))
        elif start.message or start.state:
            problem = "a resumed run takes a message, and state with it, only if it is waiting for the user"
            raise InvalidArgumentError("INVALID_REQUEST", problem)

    def _record(self, entry: transcript_pb2.Entry) -> None:
        self._progress.add(entry)
        self._call.emit(entry=entry)
        if entry.HasField("step"):
            metrics.STEPS.labels(enum_word(transcript_pb2.Rule, entry.step.rule)).inc()

    async def _walk(self) -> tuple[pb.StopReason.ValueType, str]:
        progress, transcript = self._progress, self._progress.transcript
        while progress.at != END or progress.pending:
            if progress.size > TRANSCRIPT_BYTES:
                return pb.STOP_REASON_BUDGET_EXHAUSTED, f"the transcript is over {TRANSCRIPT_BYTES:,} bytes"
            if progress.pending:
                call = progress.pending[0]
                reply = own_result(self._workflow, self._nodes[progress.spoken.node], call)
                self._record(reply_entry(transcript, reply or await self._ask(call)))
            elif progress.steps >= self._workflow.max_steps:
                return (
                    pb.STOP_REASON_STEP_LIMIT,
                    f"the limit of steps, {self._workflow.max_steps} (max_steps), is reached",
                )
            elif progress.at == USER:
                self._record(reply_entry(transcript, await self._ask(None)))
            else:
                async with self._call.clock.running():
                    entry = await self._speaker.entry(self._nodes[progress.at], transcript)
                entry.number = len(transcript.entries) + 1
                self._record(entry)
        for step in transcript.steps:
            if step.rule == transcript_pb2.RULE_FALLBACK:
                return pb.STOP_REASON_FALLBACK, f"{quoted(step.node)} took the fallback: {step.detail}"
        exited = progress.spoken.rule == transcript_pb2.RULE_EXIT_FUNCTION
        return pb.STOP_REASON_EXITED if exited else pb.STOP_REASON_COMPLETED, ""

    async def _ask(self, call: transcript_pb2.ToolCall | None) -> pb.Reply:
        """The result of `call`, or without one the user's next message."""
        clock, spoken = self._call.clock, self._progress.spoken
        seconds, state = clock.longest_pause(self._pause_seconds), state_messages(self._progress.transcript.state)
        if call:
            self._call.emit(
                tool_requested=pb.ToolRequested(node=spoken.node, call=call, state=state, timeout_seconds=seconds)
            )
        else:
            asked = pb.InputRequested(node=spoken.node, text=spoken.text, state=state, timeout_seconds=seconds)
            self._call.emit(input_requested=asked)
        wanted = f"the result of {quoted(call.name)}" if call else "the user's message"
        try:
            async with clock.paused(seconds):
                request = await anext(self._requests, None)
        except TimeoutError:
            request = None
        if request is None:
            raise _NoReplyError(f"the run waits for {wanted}")
        if not request.HasField("reply") or request.reply.call_id != (call.id if call else ""):
            raise InvalidArgumentError("UNEXPECTED_REPLY", f"expected a reply with {wanted}, and its call_id if any")
        check_size("message_bytes", request.reply.ByteSize(), MESSAGE_BYTES)
        return request.reply
