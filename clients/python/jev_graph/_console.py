"""Plain text for a terminal: rounds as they happen, and paths."""

from collections.abc import Iterator, Mapping

from jev_graph._findings import Path
from jev_graph._shared import wire
from jev_graph._shared.terminal import counted, escaped, shown
from jev_graph.v1.event_pb2 import VERB_READ, Action, DecisionReceived, Event

_SHOWN_BRANCHES = 4
_SHOWN_READINGS = 2


class Narrator:
    """Tells one run's events."""

    def __init__(self) -> None:
        self._routes: dict[int, str] = {}

    def lines(self, event: Event) -> Iterator[str]:
        match event.WhichOneof("kind"):
            case "seeds_resolved":
                seeds = event.seeds_resolved.seeds
                self._routes = {number: shown(seed.name) for number, seed in enumerate(seeds)}
                if seeds:
                    yield "Seeds: " + ", ".join(f"{shown(seed.name)} ({seed.score:.2f})" for seed in seeds)
            case "decision_received" if not event.decision_received.more:
                decision = event.decision_received
                if decision.round == 1 and not decision.answer_only:
                    for reading in sorted(decision.readings, key=lambda each: -each.score)[:_SHOWN_READINGS]:
                        yield f"Reading {reading.score:.2f}  {shown(reading.text)}"
                yield from _choices(decision)
                degraded = f" [degraded: {escaped(decision.degraded_reason)}]" if decision.degraded_reason else ""
                if not decision.answer_only:
                    action = wire.enum_word(Action, decision.action)
                    verdict = f"{action.replace('_', ' ')} ({decision.continue_score:.2f})"
                    yield f"Round {decision.round}: {verdict}{degraded}"
                elif degraded:
                    yield f"Answers judged{degraded}"
            case "run_resumed" if event.run_resumed.timed_out:
                yield "  The pause ran out."
            case "run_resumed" if event.run_resumed.steering.verb == VERB_READ:
                yield f"  Reading {event.run_resumed.steering.reading + 1} was chosen by hand."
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


def _choices(decision: DecisionReceived) -> Iterator[str]:
    for doubt in decision.doubts:
        for option in (each for each in doubt.options if each.id in decision.choices):
            yield f'Took "{shown(doubt.text)}" for: {shown(option.text)}'


def path_text(path: Path, names: Mapping[str, str]) -> str:
    hops = (f"{step} {names[node_id]}" for step, node_id in zip(path.steps, path.node_ids[1:], strict=True))
    return " ".join((names[path.node_ids[0]], *hops))
