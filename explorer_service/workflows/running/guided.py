"""A node's turn as one JSON object under a schema, for a model too small to keep to markers and tool calls."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from explorer_service.workflows.call import Call
from explorer_service.workflows.chat import BadReplyError, Chat, FunctionCall, Message, Said, object_schema
from explorer_service.workflows.routers.listening import since_last_message
from explorer_service.workflows.routers.markers import marker, take_markers
from jev_graph._shared.workflow import USER, json_object, unknown
from jev_graph.workflow import Tool, Transcript
from service_runtime.language.text import identifier_words

_MOST_SAID = 600
# Speaking is offered as one more function, or the model would always prefer it. No tool can have this name.
_SPEAK = "user.tell"


def _turn_schema(tools: Mapping[str, Tool], targets: Sequence[str]) -> dict[str, Any]:
    calls = [
        object_schema(name={"const": name}, arguments=tool.parameters or object_schema())
        for name, tool in tools.items()
    ]
    speech = {
        "say": {"type": "string", "maxLength": _MOST_SAID},
        **({"next": {"enum": list(targets)}} if targets else {}),
    }
    return {"anyOf": [*calls, object_schema(name={"const": _SPEAK}, arguments=object_schema(**speech))]}


def _briefing(tools: Mapping[str, Tool], routes: Mapping[str, str]) -> Iterator[str]:
    yield "# Functions"
    yield 'Reply with one call: {"name": "FUNCTION", "arguments": {...}}. Use only values that you were given.'
    for tool in tools.values():
        yield f"- {tool.name}({', '.join((tool.parameters or {}).get('properties', ()))}): {tool.description}"
    yield f"- {_SPEAK}(say{', next' * bool(routes)}): Says something to the user.{' `next` is:' * bool(routes)}"
    yield from (f"  - {target}: {condition}" for target, condition in routes.items())


def _as_turns(messages: Sequence[Message], tools: Mapping[str, Tool], routes: Mapping[str, str]) -> list[Message]:
    """The conversation as the model should have written it, with no role that needs a template for tools."""
    system, *rest = messages
    turns = [{"role": "system", "content": "\n".join([system["content"], "", *_briefing(tools, routes)])}]
    for message in rest:
        role, content = message["role"], message["content"]
        if calls := [call["function"] for call in message.get("tool_calls", ())]:
            written = ({"name": call["name"], "arguments": json_object(call["arguments"])} for call in calls)
            content = "\n".join(json.dumps(call, ensure_ascii=False) for call in written)
        elif role == "assistant":
            text, targets = take_markers(content)
            speech = {"say": text, **({"next": targets[-1]} if targets else {})}
            content = json.dumps({"name": _SPEAK, "arguments": speech}, ensure_ascii=False)
        elif role == "tool":
            role, content = "user", f"(The function returned: {content})"
        if role == turns[-1]["role"]:
            content = f"{turns.pop()['content']}\n{content}"
        turns.append({"role": role, "content": content})
    return list(turns)


def _read_turn(said: Said) -> Said:
    turn = json_object(said.text) or {}
    name, arguments = turn.get("name"), turn.get("arguments")
    if not (isinstance(name, str) and isinstance(arguments, dict)):
        raise BadReplyError('it is not a JSON object with "name" and "arguments"')
    if name != _SPEAK:
        return replace(said, text="", calls=[FunctionCall.model_validate({"function": turn})])
    routed = marker(str(arguments["next"])) if "next" in arguments else ""
    return replace(said, text=take_markers(str(arguments.get("say", "")))[0] + routed)


def _invented(said: Said, messages: Sequence[Message]) -> list[str]:
    """The arguments that are one word, as a code is, which the model was never given."""
    given = " ".join(message["content"] for message in messages if message["role"] != "assistant").casefold()
    arguments = said.calls[0].function.arguments if said.calls else None
    words = {name: v for name, v in arguments.items() if isinstance(v, str)} if isinstance(arguments, dict) else {}
    return [name for name, value in words.items() if " " not in value and not (value and value.casefold() in given)]


@dataclass(frozen=True)
class Guide:
    chat: Chat
    call: Call
    node: str
    retries: int

    async def turn(
        self, messages: Sequence[Message], tools: Mapping[str, Tool], routes: Mapping[str, str], transcript: Transcript
    ) -> Said:
        """A small model repeats its calls and makes up their values, so it is left no way to do either."""
        used = {call.name for step in since_last_message(transcript) for call in step.tool_calls}
        fresh = {name: tool for name, tool in tools.items() if name not in used}
        said = await self._ask(messages, fresh, routes)
        listed = json.dumps([tool.parameters for tool in fresh.values()])
        if missing := _invented(said, [*messages, {"role": "system", "content": listed}]):
            question = f"What is the {' '.join(identifier_words(missing[0]))}?"
            if USER in routes or not routes:
                return replace(said, text=question + marker(USER) * bool(routes), calls=())
            return await self._ask(messages, {}, routes)
        return said

    async def _ask(self, messages: Sequence[Message], tools: Mapping[str, Tool], routes: Mapping[str, str]) -> Said:
        def read(reply: Said) -> Said:
            said = _read_turn(reply)
            if said.calls and (name := said.calls[0].function.name) not in tools:
                raise BadReplyError(unknown("function", name, tools))
            return said

        turns, schema = _as_turns(messages, tools, routes), _turn_schema(tools, list(routes))
        return await self.chat.ask(self.call, self.node, turns, read, self.retries, schema=schema)
