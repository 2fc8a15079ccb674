"""One memory, and the nodes and edges that store it."""

import re
import uuid
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Self

from jev_graph._errors import InvalidArgumentError
from jev_graph._model import Edge, Node, Value
from jev_graph.memory import _schema as schema
from jev_graph.v1.memory_pb2 import NewMemory

_MOST_TEXT_BYTES = 256 << 10
_MOST_KEY_BYTES = 1_024
_CAPTION_CHARACTERS = 120
_MEMORY_ID = re.compile(schema.node_id(schema.MEMORY, "[0-9a-f]{32}"))
_MORE = ("collection", "isolation")


def _bad(message: str) -> InvalidArgumentError:
    return InvalidArgumentError("BAD_MEMORY", message)


def checked(what: str, text: object, most: int = _MOST_KEY_BYTES) -> str:
    if not isinstance(text, str) or not text.strip():
        raise _bad(f"{what} must be text, and not empty")
    if len(text) > most or len(encoded := text.encode(errors="replace")) > most:
        raise _bad(f"{what} is over the limit of {most:,} bytes")
    if "\0" in text or encoded.decode() != text:
        raise _bad(f"{what} holds a NUL, or bytes that are not UTF-8")
    return text


def memory_id(text: str) -> str:
    return schema.node_id(schema.MEMORY, schema.text_hash(checked("the memory", text, _MOST_TEXT_BYTES)))


def caption(text: str) -> str:
    return f"{text[:_CAPTION_CHARACTERS]}{'…' * (len(text) > _CAPTION_CHARACTERS)} #{schema.text_hash(text)[:8]}"


def id_of(memory: str) -> str:
    """The id of a memory that is given by its id or by its text."""
    return memory if isinstance(memory, str) and _MEMORY_ID.fullmatch(memory) else memory_id(memory)


def moment_of(what: str, given: object) -> datetime:
    try:
        moment = given if isinstance(given, datetime) else datetime.fromisoformat(given)  # type: ignore[arg-type]
        moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
        moment.astimezone(UTC)
    except (TypeError, ValueError, OverflowError):
        raise _bad(f"{what} must be an ISO 8601 time, such as 2026-03-01T09:30:00+08:00") from None
    return moment


def stamp(moment: datetime) -> str:
    return moment.isoformat().replace("+00:00", "Z")


def _now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


@dataclass
class Entry:
    """`character` is the agent's, if it has another id than the agent. `more` are further properties of the memory."""

    text: str
    user: str
    agent: str
    scene: str
    conversation: str | None = None
    at: datetime | str | None = None
    character: str | None = None
    point_id: str | None = None
    exported_at: datetime | str = field(default_factory=_now)
    more: Mapping[str, str] = field(default_factory=dict)
    replaces: str | None = None

    def __post_init__(self) -> None:
        self.id = memory_id(self.text)
        for what in ("user", "agent", "scene", "conversation", "character", "point_id"):
            if what in ("user", "agent", "scene") or getattr(self, what) is not None:
                checked(f"the {what}", getattr(self, what))
        self._exported = moment_of("exported_at", self.exported_at)
        self.created = self._exported if self.at is None else moment_of("the memory's time", self.at)
        self.day = self.conversation or self.created.astimezone(UTC).date().isoformat()
        self.owner = self.user if self.text.startswith(schema.USER_MARK) else self.character or self.agent
        self.replaces = None if self.replaces is None else id_of(self.replaces)
        if self.replaces == self.id:
            raise _bad("a memory cannot replace itself")

    @classmethod
    def from_message(cls, new: NewMemory) -> Self:
        if strange := sorted(set(new.details) - {"point_id", "exported_at", *_MORE}):
            raise _bad(f"details has no key {strange[0][:80]!r}")
        given = {field.name: value for field, value in new.ListFields() if field.has_presence}
        more = {key: checked(key, new.details[key]) for key in _MORE if key in new.details}
        given |= {key: new.details[key] for key in ("point_id", "exported_at") if key in new.details}
        return cls(new.text, new.user, new.agent, new.scene, more=more, **given)

    def message(self) -> NewMemory:
        details = {
            **self.more,
            "exported_at": stamp(self._exported),
            **({"point_id": self.point_id} if self.point_id else {}),
        }
        return NewMemory(
            text=self.text,
            user=self.user,
            agent=self.agent,
            scene=self.scene,
            conversation=self.conversation,
            at=stamp(self.created),
            replaces=self.replaces,
            character=self.character,
            details=details,
        )

    @classmethod
    def from_mem0(cls, record: Any) -> Self:
        payload = record.get("payload") if isinstance(record, Mapping) else None
        if not isinstance(payload, Mapping):
            raise _bad('a mem0 record is an object with a "payload"')
        required = ("data", "user_id", "agent_id", "scene_id")
        if missing := [key for key in required if payload.get(key) is None]:
            raise _bad(f"the payload has no {', '.join(missing)}")
        text, user, agent, scene = (payload[key] for key in required)
        conversation, at, character = (payload.get(key) or None for key in ("conv_id", "created_at", "character_id"))
        point_id = None if record.get("id") is None else str(record["id"])
        more = {key: checked(key, record[key]) for key in _MORE if record.get(key)}
        exported_at = record.get("exported_at") or _now()
        return cls(text, user, agent, scene, conversation, at, character, point_id, exported_at, more)

    def records(self) -> Iterator[Node | Edge]:
        digest, exported = schema.text_hash(self.text), stamp(self._exported)
        point_id, created = self.point_id or str(uuid.UUID(digest)), stamp(self.created)
        facts = {"payload_hash": digest, "point_id": point_id, "created_at": created, "exported_at": exported}
        memory = _node(schema.MEMORY, digest, {schema.TEXT: self.text, **facts, **self.more}, caption(self.text))
        user = _node(schema.USER, self.user, {"user_id": self.user, "entity_type": schema.USER})
        agent = _node(schema.AGENT, self.agent, {"agent_id": self.agent, "entity_type": schema.AGENT})
        users, agents = (
            _node(schema.CHARACTER, k, {"character_id": k}) for k in (self.user, self.character or self.agent)
        )
        scene = _node(schema.SCENE, self.scene, {"scene_id": self.scene})
        conversation = _node(schema.CONVERSATION, self.day, {"conv_id": self.day})
        owner = users if self.text.startswith(schema.USER_MARK) else agents
        yield from (memory, user, agent, users, agents, scene, conversation)

        own, around = (created, exported, digest, point_id), (exported, exported, f"metadata_{exported}", "metadata")
        for kind, src, dst in (
            (schema.OWNS_MEMORY, owner, memory),
            (schema.HAS_CHARACTER, memory, owner),
            (schema.IN_SCENE, memory, scene),
            (schema.FROM_CONV, memory, conversation),
            (schema.ACTOR, user, users),
            (schema.ACTOR, agent, agents),
            (schema.IN_SCENE, users, scene),
            (schema.IN_SCENE, agents, scene),
            (schema.CONV_IN_SCENE, conversation, scene),
            (schema.CONV_HAS_CHARACTER, conversation, owner),
        ):
            identity = {"id": kind.edge_id(src.id, dst.id), "type": kind.name, "src": src.id, "dst": dst.id}
            provenance = dict(zip(schema.PROVENANCE, own if memory in (src, dst) else around, strict=True))
            yield Edge(**identity, properties={**identity, **provenance})


def _node(label: str, key: str, properties: Mapping[str, Value], name: str = "") -> Node:
    return Node(
        schema.node_id(label, key), (label,), properties={"name": name or key, "display": name or key, **properties}
    )
