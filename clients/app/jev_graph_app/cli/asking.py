"""Asks questions for a command, and prints what comes back."""

import json
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from jev_graph import (
    Client,
    InvalidArgumentError,
    JevGraphError,
    JsonlRecorder,
    MetricsSubscriber,
    Result,
    TraceSubscriber,
)
from jev_graph_app.cli.exporting import Exporter
from jev_graph_app.cli.output import note, print_json
from jev_graph_app.cli.result_output import result_lines

INTERRUPTED = 130
_SHOWN_WARNINGS = 5


def _question(number: int, line: str) -> str:
    try:
        question = json.loads(line)["question"]
    except (ValueError, KeyError, TypeError, RecursionError):
        question = None
    if not isinstance(question, str):
        raise InvalidArgumentError("BAD_QUESTION_FILE", f'line {number} is not a JSON object with a "question" text')
    return question


@dataclass
class Asker:
    """Its methods return the exit code."""

    client: Client
    request: Mapping[str, Any]
    exporter: Exporter = field(default_factory=Exporter)
    quiet: bool = False
    last: Result | None = None

    def ask(self, question: str, as_json: bool = False) -> int:
        events, status = [], 0
        previous = self.last.context if self.last else None
        try:
            with closing(self.client.stream(question, previous=previous, **self.request)) as stream:
                for event in stream:
                    events.append(event)
        except KeyboardInterrupt:
            note("")
            status = INTERRUPTED
        self.last = result = Result.from_events(events)
        if as_json:
            print_json(result.to_dict())
        else:
            print(*result_lines(result), sep="\n")
        self.exporter.write(result, self.quiet)
        return status

    def ask_all(self, lines: Sequence[tuple[int, str]]) -> int:
        failures = 0
        warnings: Counter[str] = Counter()
        for number, line in lines:
            try:
                result = self.client.explore(_question(number, line), **self.request)
                warnings.update(result.warnings)
            except JevGraphError as error:
                failures += 1
                print_json({"error": {"reason": error.reason, "message": error.message}})
            else:
                print_json(result.to_dict())
                self.exporter.write(result, quiet=True)
        for warning, _ in warnings.most_common(_SHOWN_WARNINGS):
            note(f"Warning: {warning}")
        if len(warnings) > _SHOWN_WARNINGS:
            note(f"The results list {len(warnings) - _SHOWN_WARNINGS} more warnings.")
        if failures:
            note(f"{failures} of {len(lines)} questions failed.")
        # Some questions failing is an outcome of the batch. All of them failing is an error.
        return int(0 < failures == len(lines))


def report_subscribers(client: Client, summaries: bool) -> int:
    """What the subscribers of a closed client found and missed. A recording with a gap makes the exit code 1."""
    status = 0
    for subscription in client.subscriptions:
        subscriber, error = subscription.subscriber, subscription.last_error
        name = getattr(subscriber, "__name__", type(subscriber).__name__)
        if summaries and isinstance(subscriber, TraceSubscriber | MetricsSubscriber):
            print(subscriber, file=sys.stderr)
        if subscription.dropped:
            note(f"Warning: the subscriber {name} was too slow, and missed {subscription.dropped} events.")
        if error:
            note(f"Warning: the subscriber {name} failed on {subscription.failures} events: {error!r}")
            status |= isinstance(subscriber, JsonlRecorder)
    return status
