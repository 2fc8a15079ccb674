"""The SeedResolver protocol: from a question to the nodes that it names."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from graph_service.stores import GraphStore, Outline
from graph_service.stores.filtering import NodeFilter
from jev_graph import Seed


@dataclass(frozen=True)
class SeedLookup:
    """Seeds, best first; the nearest names if there are none; and reasons why one may have been missed."""

    seeds: Sequence[Seed]
    suggestions: Sequence[str] = ()
    warnings: Sequence[str] = ()


class SeedResolver(Protocol):
    async def resolve(self, text: str, store: GraphStore, outline: Outline, allowed: NodeFilter) -> SeedLookup:
        """Neither a seed nor a suggestion may come from a node that `allowed` does not pass."""
