"""What a profile and a table may say of the properties that are withheld."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace

from graph_service.access.guarded import holding_ids, withheld_by
from graph_service.access.signs import Kind
from graph_service.query import tree
from graph_service.query.profile import Holders, Profile
from graph_service.stores import GraphStore
from graph_service.stores.filtering import Filter
from service_runtime.language.spelling import quote


def government_ids(store: GraphStore, owners: Mapping[str, Holders]) -> Iterator[tuple[str, str]]:
    """Each one's owner and key."""
    for owner, key in sorted(holding_ids(store)):
        if owner in owners and key in owners[owner].properties:
            yield owner, key


def without_ids(profile: Profile, store: GraphStore) -> Profile:
    """It keeps the types of government ids, and none of their values."""
    for owners in (profile.labels, profile.relations):
        for owner, key in government_ids(store, owners):
            # Being `complete`, it is never looked through for more.
            owners[owner].properties[key] = replace(owners[owner].properties[key], values=Counter(), complete=True)
    return profile


def missed_by(query: tree.Query, store: GraphStore) -> list[str]:
    """A warning for each property that it reads, and that has secrets among its values."""
    if not (secrets := [at for at, kind in withheld_by(store).items() if kind != "government id"]):
        return []
    parts = [*tree.walk(query)]
    owners = {part.name: part.labels for part in parts if isinstance(part, tree.Variable)}
    owners |= {part.edge: tuple(step.type for step in part.steps) for part in parts if isinstance(part, tree.Link)}
    read = {(owners[p.variable], p.key) for p in parts if isinstance(p, tree.Property) and p.variable in owners}
    keys = {key for owner, key in secrets for own, name in read if name == key and owner in (own or [owner])}
    return [f"any value of {quote(key)} that is a secret is withheld, and counts as missing" for key in sorted(keys)]


def withheld_from(profile: Profile, store: GraphStore, wanted: Filter) -> list[tuple[str, str, Kind]]:
    """Under scopes, a graph's secrets go unnamed: they may have been met only in nodes that lie outside."""
    owners: dict[str, Holders] = {**profile.relations, **profile.labels}
    known = {at: kind for at, kind in withheld_by(store).items() if at[0] in owners}
    if wanted.nodes.scopes and not profile.keys.tables:
        known = {at: known[at] for at in government_ids(store, owners)}
    return sorted((owner, key, kind) for (owner, key), kind in known.items())
