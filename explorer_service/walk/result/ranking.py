"""Spreads the decider's answer scores over nodes and property values."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from explorer_service.walk.branch import Branch
from explorer_service.walk.deciding.decision import Target
from explorer_service.walk.walk import Walk

# How much of a node's score rests on its share of the walk's probability.
_MASS = 0.15
# How much other branches that reach the same node can add.
_AGREEMENT = 0.3
# What is left for a node that misses another seed's walk, where others of its branch meet it.
_MISSED = 0.3
_NEVER_MET = 0.85
_UNJUDGED = 0.01


class Verdict(NamedTuple):
    score: float
    believed: bool


@dataclass(slots=True)
class Candidate:
    """A node or a property value, with the branches that reach it, best first."""

    node_id: str
    property: str
    edge_id: str
    score: float
    believed: bool
    branches: list[Branch]
    eligible: bool


def rank(walk: Walk, verdicts: Mapping[Target, Verdict]) -> list[Candidate]:
    """Every visited node, and every judged property value: the believed first, each part best first."""
    unjudged = {Target(b.id): Verdict(_UNJUDGED * b.score, False) for b in walk.branches}
    # An edge's property is one answer, whichever end the edge was followed to.
    offers: dict[tuple[str, str, str], list[tuple[bool, float, Branch, str]]] = {}
    for target, verdict in {**unjudged, **verdicts}.items():
        branch = walk.branches[target.branch]
        holders = list(_holders(walk, branch, target))
        fits, meeting = _fits(walk, branch, target, [node_id for node_id, _ in holders])
        most_mass = max(reach.mass for reach in branch.reached.values()) or 1
        for node_id, edge_id in holders:
            fit = fits[node_id]
            score = verdict.score * meeting * fit * (1 - _MASS + _MASS * branch.reached[node_id].mass / most_mass)
            key = "" if edge_id else node_id, target.property, edge_id
            offers.setdefault(key, []).append((verdict.believed and fit > 0.5, score, branch, node_id))
    candidates = []
    for (_, name, edge_id), offered in offers.items():
        if len(offered) > 1:
            offered.sort(key=lambda offer: (not offer[0], -offer[1], offer[2].id))
        believed, score, _, node_id = offered[0]
        eligible = not walk.answer_labels or not (name or walk.answer_labels.isdisjoint(walk.nodes[node_id].labels))
        if len(offered) > 1:
            score += (1 - score) * _AGREEMENT * min(sum(offer[1] for offer in offered[1:]), 1)
        branches = [branch for also, _, branch, end in offered if also and end == node_id] or [offered[0][2]]
        candidates.append(Candidate(node_id, name, edge_id, round(score, 6), believed and eligible, branches, eligible))
    candidates.sort(
        key=lambda c: (
            not c.believed,
            not c.eligible,
            -c.score,
            -len(c.branches[0].steps),
            c.node_id,
            c.property,
            c.edge_id,
        )
    )
    return candidates


def _holders(walk: Walk, branch: Branch, target: Target) -> Iterator[tuple[str, str]]:
    for node_id, reach in branch.reached.items():
        if target.on_edge:
            edges = (walk.edges[arrival.edge_id] for arrival in reach.arrivals)
            yield from ((node_id, edge.id) for edge in edges if edge.properties.get(target.property) is not None)
        elif not target.property or walk.nodes[node_id].properties.get(target.property) is not None:
            yield node_id, ""


def _fits(walk: Walk, branch: Branch, target: Target, node_ids: list[str]) -> tuple[dict[str, float], float]:
    """How each node compares with the best of its branch, and how well the branch meets the other seeds."""
    fits = {node_id: branch.reached[node_id].weight for node_id in node_ids}
    meeting = 1.0
    for mention in walk.support.others(branch.seed):
        gaps = walk.support.gaps(branch, mention, bool(target.property))
        nearest = min((gaps[node_id] for node_id in node_ids), default=0)
        fits = {node_id: fit * (_MISSED if gaps[node_id] > nearest else 1) for node_id, fit in fits.items()}
        meeting *= _NEVER_MET + (1 - _NEVER_MET) * walk.support.closeness(branch, mention, bool(target.property))
    best = max(fits.values(), default=1)
    return {node_id: fit / best for node_id, fit in fits.items()}, meeting
