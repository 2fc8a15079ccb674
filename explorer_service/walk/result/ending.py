"""Makes a run's result of its walk, and of the reading that won."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from explorer_service.walk.deciding.decision import Target
from explorer_service.walk.inquiry import Conclusion
from explorer_service.walk.result.proofs import from_proofs
from explorer_service.walk.result.ranking import Candidate, Verdict, rank
from explorer_service.walk.result.subgraph import Subgraph, select
from explorer_service.walk.trails import trail_of
from explorer_service.walk.walk import Walk
from jev_graph import Cut
from jev_graph._shared.client import value_text
from jev_graph._shared.wire import read_value
from jev_graph.v1.query_pb2 import Cell, Row, Table

Outcome = Literal["answered", "none", "unsure"]
Verdicts = Mapping[Target, Verdict]

# What is left of the walk's own scores once a reading has won.
_OVERRULED = 0.5


@dataclass(frozen=True)
class Ending:
    """With `walked`, the answers are the walk's nodes and not those of the table's proofs."""

    subgraph: Subgraph
    outcome: Outcome
    confidence: float
    conclusion: Conclusion = field(default_factory=Conclusion)
    table: Table | None = None
    walked: bool = False


class Edit(NamedTuple):
    """A person's last edit: the id of the first branch that it opens, and whether they `stopped` the walk later."""

    first_branch: int
    stopped: bool = False


def is_blank(cell: Cell) -> bool:
    return not cell.HasField("node") and read_value(cell.value) is None


def is_empty(table: Table) -> bool:
    return all(is_blank(cell) for row in table.rows for cell in row.cells)


def of_walk(walk: Walk, verdicts: Verdicts, max_nodes: int, least: float, doubted: bool) -> Ending:
    """With no reading, the confidence is the first answer's score."""
    candidates = rank(walk, verdicts)
    subgraph = select(walk, candidates, max_nodes)
    confidence = subgraph.answers[0].score if subgraph.answers and not doubted else 0.0
    if confidence < least:
        return Ending(select(walk, candidates, max_nodes, answering=False), "unsure", confidence)
    return Ending(subgraph, "answered" if subgraph.answers else "none", confidence)


def of_steering(walk: Walk, verdicts: Verdicts, edit: Edit, max_nodes: int) -> Ending:
    """The answers lie on the branches that the edit opened, or beyond them.

    They are those that are believed there. Else they are where the person stopped, or where their steps end.
    """
    branches = walk.branches[edit.first_branch :]
    believed = {
        target: each for target, each in verdicts.items() if each.believed and target.branch >= edit.first_branch
    }
    ends = [branch for branch in walk.frontier if edit.stopped and branch in branches]
    ends = ends or [branch for branch in branches if len(branch.steps) == len(branches[0].steps)]
    candidates = rank(walk, believed or {Target(branch.id): Verdict(1.0, True) for branch in ends})
    subgraph = select(walk, candidates, max_nodes, answering=any(each.believed for each in candidates))
    if subgraph.answers:
        return Ending(subgraph, "answered", subgraph.answers[0].score)
    # A frontier from before the edit means that a limit kept the steps from being taken.
    return Ending(subgraph, "unsure" if not branches and (walk.frontier or walk.cuts) else "none", 0.0)


def has_answer(conclusion: Conclusion, least: float) -> bool:
    response = conclusion.response
    return response is not None and conclusion.passes(least) and not (conclusion.void or is_empty(response.table))


