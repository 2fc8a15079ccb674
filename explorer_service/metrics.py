"""The explorer's Prometheus metrics, taken from the events that it streams."""

from prometheus_client import Counter, Gauge, Histogram

from jev_graph import Event
from jev_graph._shared.wire import enum_word
from jev_graph.v1.event_pb2 import Action, Outcome, StopReason
from service_runtime.serving.metrics import REGISTRY, SECONDS


def _counter(name: str, meaning: str, *labels: str) -> Counter:
    return Counter(f"jev_graph_{name}", meaning, ["decider", *labels], registry=REGISTRY)


def _histogram(name: str, meaning: str, buckets: tuple[float, ...], *labels: str) -> Histogram:
    return Histogram(f"jev_graph_{name}", meaning, ["decider", *labels], buckets=buckets, registry=REGISTRY)


RUNS_IN_FLIGHT = Gauge("jev_graph_runs_in_flight", "Explorations under way, or waiting to start.", registry=REGISTRY)
_RUNS = _counter("runs", "Finished runs.", "stop_reason")
_OUTCOMES = _counter("outcomes", "Finished runs by what came of the question.", "outcome")
_ROUNDS = _histogram("rounds", "Rounds in a run.", (1, 2, 3, 4, 5, 6, 8, 16, 32))
_ACTIONS = _counter("actions", "Decisions by what they said to do.", "action")
_DEGRADED = _counter("degraded_decisions", "Decisions made by a fallback.")
_MODEL_SECONDS = _histogram("model_seconds", "Time that a decision took.", SECONDS)
_REQUESTS = _counter("model_requests", "Requests to a hosted model.")
_TOKENS = _counter("input_tokens", "Input tokens billed by a hosted model.")
_SCORES = _histogram("scores", "The decider's scores.", tuple(tenth / 10 for tenth in range(1, 11)), "kind")


def observe(decider: str, event: Event) -> None:
    kind = event.WhichOneof("kind")
    if kind == "decision_received":
        decision = event.decision_received
        if not decision.more:
            _MODEL_SECONDS.labels(decider).observe(decision.latency_ms / 1000)
            _DEGRADED.labels(decider).inc(bool(decision.degraded_reason))
            if not decision.answer_only:
                _ACTIONS.labels(decider, enum_word(Action, decision.action)).inc()
                _SCORES.labels(decider, "continue").observe(decision.continue_score)
        for name in () if decision.degraded_reason else ("allow", "expand", "answer"):
            histogram = _SCORES.labels(decider, name)
            for scored in getattr(decision, name):
                histogram.observe(scored.score)
    elif kind == "run_finished":
        _RUNS.labels(decider, enum_word(StopReason, event.run_finished.stop_reason)).inc()
        _OUTCOMES.labels(decider, enum_word(Outcome, event.run_finished.outcome)).inc()
        _SCORES.labels(decider, "confidence").observe(event.run_finished.confidence)
        _ROUNDS.labels(decider).observe(event.run_finished.stats.rounds)


def count_spending(decider: str, requests: int, tokens: int) -> None:
    """Apart from the events, since a cancelled run is billed too."""
    _REQUESTS.labels(decider).inc(requests)
    _TOKENS.labels(decider).inc(tokens)
