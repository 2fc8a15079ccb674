"""Compares a run with its example's gold paths: why it failed, and what each decision should have been."""

from collections.abc import Iterator, Sequence

from explorer_service.answering.readings import Readings
from explorer_service.evaluation.bench import Gold, Outcome
from explorer_service.evaluation.examples import Example
from explorer_service.evaluation.gold_paths import PathFinder
from explorer_service.evaluation.measures.calibration import Kind, Labelled
from explorer_service.evaluation.measures.marks import Mark
from explorer_service.evaluation.measures.rows import same_rows
from jev_graph import Event, Step
from jev_graph._shared.wire import read_step

# A seed's id, and steps from it.
Route = tuple[str, tuple[Step, ...]]


def _routes(events: Sequence[Event]) -> dict[int, Route]:
    routes: dict[int, Route] = {}
    for event in events:
        routes |= {number: (seed.node_id, ()) for number, seed in enumerate(event.seeds_resolved.seeds)}
        for branch in event.round_finished.branches:
            seed, steps = routes[branch.parent]
            routes[branch.id] = seed, (*steps, read_step(branch.step))
    return routes


def cause(example: Example, outcome: Outcome, gold: Gold) -> str:
    """Why the first answer is wrong."""
    result = outcome.result
    if outcome.error:
        return "seed wrong" if outcome.error.reason == "NO_SEED" else "error"
    if not example.topic <= {seed.node_id for seed in result.seeds}:
        return "seed wrong"
    if not gold.paths:
        # Without a topic, a wrong seed cannot be told from an answer that no path leads to.
        return (
            "ranked low" if example.held_by(result.nodes) else "no path" if example.topic else "seed wrong or no path"
        )
    walked = set(_routes(outcome.events).values())
    wanted = [(path.trail.seed.node_id, path.trail.steps) for path in gold.paths]
    if walked.intersection(wanted):
        return "ranked low"
    depth = max(len(steps) for _, steps in walked)
    return "stopped early" if any((seed, steps[:depth]) in walked for seed, steps in wanted) else "branch pruned"


def stage(example: Example, outcome: Outcome, marked: Mark) -> str:
    """Which stage lost the whole table."""
    if outcome.error:
        return "not linked" if outcome.error.reason == "NO_SEED" else "error"
    if not example.table:
        return "not declined"
    if marked.guessed:
        return "declined"
    if not isinstance(readings := outcome.inquiry, Readings):
        return "not read"
    responses = [each.trial.response for each in readings.candidates if each.trial]
    if any(response and same_rows(response.table, example.table) for response in responses):
        return "reading ranked low"
    if outcome.conclusion.reading and not outcome.conclusion.response:
        return "not run"
    return "not linked" if all(each.unknown for each in readings.candidates) else "misread"


def labelled_decisions(example: Example, outcome: Outcome, gold: Gold, finder: PathFinder) -> Iterator[Labelled]:
    """The chosen decider's scores, labelled by whether they lie on a gold path."""
    routes, decider = _routes(outcome.events), outcome.result.stats.decider
    ends = {(path.trail.seed.node_id, path.trail.steps, path.property) for path in gold.paths}
    prefixes = {(seed, steps[:hops]) for seed, steps, _ in ends for hops in range(len(steps) + 1)}
    useful = {
        (path.trail.seed.node_id, path.trail.steps[:hops], node_id)
        for path in gold.paths
        for hops, node_ids in enumerate(finder.leading(path, example)[:-1])
        for node_id in node_ids
    }
    for event in outcome.events if ends else ():
        decision = event.decision_received
        if not event.HasField("decision_received") or decision.degraded_reason:
            continue
        rows: list[tuple[Kind, float, bool]] = []
        if not (decision.answer_only or decision.more):
            walked = {route for route in routes.values() if len(route[1]) < decision.round}
            rows.append(("continue", decision.continue_score, not any(end[:2] in walked for end in ends)))
        for allow in decision.allow:
            seed, steps = routes[allow.branch]
            rows.append(("allow", allow.score, (seed, (*steps, read_step(allow.step))) in prefixes))
        rows += [("expand", e.score, (*routes[e.branch], e.node_id) in useful) for e in decision.expand]
        rows += [("answer", a.score, (*routes[a.branch], a.property) in ends) for a in decision.answer if not a.on_edge]
        for kind, score, label in rows:
            yield Labelled(kind=kind, score=score, label=label, decider=decider, question=example.question)
