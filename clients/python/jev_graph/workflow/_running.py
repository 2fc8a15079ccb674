"""The caller's side of Run, for both clients."""

from collections.abc import Awaitable, Callable, Generator, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeAlias, TypedDict

from pydantic import ValidationError
from pydantic_core import to_json

from jev_graph._errors import InvalidArgumentError, JevGraphError
from jev_graph._model import Value
from jev_graph._shared.wire import enum_word
from jev_graph.workflow._check import require_valid
from jev_graph.workflow._limits import MESSAGE_BYTES, RESUMED_BYTES, check_size
from jev_graph.workflow._model import Tool, Workflow, tools_of
from jev_graph.workflow._state import State, check_state, read_state, state_messages
from jev_graph.workflow._tools import Function, Functions, by_name, failure_text
from jev_graph.workflow._transcript import Transcript, last_said, reply_entry
from jev_graph.workflow._wire import workflow_message
from jev_graph.workflow._wording import described
from jev_graph.workflow.v1 import service_pb2 as pb

# Yields the caller's functions for a client to call in its own way. It is sent each value, or thrown each error.
Calls: TypeAlias = Generator[Callable[[], Any], Any, None]

_CUT = "\n[The result was cut here, to fit.]"


class RunOptions(TypedDict, total=False):
    """`user` is given what the last node said, and returns the user's reply. Without one, the run stops as `waiting`.

    With an AsyncWorkflowClient, tools, `user` and `on_event` may be coroutine functions.
    """

    tools: Functions
    user: Callable[[str], str | Awaitable[str | None] | None]
    state: Mapping[str, Value]
    transcript: Transcript
    pause_seconds: float
    on_event: Callable[[pb.Event], object]


@dataclass(frozen=True)
class Outcome:
    """How a run stopped. `text` is the last thing that a node said, and `detail` why it was no success."""

    stop_reason: str
    detail: str
    text: str
    state: State
    steps: int
    fallbacks: int
    transcript: Transcript
    usage: pb.Usage

    @property
    def succeeded(self) -> bool:
        return self.stop_reason in ("completed", "exited")


class Conversation:
    """One run, over as many calls as it takes. `send` passes a request to the open call, and None closes its side."""

    def __init__(self, workflow: Workflow, message: str, options: RunOptions) -> None:
        if strays := sorted(set(options) - set(RunOptions.__annotations__)):
            raise TypeError(f"unknown option {strays[0]!r}")
        self._options = options
        self._functions = by_name(options.get("tools", ()))
        self._workflow = with_declarations(workflow, self._functions)
        require_valid(self._workflow, self._functions)
        self._transcript = options.get("transcript") or Transcript()
        self._opening: pb.Reply | None = self._reply(message, options.get("state", {}))
        self._finished: pb.RunFinished | None = None
        self._usage = pb.Usage()
        self._unconfirmed = False

    def start(self) -> pb.RunRequest | None:
        """The first message of the next call, if there is one. A reply that came too late for a call opens another."""
        late = self._unconfirmed and self._finished is not None and self._finished.stop_reason == pb.STOP_REASON_WAITING
        if self._opening is None and not late:
            return None
        opening, self._opening, self._finished, self._unconfirmed = self._opening or pb.Reply(), None, None, False
        check_size("transcript_bytes", sum(entry.ByteSize() for entry in self._transcript.entries), RESUMED_BYTES)
        start = pb.RunStart(
            workflow=workflow_message(self._workflow),
            message=opening.text,
            state=opening.state,
            transcript=self._transcript.entries,
            pause_seconds=self._options.get("pause_seconds"),
        )
        return pb.RunRequest(start=start)

    def receive(self, event: pb.Event, send: Callable[[pb.RunRequest | None], object]) -> Calls:
        if event.HasField("entry"):
            self._transcript.entries[event.entry.number - 1 :] = [event.entry]
            self._unconfirmed = False
        elif event.HasField("run_finished"):
            self._finished = event.run_finished
            for field, value in event.run_finished.usage.ListFields():
                setattr(self._usage, field.name, getattr(self._usage, field.name) + value)
        if on_event := self._options.get("on_event"):
            yield lambda: on_event(event)
        if event.HasField("tool_requested"):
            reply = yield from self._call_tool(event.tool_requested)
        elif event.HasField("input_requested"):
            user = self._options.get("user")
            text = (yield lambda: user(event.input_requested.text)) if user else None
            if text is None:
                send(None)
                return
            reply = self._reply(text, {})
        else:
            return
        # Kept before it is sent, so that a lost connection never makes a tool run twice.
        self._transcript.entries.append(reply_entry(self._transcript, reply))
        self._unconfirmed = True
        send(pb.RunRequest(reply=reply))

    def _reply(self, text: str, state: Mapping[str, Value], call_id: str = "") -> pb.Reply:
        if not isinstance(text, str):
            raise InvalidArgumentError("INVALID_REQUEST", f"the user's message is text, not {type(text).__name__}")
        check_state(self._workflow, state)
        reply = pb.Reply(call_id=call_id, text=text.encode(errors="replace").decode(), state=state_messages(state))
        check_size("message_bytes", reply.ByteSize(), MESSAGE_BYTES)
        return reply

    def _call_tool(self, request: pb.ToolRequested) -> Generator[Callable[[], Any], Any, pb.Reply]:
        call, before, state = request.call, read_state(request.state), read_state(request.state)
        try:
            bound = self._functions[call.name].bound(call.arguments_json, state)
        except ValidationError as error:
            return pb.Reply(call_id=call.id, text=f"Wrong arguments: {described(error)}", failed=True)
        try:
            value, failed = (yield bound), False
        except Exception as error:
            value, failed, state = failure_text(call.name, error), True, before
        changes = {name: state.get(name) for name in before | state if repr(state.get(name)) != repr(before.get(name))}
        reply = self._reply("", changes, call.id)
        content = value.encode(errors="replace") if isinstance(value, str) else _as_json(value)
        # The slack is for the fields' own tags and lengths.
        room = max(MESSAGE_BYTES - reply.ByteSize() - len(_CUT) - 16, 0)
        reply.text = content[:room].decode(errors="ignore") + (_CUT if len(content) > room else "")
        reply.failed = failed
        return reply

    def result(self) -> Outcome:
        if (finished := self._finished) is None:
            raise JevGraphError("INTERNAL", "the stream ended with no stop reason")
        return Outcome(
            enum_word(pb.StopReason, finished.stop_reason),
            finished.detail,
            last_said(self._transcript),
            self._transcript.state,
            finished.steps,
            finished.fallbacks,
            self._transcript,
            self._usage,
        )


def _as_json(value: object) -> bytes:
    try:
        return to_json(value, fallback=str)
    except ValueError:
        # The tool has run, so its result must reach the transcript in some form.
        return repr(value).encode(errors="replace")


def with_declarations(workflow: Workflow, functions: Mapping[str, Function]) -> Workflow:
    """What the workflow says of a tool stands. What it leaves unsaid comes from the function."""
    tools = []
    for tool in workflow.tools:
        own = functions[tool.name].tool if tool.name in functions else tool
        parameters = own.parameters if tool.parameters is None else tool.parameters
        tools.append(Tool(tool.name, tool.description or own.description, parameters))
    wanted = {workflow.exit_function, *(name for node in workflow.nodes for name in tools_of(node))}
    wanted -= {tool.name for tool in tools}
    return replace(workflow, tools=[*tools, *(each.tool for name, each in functions.items() if name in wanted)])
