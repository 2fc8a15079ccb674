"""An OpenAI-compatible chat server on loopback, which checks each request and gives scripted replies."""

import json
from collections import deque
from functools import cache

from pydantic import TypeAdapter

from tests.support.system_one import SystemOne

KEY = "sk-chat-91b7d2c4"


@cache
def _request_type():
    from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming

    return TypeAdapter(CompletionCreateParamsNonStreaming)


def check_schema(request):
    """Against the types that OpenAI generates from its API's specification. They check lists only when read."""
    checked = _request_type().validate_python(request)
    for message in checked["messages"]:
        list(message.get("tool_calls", ()))
    list(checked.get("tools", ()))


def calls(*named, text=None):
    """A reply that calls functions, each given as (name, arguments)."""
    listed = [
        {
            "id": f"c{number}",
            "type": "function",
            "function": {"name": name, "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments)},
        }
        for number, (name, arguments) in enumerate(named)
    ]
    return {"message": {"role": "assistant", "content": text, "tool_calls": listed}, "finish_reason": "tool_calls"}


def says(text, finish_reason="stop"):
    return {"message": {"role": "assistant", "content": text}, "finish_reason": finish_reason}


def _misorder(messages):
    """Every call needs its result at once, and strict servers want the turns to alternate."""
    waiting, last = [], "system"
    for message in messages:
        role = message["role"]
        if bool(waiting) != (role == "tool") or (waiting and waiting.pop(0) != message["tool_call_id"]):
            return "tool messages must answer the calls before them"
        if role == "assistant" and last in ("assistant", "system"):
            return "roles must alternate"
        waiting += [call["id"] for call in message.get("tool_calls", ())]
        last = role
    return "the last message must be the user's or a tool's" if waiting or last in ("assistant", "system") else None


class ChatServer(SystemOne):
    """Gives `replies` in turn, and then what `judge(request)` returns. A reply is text, or from `says` or `calls`."""

    def __init__(self, judge=None, latency=0):
        super().__init__(judge, latency=latency)
        self.replies = deque()
        self.refusal = lambda request: None
        self.prompt_tokens = 10

    def settings(self, **more):
        return {"base_url": f"{self.url}/v1", "model": "scripted", "api_key": KEY, "backoff_seconds": 0.001, **more}

    def _answer(self, handler, content, replaced=False):
        if handler.path != "/v1/chat/completions":
            return 404, {"error": {"message": "no such route"}}
        if handler.headers.get("authorization") != f"Bearer {KEY}":
            return 401, {"error": {"message": f"Incorrect API key: {handler.headers.get('authorization')}"}}
        request = json.loads(content)
        if problem := _misorder(request["messages"]) or self.refusal(request):
            return 400, {"error": {"message": problem}}
        if replaced:
            return 200, {}
        if not (self.replies or self.judge):
            return 400, {"error": {"message": "the script has no reply left"}}
        reply = self.replies.popleft() if self.replies else self.judge(request)
        choice = {"index": 0, **(says(reply) if isinstance(reply, str) else reply)}
        usage = {"prompt_tokens": self.prompt_tokens, "completion_tokens": 3, "total_tokens": 13}
        head = {"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": request["model"]}
        return 200, {**head, "choices": [choice], "usage": usage}
