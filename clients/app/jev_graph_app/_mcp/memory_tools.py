"""The tools for one owner's memories. An agent reads their docstrings."""

from typing import Annotated, Any

from pydantic import Field

from jev_graph import PermissionDeniedError
from jev_graph._shared.client import fitted
from jev_graph.memory import Memory
from service_runtime.callers.auth import current_caller
from service_runtime.settings import Access

_SCENE = "mcp"
_REPLY_BYTES, _TEXT_CHARACTERS = 8_000, 2_000


def _require(access: Access) -> None:
    (caller := current_caller.get()).require(access)
    if caller.tenant is not None:
        raise PermissionDeniedError("PERMISSION_DENIED", "the token is for one tenant, and memories belong to none")


class MemoryTools:
    """No tool takes an owner, so an agent cannot reach another's memories."""

    def __init__(self, memory: Memory, owner: str) -> None:
        self._memory, self._owner = memory, owner

    def remember(self, text: Annotated[str, Field(description="One fact, complete by itself.")]) -> dict[str, Any]:
        """Stores a memory for later conversations."""
        _require("write")
        return {"outcome": "stored", "id": self._memory.add(text, user=self._owner, agent=self._owner, scene=_SCENE)}

    def recall(self, question: str, limit: Annotated[int, Field(ge=1, le=50)] = 10) -> dict[str, Any]:
        """The stored memories that bear on a question, best first."""
        _require("read")
        result = self._memory.recall(question, owner=self._owner, limit=limit)
        found = []
        for answer, node in zip(result.answers, result.nodes, strict=True):
            marks: dict[str, Any] = {"at": node.properties.get("at"), "replaced": "replaced_by" in node.properties}
            marks["cut"] = len(answer.text) > _TEXT_CHARACTERS
            found.append(
                {"id": node.id, "text": answer.text[:_TEXT_CHARACTERS]} | {k: v for k, v in marks.items() if v}
            )
        reply: dict[str, Any] = {"outcome": "answered" if found else "none", "memories": fitted(found, _REPLY_BYTES)}
        if result.truncated or len(reply["memories"]) < len(found):
            reply["cut"] = f"These are the best {len(reply['memories'])}, and more memories match."
        return reply

    def forget(
        self, memory: Annotated[str, Field(description="Its `id` from `recall`, or its exact text.")]
    ) -> dict[str, Any]:
        """Removes a memory for good."""
        _require("write")
        return {"outcome": "forgotten" if self._memory.forget(memory, owner=self._owner) else "none"}
