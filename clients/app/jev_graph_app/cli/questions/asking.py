"""Asks questions for a command, and prints what comes back."""

import json
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from jev_graph import (
    Client,
    InvalidArgumentError,
    JevGraphError,
    JsonlRecorder,
    MetricsSubscriber,
    Option,
    Reading,
    Result,
    TraceSubscriber,
)
from jev_graph_app.cli.output import note, print_json
from jev_graph_app.cli.questions.doubts import ask_which
from jev_graph_app.cli.questions.exporting import Exporter
from jev_graph_app.cli.questions.result_output import result_lines

INTERRUPTED = 130
_SHOWN_WARNINGS = 5


def _read_line(number: int, line: str) -> tuple[str, dict[str, Any]]:
    """A batch's question, and the options that the line gives it."""
    try:
        fields = json.loads(line)
        question = fields["question"]
    except (ValueError, KeyError, TypeError, RecursionError):
        question = None
    if not isinstance(question, str):
        raise InvalidArgumentError("BAD_QUESTION_FILE", f'line {number} is not a JSON object with a "question" text')
    own = {name: fields[name] for name in ("now", "time_zone", "choices") if fields.get(name) not in (None, "")}
    choices = own.get("choices", [])
    if not (isinstance(choices, list) and all(isinstance(choice, str) for choice in choices)):
        raise InvalidArgumentError("BAD_QUESTION_FILE", f'line {number}: "choices" is a list of ids of options')
    for name in ("now", "time_zone"):
        if not isinstance(own.get(name, ""), str):
            raise InvalidArgumentError("BAD_QUESTION_FILE", f'line {number}: "{name}" is text')
    return question, own


class _Asked(NamedTuple):
    """All that must be the same when a question is asked again with one more choice."""

    question: str = ""
    previous: Reading | None = None
    choices: tuple[str, ...] = ()


@dataclass
class Asker:
    """Its methods return the exit code. One that `prompts` asks the person about a doubt, and then asks again.

    With `in_repl`, an option is picked by a later call of `choose`, and not by a flag.
    """

    client: Client
    request: Mapping[str, Any]
    exporter: Exporter = field(default_factory=Exporter)
    quiet: bool = False
    prompts: bool = False
    in_repl: bool = False
    last: Result | None = None
    _asked: _Asked = field(default_factory=_Asked)

    def ask(self, question: str, as_json: bool = False, choices: Sequence[str] = ()) -> int:
        status = self._run(_Asked(question, self.last.context if self.last else None, tuple(choices)), as_json)
        assert self.last
        try:
            while self.prompts and not status and (option := ask_which(self.last)):
                status = self.choose(option)
        except KeyboardInterrupt:
            note("")
            status = INTERRUPTED
        self.exporter.write(self.last, self.quiet)
        return status

    def choose(self, option: Option) -> int:
        return self._run(self._asked._replace(choices=(*self._asked.choices, option.id)), as_json=False)

    def leans_on_previous(self) -> bool:
        """Whether the last question, asked alone, would not have been read as it was."""
        if not (self._asked.previous and self.last and self.last.reading):
            return False
        request = {name: value for name, value in self.request.items() if name not in ("steer", "pause_on")}
        try:
            alone = self.client.explore(self._asked.question, choices=self._asked.choices, **request).reading
        except JevGraphError:
            return True
        return not alone or alone.query != self.last.reading.query

    def show(self, result: Result) -> None:
        chosen = None if self.in_repl else self._asked.choices
        print(*result_lines(result, chosen, bool(self.request.get("explain"))), sep="\n", flush=True)

    def _run(self, asked: _Asked, as_json: bool) -> int:
        events, status = [], 0
        try:
            with closing(self.client.stream(**asked._asdict(), **self.request)) as stream:
                for event in stream:
                    events.append(event)
        except KeyboardInterrupt:
            note("")
            status = INTERRUPTED
        self.last, self._asked = Result.from_events(events), asked
        if as_json:
            print_json(self.last.to_dict())
        else:
            self.show(self.last)
        return status

    def ask_all(self, lines: Sequence[tuple[int, str]]) -> int:
        failures = 0
        warnings: Counter[str] = Counter()
        for number, line in lines:
            try:
                question, own = _read_line(number, line)
                result = self.client.explore(question, **{**self.request, **own})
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
