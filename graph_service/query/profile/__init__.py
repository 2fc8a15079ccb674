"""What a graph's properties hold, and what its relations join: judged on all of a small graph, or on a sample."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from graph_service.query.profile.names import Names
from graph_service.query.profile.properties import PropertyProfile
from graph_service.query.tree import Typed
from graph_service.stores import Outline, RelationOutline
from graph_service.stores.table_keys import Keys
from jev_graph import Edge, Step

UNLABELLED = ""
# Whether the graph is known to be as it was when it was read, cannot tell, or is known to have changed.
Freshness: TypeAlias = Literal["current", "trusted", "stale"]


@dataclass
class Holders:
    """The nodes of a label, or the edges of a type. `seen` of the `count` were read."""

    count: int = 0
    seen: int = 0
    sampled: bool = False
    properties: dict[str, PropertyProfile] = field(default_factory=dict)
    names: Names = field(default_factory=Names, kw_only=True)
    # For each way of reading a property, in a zone: whether all its values could be looked through.
    audited: dict[tuple[Typed, str], bool] = field(default_factory=dict, kw_only=True)
    freshness: Freshness = field(default="trusted", kw_only=True)
    # What its users have worked out from `properties`, each with the dict that it was worked out from.
    derived: dict[str, tuple[object, Any]] = field(default_factory=dict, kw_only=True)

    @property
    def partial(self) -> bool:
        """Whether there may be values that were not read."""
        return self.sampled or self.freshness == "stale"


@dataclass
class RelationProfile(Holders):
    joins: Counter[tuple[str, str]] = field(default_factory=Counter)
    many_out: bool = False
    many_in: bool = False
    examples: Sequence[Edge] = ()


@dataclass(eq=False)
class Profile:
    """`labels` always has UNLABELLED. If `revised`, it is taken again whenever the graph changes."""

    labels: dict[str, Holders]
    relations: dict[str, RelationProfile]
    keys: Keys = field(default_factory=Keys)
    revised: bool = False

    def leads_to_one(self, step: Step) -> bool:
        """Whether no node can have two such edges. Neither a sample nor a graph that may have changed proves that."""
        relation = self.relations[step.type]
        many = relation.many_out if step.direction == "out" else relation.many_in
        is_key = step.direction == "out" and step.type in self.keys.one_out
        return not many and (is_key or (self.revised and not relation.sampled))

    @property
    def nodes(self) -> int:
        return sum(holders.count for holders in self.labels.values())

    def outline(self, glosses: Mapping[str, str]) -> Outline:
        labels = {label: holders.count for label, holders in self.labels.items() if label != UNLABELLED}
        relations = {name: RelationOutline(each.count, each.examples) for name, each in self.relations.items()}
        return Outline(labels, relations, glosses)
