"""Asks an OpenAI-compatible chat endpoint, until its reply is valid."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from explorer_service.endpoint import Endpoint, PassingError, encode, raise_if_passing
from explorer_service.settings import ChatSettings, WorkflowSettings
from explorer_service.workflows import metrics
from explorer_service.workflows.call import Call
from jev_graph import FailedPreconditionError, UnavailableError
from jev_graph._shared.workflow import MESSAGE_BYTES, described, quoted
from jev_graph.workflow.v1.service_pb2 import ReplyRefused, Usage
from service_runtime.logs import log
from service_runtime.replies import MOST_DETAIL, error_detail

T = TypeVar("T")
Use = Literal["generate", "complete", "run"]
Message = Mapping[str, Any]

# Some local servers leave a reasoning model's thoughts in the text, and some templates write the opening tag.
_THOUGHTS = re.compile(r"\A.*?</think>|\A\s*<think>.*", re.DOTALL)
_NO_SCHEMA = re.compile(r"response.format|json.schema|grammar|structured output", re.IGNORECASE)
# Ollama cuts a prompt to fit a context of 2,048 tokens or more, or to half of that, and tells only by its count.
_SHORTEST_CUT = 1_000
# Each of these takes at least one token.
_WORD = re.compile(r"[A-Za-z0-9]+|[\u3400-\u9fff]{2}")
_REASONS = {401: "CHAT_UNAUTHENTICATED", 403: "CHAT_UNAUTHENTICATED"}
_MOST_PROBLEM = 1_000
_Tokens = Annotated[int | None, Field(ge=0, le=2**32)]


class BadReplyError(Exception):
    """The message is worded for the chat model, which is shown it."""


class _Part(BaseModel):
    model_config = ConfigDict(defer_build=True, coerce_numbers_to_str=True)


class _Function(_Part):
    name: str
    arguments: str | dict[str, Any] | None = None


class FunctionCall(_Part):
    id: str | None = None
    function: _Function
    extra_content: dict[str, Any] | None = None


class _Message(_Part):
    content: str | None = None
    refusal: str | None = None
    reasoning_content: str | None = None
    tool_calls: list[FunctionCall] | None = None


class _Choice(_Part):
    message: _Message
    finish_reason: str | None = None


class _Usage(_Part):
    prompt_tokens: _Tokens = None
    completion_tokens: _Tokens = None


class _Completion(_Part):
    choices: list[_Choice] = Field(min_length=1)
    model: str | None = None
    usage: _Usage | None = None


@dataclass(frozen=True)
class Said:
    text: str
    calls: Sequence[FunctionCall]
    model: str
    reasoning: str | None = None


def object_schema(**fields: Any) -> dict[str, Any]:
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


class Chat:
    def __init__(self, use: Use, settings: ChatSettings) -> None:
        self._use = use
        self._fields = {**settings.parameters, "model": settings.model, "stream": False}
        # What the server's refusals have shown.
        self._takes_schema = True
        self._efforts_with_tools: list[Message] = [{}, {"reasoning_effort": "none"}, {"reasoning_effort": None}]
        url = f"{settings.base_url}".removesuffix("/chat/completions") + "/chat/completions"
        self.endpoint = Endpoint("the chat model", "CHAT_UNAVAILABLE", url, settings)

    def key(self, prompt: str) -> str:
        """A digest of everything that decides the reply."""
        return sha256(encode([self.endpoint.url, sorted(self._fields.items()), prompt])).hexdigest()

    async def ask(
        self,
        call: Call,
        node: str,
        messages: Sequence[Message],
        read: Callable[[Said], T],
        retries: int,
        tools: Sequence[Message] = (),
        schema: Message | None = None,
    ) -> T:
        """What `read` makes of the first reply that it does not refuse with BadReplyError."""
        correction: list[Message] = []
        for attempt in range(1, retries + 2):
            completion = await self._complete([*messages, *correction], tools, schema, call.usage)
            shown = ""
            try:
                said = _whole(completion)
                shown = said.text
                return read(said)
            except BadReplyError as error:
                problem = str(error)[:_MOST_PROBLEM]
            call.emit(reply_refused=ReplyRefused(node=node, attempt=attempt, problem=problem))
            correction = [
                {"role": "assistant", "content": shown or "…"},
                {
                    "role": "user",
                    "content": f"That reply was refused: {problem}. Give the whole reply again, corrected.",
                },
            ]
        subject = f"for the node {quoted(node)}" if node else "that splits the SOP"
        message = f"the chat model gave no valid reply {subject} (attempts: {retries + 1}); the last: {problem}"
        advice = "" if node else ". A small model does better with the method stepwise (--stepwise)"
        raise UnavailableError("CHAT_BAD_REPLY", message + advice)

    async def _complete(
        self, messages: Sequence[Message], tools: Sequence[Message], schema: Message | None, usage: Usage
    ) -> _Completion:
        """A server that refuses a schema, or reasoning beside tools, is asked without, from then on."""
        while True:
            body: dict[str, Any] = {**self._fields, "messages": messages}
            efforts = self._efforts_with_tools
            if tools:
                body = {key: value for key, value in {**body, **efforts[0]}.items() if key not in efforts[0] or value}
                body["tools"] = tools
            if shaped := schema and self._takes_schema and "response_format" not in body:
                body["response_format"] = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
            try:
                completion = await self.endpoint.call(partial(self._attempt, encode(body), usage))
            except FailedPreconditionError as error:
                if shaped and _NO_SCHEMA.search(error.message):
                    self._takes_schema = False
                elif tools and "reasoning_effort" in error.message and len(efforts) > 1:
                    log.warning(
                        "the chat model refused its reasoning_effort beside tools, so it reasons less or not at all"
                    )
                    self._efforts_with_tools = efforts[1:]
                else:
                    raise
            else:
                _check_context(messages, completion)
                return completion

    async def _attempt(self, content: bytes, usage: Usage, seconds: float) -> _Completion:
        usage.chat_requests += 1
        metrics.CHAT_REQUESTS.labels(self._use).inc()
        response = await self.endpoint.post(content, seconds)
        if not response.is_success:
            detail = error_detail(self.endpoint.masked(response.text))[:MOST_DETAIL]
            message = f"the chat model answered {response.status_code}: {detail}"
            raise_if_passing(response, message)
            raise FailedPreconditionError(_REASONS.get(response.status_code, "CHAT_REJECTED"), message)
        try:
            completion = _Completion.model_validate_json(response.content)
        except ValidationError as error:
            raise PassingError(f"{self.endpoint.url} gave no chat completion: {described(error)}") from None
        spent = completion.usage or _Usage()
        usage.chat_input_tokens += spent.prompt_tokens or 0
        usage.chat_output_tokens += spent.completion_tokens or 0
        metrics.CHAT_TOKENS.labels(self._use, "input").inc(spent.prompt_tokens or 0)
        metrics.CHAT_TOKENS.labels(self._use, "output").inc(spent.completion_tokens or 0)
        return completion


def _check_context(messages: Sequence[Message], completion: _Completion) -> None:
    counted = (completion.usage and completion.usage.prompt_tokens) or 0
    sent = sum(len(_WORD.findall(message["content"])) for message in messages)
    if _SHORTEST_CUT <= counted < sent:
        message = (
            f"the chat server read only {counted:,} tokens of a prompt with {sent:,} words, so it cut the rest: "
            "raise its context length, which for Ollama is OLLAMA_CONTEXT_LENGTH"
        )
        raise FailedPreconditionError("CHAT_CONTEXT_CUT", message)


def _whole(completion: _Completion) -> Said:
    choice = completion.choices[0]
    message = choice.message
    if choice.finish_reason == "length":
        raise BadReplyError("it was cut off at the limit of tokens")
    if choice.finish_reason == "content_filter" or message.refusal:
        raise BadReplyError(f"it was declined: {message.refusal or 'a content filter stopped it'}")
    if len(message.model_dump_json().encode()) > MESSAGE_BYTES:
        raise BadReplyError(f"it is over {MESSAGE_BYTES:,} bytes")
    text = _THOUGHTS.sub("", message.content or "").strip()
    if not (text or message.tool_calls):
        raise BadReplyError("it was empty")
    return Said(text, message.tool_calls or (), (completion.model or "")[:200], message.reasoning_content)


class Chats:
    """The chat model for each use."""

    def __init__(self, settings: WorkflowSettings) -> None:
        self._settings = settings
        self._open: dict[Use, Chat] = {}

    def has(self, use: Use) -> bool:
        settings = self._settings.chat_for(use)
        return bool(settings.base_url and settings.model)

    def get(self, use: Use) -> Chat:
        if use not in self._open:
            if not self.has(use):
                message = (
                    f"no chat model is configured to {use} with: set workflows.chat.base_url and workflows.chat.model, "
                    "or JEV_GRAPH_CHAT_URL and JEV_GRAPH_CHAT_MODEL, where the explorer runs"
                    + (". Without one, --outline makes a draft" if use == "generate" else "")
                )
                raise FailedPreconditionError("CHAT_NOT_CONFIGURED", message)
            self._open[use] = Chat(use, self._settings.chat_for(use))
        return self._open[use]

    async def aclose(self) -> None:
        for chat in self._open.values():
            await chat.endpoint.aclose()
