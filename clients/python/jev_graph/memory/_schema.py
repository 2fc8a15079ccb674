"""The memory graph's labels, ids and edge types. Nothing else names them."""

from hashlib import md5
from typing import NamedTuple

from jev_graph._model import Step

MEMORY, CONVERSATION, SCENE, CHARACTER, USER, AGENT = (
    "MemoryItem",
    "Conversation",
    "Scene",
    "Character",
    "User",
    "Agent",
)
DOMAIN, PREDICATE, CLAIM = "Domain", "Predicate", "Claim"
SUBJECTS = ("Author", "Work", "Chapter", "Topic", "Tag")

_PREFIXES = {MEMORY: "mem", CONVERSATION: "conv", CHARACTER: "char", DOMAIN: "dom", PREDICATE: "pred"}
LABELS = (MEMORY, CONVERSATION, SCENE, CHARACTER, USER, AGENT, DOMAIN, PREDICATE, CLAIM, *SUBJECTS)

# The property that holds a memory's whole text, and how that text starts if the user owns it.
TEXT, USER_MARK = "data", "[User]"
# On HAS_CHARACTER, what one owner holds of a memory that others may share: the talks it came from, and its vector.
TALKS, VECTOR = "talks", "vector"
# On a Character, a number that changes whenever its memories do.
REVISED = "revised"
PROVENANCE = ("created_at", "exported_at", "processed_key", "source_point_id")


class EdgeType(NamedTuple):
    """A `live` type is written as an agent talks. The others come from claims extracted offline."""

    name: str
    sources: tuple[str, ...]
    targets: tuple[str, ...]
    live: bool = True

    @property
    def forward(self) -> Step:
        return Step(self.name, "out")

    @property
    def backward(self) -> Step:
        return Step(self.name, "in")

    def edge_id(self, src: str, dst: str) -> str:
        return f"edge:{self.name}:{src}:{dst}"


ACTOR = EdgeType("ACTOR", (AGENT, USER), (CHARACTER,))
IN_SCENE = EdgeType("IN_SCENE", (MEMORY, CHARACTER), (SCENE,))
OWNS_MEMORY = EdgeType("OWNS_MEMORY", (CHARACTER,), (MEMORY,))
HAS_CHARACTER = EdgeType("HAS_CHARACTER", (MEMORY,), (CHARACTER,))
FROM_CONV = EdgeType("FROM_CONV", (MEMORY,), (CONVERSATION,))
CONV_IN_SCENE = EdgeType("CONV_IN_SCENE", (CONVERSATION,), (SCENE,))
CONV_HAS_CHARACTER = EdgeType("CONV_HAS_CHARACTER", (CONVERSATION,), (CHARACTER,))
HAS_DOMAIN = EdgeType("HAS_DOMAIN", (CHARACTER,), (DOMAIN,), live=False)
HAS_PREDICATE = EdgeType("HAS_PREDICATE", (DOMAIN,), (PREDICATE,), live=False)
HAS_CLAIM = EdgeType("HAS_CLAIM", (PREDICATE,), (CLAIM,), live=False)
ABOUT = EdgeType("ABOUT", (CLAIM,), (*SUBJECTS, USER, AGENT), live=False)
EVIDENCED_BY = EdgeType("EVIDENCED_BY", (CLAIM,), (MEMORY,), live=False)
EDGE_TYPES = {value.name: value for value in list(vars().values()) if isinstance(value, EdgeType)}


def node_id(label: str, key: str) -> str:
    return f"{_PREFIXES.get(label, label.lower())}:{key}"


def key_of(node_id: str) -> str:
    return node_id.partition(":")[2]


def text_hash(text: str) -> str:
    return md5(text.encode(), usedforsecurity=False).hexdigest()
