"""Plain text for a terminal: rounds as they happen, then answers with their paths."""

from collections.abc import Iterator, Mapping

from jev_graph._findings import Findings, Path
from jev_graph._shared import wire
from jev_graph._shared.terminal import counted, escaped, shown
from jev_graph.v1.event_pb2 import Action, Event

_SHOWN_BRANCHES = 4
_SHOWN_CUTS = 3


class Narrator:
    """Tells one run's events."""

    def __init__(self) -> None:
        self._routes: dict[int, str] = {}

    def lines(self, event: Event) -> Iterator[str]:
        match event.WhichOneof("kind"):
            case "seeds_resolved":
                seeds = event.seeds_resolved.seeds
                self._routes = {number: shown(seed.name) for number, seed in enumerate(seeds)}
                yield "Seeds: " + ", ".join(f"{shown(seed.name)} ({seed.score:.2f})" for seed in seeds)
            case "decision_received" if not event.decision_received.more:
                decision = event.decision_received
                degraded = f" [degraded: {escaped(decision.degraded_reason)}]" if decision.degraded_reason else ""
                if not decision.answer_only:
                    action = wire.enum_word(Action, decision.action)
                    verdict = f"{action.replace('_', ' ')} ({decision.continue_score:.2f})"
                    yield f"Round {decision.round}: {verdict}{degraded}"
                elif degraded:
                    yield f"Answers judged{degraded}"
            case "run_resumed" if event.run_resumed.timed_out:
                yield "  The pause ran out."
            case "run_resumed" if event.run_resumed.steering.expansions:
                yield f"  Edited: {counted(len(event.run_resumed.steering.expansions), 'step')} chosen by hand."
            case "round_finished":
                branches = event.round_finished.branches
                for branch in branches:
                    self._routes[branch.id] = f"{self._routes[branch.parent]} {shown(str(wire.read_step(branch.step)))}"
                for branch in branches[:_SHOWN_BRANCHES]:
                    reached = counted(branch.node_count, "node") + (", capped" if branch.truncated else "")
                    yield f"  {branch.score:.2f}  {self._routes[branch.id]} {reached}"
                if len(branches) > _SHOWN_BRANCHES:
                    yield f"        and {len(branches) - _SHOWN_BRANCHES} more"


def path_text(path: Path, names: Mapping[str, str]) -> str:
    hops = (f"{step} {names[node_id]}" for step, node_id in zip(path.steps, path.node_ids[1:], strict=True))
    return " ".join((names[path.node_ids[0]], *hops))


def result_lines(result: Findings) -> Iterator[str]:
    names = {node.id: shown(node.name) for node in result.nodes}
    yield "Answers:" if result.answers else "No answer."
    for number, answer in enumerate(result.answers, 1):
        holder = "the last edge" if answer.edge_id else names[answer.node_id]
        source = f"  [{shown(answer.property)} of {holder}]" if answer.property else ""
        yield f"{number:3}. {shown(answer.text)} ({answer.score:.2f}){source}"
        yield from (f"       {escaped(path_text(path, names))}" for path in answer.paths if path.steps)
    if not result.answers and result.nodes:
        yield "Visited: " + ", ".join(list(names.values())[:20]) + (", …" if len(names) > 20 else "")
    stats = result.stats
    spent = f", {counted(stats.model_requests, 'model request')}" if stats.model_requests else ""
    yield (
        f"Stopped: {result.stop_reason}. {counted(stats.rounds, 'round')}, {counted(len(result.nodes), 'node')}, "
        f"{counted(len(result.edges), 'edge')}{spent}, {stats.elapsed_ms:.0f} ms, decider {escaped(stats.decider)}."
    )
    yield from (f"Cut by {cut.limit}: {escaped(cut.detail)}" for cut in result.cuts[:_SHOWN_CUTS])
    if len(result.cuts) > _SHOWN_CUTS:
        yield f"And {counted(len(result.cuts) - _SHOWN_CUTS, 'more cut')}; --json lists them."
    yield from (f"Warning: {escaped(warning)}" for warning in result.warnings)
