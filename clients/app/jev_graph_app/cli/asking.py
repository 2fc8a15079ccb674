"""Asks questions for a command, and prints what comes back."""

import json
import sys
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jev_graph import Client, InvalidArgumentError, JevGraphError, Result
from jev_graph._console import Narrator, escaped, result_lines

INTERRUPTED = 130


def print_json(value: object) -> None:
    # JSON is UTF-8 whatever the terminal's encoding.
    sys.stdout.flush()
    sys.stdout.buffer.write(escaped(json.dumps(value, ensure_ascii=False)).encode() + b"\n")
    sys.stdout.buffer.flush()


def read_batch(path: Path) -> list[tuple[int, str]]:
    """The lines that are not blank, with their numbers."""
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeDecodeError:
        raise InvalidArgumentError("BAD_QUESTION_FILE", f"{path} is not UTF-8 text: save it as UTF-8") from None
    except OSError as error:
        raise InvalidArgumentError("BAD_QUESTION_FILE", f"cannot read {path}: {error.strerror}") from None
    return [(number, line) for number, line in enumerate(lines, 1) if line.strip()]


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
        for number, line in lines:
            try:
                print_json(self.client.explore(_question(number, line), **self.request).to_dict())
            except JevGraphError as error:
                failures += 1
                print_json({"error": {"reason": error.reason, "message": error.message}})
        if failures:
            print(f"{failures} of {len(lines)} questions failed.", file=sys.stderr)
        # Some questions failing is an outcome of the batch. All of them failing is an error.
        return int(0 < failures == len(lines))