def walked_answers(walk: Walk, verdicts: Verdicts, conclusion: Conclusion, max_nodes: int) -> list[Candidate] | None:
    """All the walk's candidates, with the table's rows believed. None if the walk has not found them."""
    assert conclusion.reading and conclusion.response
    trail, table = trail_of(conclusion.reading.query), conclusion.response.table
    # As it is recorded, so that a replay gives the same scores.
    confidence = round(conclusion.confidence, 6)
    if not (trail and (targets := list(trail.targets(walk)))):
        return None
    cells = [row.cells[0] for row in table.rows if not is_blank(row.cells[0])]
    wanted = {value_text(read_value(cell.value)) if trail.property else cell.node.node_id for cell in cells}
    lesser = {target: Verdict(_OVERRULED * confidence * each.score, False) for target, each in verdicts.items()}
    candidates = rank(walk, lesser | dict.fromkeys(targets, Verdict(confidence, True)))
    branches, found = {target.branch for target in targets}, set()
    for candidate in candidates:
        own = [b for b in map(walk.branches.__getitem__, branches) if candidate.node_id in b.reached]
        candidate.believed = False
        if own and candidate.property == trail.property and bool(candidate.edge_id) == trail.on_edge:
            own = [branch for branch in own if not candidate.edge_id or candidate.edge_id in branch.edge_ids()]
            holder = walk.edges[candidate.edge_id] if candidate.edge_id else walk.nodes[candidate.node_id]
            text = value_text(holder.properties[trail.property]) if trail.property else candidate.node_id
            if own and (text in wanted or not table.complete):
                candidate.believed, candidate.branches = True, own
                found.add(text)
        candidate.score = min(candidate.score, confidence)
    if len(found) < min(len(wanted), max_nodes):
        return None
    # A path may lead back to the node that the question names, which is the least telling of its answers.
    return sorted(candidates, key=lambda each: (not each.believed, each.believed and each.node_id in trail.node_ids))


def of_reading(
    walk: Walk,
    verdicts: Verdicts,
    conclusion: Conclusion,
    walked: Sequence[Candidate] | None,
    max_nodes: int,
    least: float,
) -> Ending:
    """`walked` is what `walked_answers` gave."""
    reading, response, confidence = conclusion.reading, conclusion.response, round(conclusion.confidence, 6)
    table = Table(columns=response.table.columns if response else (), complete=True)
    if not has_answer(conclusion, least):
        explored = select(walk, rank(walk, verdicts), max_nodes, answering=False)
        return Ending(
            explored, "none" if response and conclusion.passes(least) else "unsure", confidence, conclusion, table
        )
    assert reading and response
    table.rows.extend(Row(cells=row.cells) for row in response.table.rows)
    table.complete = response.table.complete
    if walked:
        subgraph = select(walk, walked, max_nodes)
    else:
        named = {node_id for node in reading.query.match.nodes for node_id in node.ids}
        named.update(reading.query.shortest_paths.start_ids)
        seeds = [branch.seed for branch in walk.branches if not branch.steps]
        starts = [seed.node_id for seed in seeds if seed.node_id in named]
        proved = from_proofs(reading.query, response.table, starts, confidence, max_nodes)
        subgraph = _with_others(proved, walk, verdicts, confidence, max_nodes)
    if not table.complete:
        subgraph.cuts.insert(0, Cut("max_rows", f"the table holds only {len(table.rows)} of its rows"))
    return Ending(subgraph, "answered", confidence, conclusion, table, bool(walked))


def _with_others(proved: Subgraph, walk: Walk, verdicts: Verdicts, confidence: float, max_nodes: int) -> Subgraph:
    """After the proofs, the best other visited nodes."""
    lesser = {target: Verdict(_OVERRULED * confidence * each.score, False) for target, each in verdicts.items()}
    others = select(walk, rank(walk, lesser), max_nodes - len(proved.nodes), answering=False)
    nodes = {node.id: node for node in (*others.nodes, *proved.nodes)}
    edges = {edge.id: edge for edge in (*walk.edges.values(), *proved.edges) if {edge.src, edge.dst} <= nodes.keys()}
    ordered = sorted(nodes.values(), key=lambda node: (node.depth, -node.score, node.id))
    return replace(proved, nodes=ordered, edges=sorted(edges.values(), key=lambda edge: edge.id))
