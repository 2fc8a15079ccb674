"""Finds a metric's grain: the dataset from which many-to-one steps lead to all the others that it reads."""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

from graph_service.definitions.errors import UnusableError, wrong
from graph_service.definitions.formulas import Hop, Owner
from graph_service.query.profile import UNLABELLED, Profile
from graph_service.query.sql.tables import spelt_as
from graph_service.stores.table_keys import LinkKeys
from service_runtime.language.spelling import quote, unknown

Path: TypeAlias = tuple[Hop, ...]


def sure_hops(profile: Profile) -> Iterator[Hop]:
    """Those that lead to one node whatever the data: along foreign keys, and from an edge to its ends."""
    for label, table in profile.keys.tables.items():
        if isinstance(table, LinkKeys):
            yield Hop(Owner(table.type, True), table.type, "src", Owner(table.src.label))
            yield Hop(Owner(table.type, True), table.type, "dst", Owner(table.dst.label))
        for reference, name in table.relations.items():
            if name in profile.keys.one_out:
                yield Hop(Owner(label), name, "out", Owner(reference.label))
    for name, relation in () if profile.keys.tables else profile.relations.items():
        for src, dst in relation.joins:
            yield from (
                Hop(Owner(name, True), name, "src", Owner(src)),
                Hop(Owner(name, True), name, "dst", Owner(dst)),
            )


def stated_hop(start: str, end: str, name: str, relation: str, profile: Profile) -> Hop:
    """The edges that a relationship called `name` stands for, in a graph that is no database."""
    hops = [
        Hop(Owner(start), each, "out" if (start, end) in held.joins else "in", Owner(end))
        for each, held in profile.relations.items()
        if UNLABELLED not in (start, end) and ((start, end) in held.joins or (end, start) in held.joins)
    ]
    types = [hop.type for hop in hops]
    chosen = spelt_as(relation or name, types)
    if relation and not chosen:
        raise wrong(f"between these labels, {unknown('relation type', relation, types)}")
    if not chosen and len(hops) != 1:
        several = f"name it after one of {', '.join(map(quote, types))}"
        raise UnusableError(several if hops else f"no edge joins {quote(start)} and {quote(end)}")
    hop = hops[types.index(chosen) if chosen else 0]
    if profile.relations[hop.type].many_out if hop.way == "out" else profile.relations[hop.type].many_in:
        raise UnusableError(f"some nodes have several {quote(hop.type)} edges, so it is not many to one")
    return hop


def _shortest(start: Owner, hops: Sequence[Hop]) -> dict[Owner, list[Path]]:
    """For each owner in reach, one of its shortest paths, or two if there are more."""
    found: dict[Owner, list[Path]] = {start: [()]}
    last = dict(found)
    while last:
        reached: dict[Owner, list[Path]] = {}
        for hop in dict.fromkeys(hops):
            if hop.start in last and hop.end not in found:
                reached[hop.end] = [*reached.get(hop.end, ()), *((*path, hop) for path in last[hop.start])][:2]
        found, last = found | reached, reached
    return found


def paths_from_finest(owners: set[Owner], hops: Sequence[Sequence[Hop]]) -> tuple[Owner, dict[Owner, Path]]:
    """Each set of `hops` is tried in turn."""
    for some in hops:
        reaches = {owner: found for owner in sorted(owners) if owners <= (found := _shortest(owner, some)).keys()}
        if len(reaches) > 1:
            raise UnusableError("its datasets refer to each other: keep only one of their relationships in the model")
        for root, found in reaches.items():
            if doubled := next((owner for owner in sorted(owners) if len(found[owner]) > 1), None):
                raise UnusableError(f"there are several ways from {quote(root.name)} to {quote(doubled.name)}")
            return root, {owner: found[owner][0] for owner in owners}
    names = ", ".join(quote(owner.name) for owner in sorted(owners))
    raise UnusableError(f"none of {names} leads to all the others by many-to-one relationships")
