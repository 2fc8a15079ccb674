"""Asks questions for a command, and prints what comes back."""

import json
import sys
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from jev_graph import Client, InvalidArgumentError, JevGraphError, Result
from jev_graph._console import Narrator, result_lines
from jev_graph_app.cli.output import note, print_json

INTERRUPTED = 130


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

    def ask(self, question: str, as_json: bool, quiet: bool) -> int:
        narrator, events, status = Narrator(), [], 0
        try:
            with closing(self.client.stream(question, **self.request)) as stream:
                for event in stream:
                    events.append(event)
                    for line in () if quiet else narrator.lines(event):
                        print(line, file=sys.stderr)
        except KeyboardInterrupt:
            status = INTERRUPTED
        result = Result.from_events(events)
        if as_json:
            print_json(result.to_dict())
        else:
            print(*result_lines(result), sep="\n")
        return status

    def ask_all(self, lines: Sequence[tuple[int, str]]) -> int:
        failures = 0
        warnings: dict[str, None] = {}
        for number, line in lines:
            try:
                result = self.client.explore(_question(number, line), **self.request)
                warnings |= dict.fromkeys(result.warnings)
                print_json(result.to_dict())
            except JevGraphError as error:
                failures += 1
                print_json({"error": {"reason": error.reason, "message": error.message}})
        for warning in warnings:
            note(f"Warning: {warning}")
        if failures:
            note(f"{failures} of {len(lines)} questions failed.")
        # Some questions failing is an outcome of the batch. All of them failing is an error.
        return int(0 < failures == len(lines))
