"""The built-in subscribers that watch runs: console, trace and metrics."""

import sys
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, TextIO

from jev_graph._console import Narrator
from jev_graph._shared.terminal import escaped
from jev_graph._shared.wire import enum_word
from jev_graph._subscription import InlineSubscriber
from jev_graph.v1.event_pb2 import Action, Event, StopReason

# A cancelled run never says that it has finished, so the oldest are forgotten.
_MOST_OPEN_RUNS = 1_000
_TIMED_RUNS = 10_000


class _Narrating(InlineSubscriber):
    def __init__(self) -> None:
        super().__init__()
        self._narrators: dict[str, Narrator] = {}

    def _lines(self, event: Event) -> list[str]:
        lines = list(self._narrators.setdefault(event.run_id, Narrator()).lines(event))
        if event.HasField("run_finished"):
            del self._narrators[event.run_id]
        elif len(self._narrators) > _MOST_OPEN_RUNS:
            del self._narrators[next(iter(self._narrators))]
        return lines


class ConsoleSubscriber(_Narrating):
    """Prints the rounds as they happen, to `file` or else to stderr."""

    def __init__(self, file: TextIO | None = None) -> None:
        super().__init__()
        self._file = file

    def _receive(self, event: Event) -> None:
        for line in self._lines(event):
            print(line, file=self._file or sys.stderr)


@dataclass
class TraceNode:
    """A run, a round, or one `event` of them. `kind` is "run", "round", or the event's kind."""

    kind: str
    text: str
    event: Event | None = field(default=None, repr=False)
    children: list["TraceNode"] = field(default_factory=list)

    def _lines(self) -> Iterator[str]:
        yield from self.text.split("\n")
        yield from (f"  {line}" for child in self.children for line in child._lines())

    def __str__(self) -> str:
        return "\n".join(self._lines())


class TraceSubscriber(_Narrating):
    """`runs` holds the latest `keep` runs, each as a tree of rounds and their decisions."""

    def __init__(self, keep: int = 100) -> None:
        super().__init__()
        self.runs: deque[TraceNode] = deque(maxlen=keep)

    def _receive(self, event: Event) -> None:
        kind, lines = event.WhichOneof("kind") or "", self._lines(event)
        if kind == "run_started":
            self.runs.append(TraceNode("run", f"Run {event.run_id}: {escaped(event.run_started.question)}", event))
            return
        parent = next((run for run in reversed(self.runs) if run.event and run.event.run_id == event.run_id), None)
        if parent is None or kind in ("", "subgraph_updated", "result"):
            return
        if kind == "decision_received":
            decision = event.decision_received
            title = "Last hop" if decision.answer_only else f"Round {decision.round}"
            if parent.children[-1].text != title:
                parent.children.append(TraceNode("round", title))
            counts = ", ".join(f"{len(getattr(decision, name))} {name}" for name in ("allow", "expand", "answer"))
            verdict = f"{enum_word(Action, decision.action)} ({decision.continue_score:.2f})"
            degraded = f"; degraded: {decision.degraded_reason}" if decision.degraded_reason else ""
            lines = [escaped(f"{verdict} by {decision.model} in {decision.latency_ms:.0f} ms: {counts}{degraded}")]
        if kind == "run_finished":
            lines = [f"Stopped: {enum_word(StopReason, event.run_finished.stop_reason)}"]
        elif kind != "seeds_resolved":
            parent = parent.children[-1]
        parent.children.append(TraceNode(kind, "\n".join(map(str.strip, lines)) or kind.replace("_", " "), event))

    def __str__(self) -> str:
        return "\n".join(map(str, self.runs))


class MetricsSubscriber(InlineSubscriber):
    """Counts what runs did. Latencies are of the latest 10,000 runs and decisions."""

    def __init__(self) -> None:
        super().__init__()
        self._totals = Counter(dict.fromkeys(("runs", "rounds", "degraded_decisions"), 0))
        self._actions: Counter[str] = Counter()
        self._stop_reasons: Counter[str] = Counter()
        self._run_ms: deque[float] = deque(maxlen=_TIMED_RUNS)
        self._decision_ms: deque[float] = deque(maxlen=_TIMED_RUNS)
        self._scores = {kind: [0] * 10 for kind in ("continue", "allow", "expand", "answer")}

    def _receive(self, event: Event) -> None:
        self._totals["runs"] += event.HasField("run_started")
        if event.HasField("run_finished"):
            self._stop_reasons[enum_word(StopReason, event.run_finished.stop_reason)] += 1
            self._run_ms.append(event.run_finished.stats.elapsed_ms)
        if not event.HasField("decision_received"):
            return
        decision = event.decision_received
        scores = [(kind, item.score) for kind in ("allow", "expand", "answer") for item in getattr(decision, kind)]
        if not decision.more:
            self._decision_ms.append(decision.latency_ms)
            self._totals["degraded_decisions"] += bool(decision.degraded_reason)
            if not decision.answer_only:
                self._totals["rounds"] += 1
                self._actions[enum_word(Action, decision.action)] += 1
                scores.append(("continue", decision.continue_score))
        for kind, score in scores:
            self._scores[kind][min(max(int(score * 10), 0), 9)] += 1

    def summary(self) -> dict[str, Any]:
        """`scores` counts each kind's scores by tenths, from 0 to 1."""
        with self._lock:
            return {
                **self._totals,
                "actions": dict(self._actions),
                "stop_reasons": dict(self._stop_reasons),
                "run_ms": _spread(sorted(self._run_ms)),
                "decision_ms": _spread(sorted(self._decision_ms)),
                "scores": {kind: list(counts) for kind, counts in self._scores.items()},
            }

    def __str__(self) -> str:
        summary = self.summary()
        summary |= {f"{kind} scores by tenths": counts for kind, counts in summary.pop("scores").items()}
        return "\n".join(
            f"{name}: " + (", ".join(f"{k} {v}" for k, v in value.items()) if isinstance(value, dict) else str(value))
            for name, value in summary.items()
        )


def _spread(ordered: list[float]) -> dict[str, float]:
    places = {"median": 0.5, "p95": 0.95, "max": 1} if ordered else {}
    return {name: round(ordered[round(share * (len(ordered) - 1))], 1) for name, share in places.items()}
