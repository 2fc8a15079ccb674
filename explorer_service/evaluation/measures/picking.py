"""Plays a person who knows what they meant, and answers a declined question's doubts."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from explorer_service.answering.doubting.aspects import read_pin
from explorer_service.answering.readings import Readings
from explorer_service.evaluation.bench import Bench, Outcome
from explorer_service.evaluation.examples import Example
from explorer_service.evaluation.measures.marks import mark
from explorer_service.evaluation.measures.rows import same_rows
from explorer_service.reading.linking.links import MOST_WORDS

# The person reads no further down a doubt's options than this.
MOST_OPTIONS = 5


class Picked(NamedTuple):
    choices: tuple[str, ...]
    outcome: Outcome


@dataclass(frozen=True)
class Picker:
    """Makes up to `picks` picks, each in one of the result's first `doubts` doubts, or in any of them."""

    picks: int
    doubts: int | None = None

    async def play(self, bench: Bench, example: Example, outcome: Outcome) -> Picked:
        """The fewest picks that lead to the example's rows. If none do, the person picks nothing."""
        unpicked = Picked((), outcome)
        asked = [unpicked] if mark(example, outcome).verdict == "declined" else []
        for number in range(1, self.picks + 1):
            tries = [
                (not _may_give(example, each.outcome, choice), (*each.choices, choice))
                for each in asked
                for choice in self._options(each.outcome)
                if choice not in each.choices
            ]
            asked = []
            for is_far, choices in sorted(tries, key=lambda each: each[0]):
                # Trying every pair of options would take hundreds of runs for one question.
                if is_far and number == self.picks:
                    break
                picked = Picked(choices, await bench.run(example, choices=choices))
                verdict = mark(example, picked.outcome).verdict
                if verdict == "right":
                    return picked
                asked += [picked] if verdict == "declined" else []
        return unpicked

    def _options(self, outcome: Outcome) -> Iterator[str]:
        return (option.id for doubt in outcome.result.doubts[: self.doubts] for option in doubt.options[:MOST_OPTIONS])


def _may_give(example: Example, outcome: Outcome, choice: str) -> bool:
    """Whether a reading that was tried has the rows and fits the choice. Picking a node changes every reading."""
    if not isinstance(readings := outcome.inquiry, Readings) or (pin := read_pin(choice, MOST_WORDS)).node:
        return True
    return any(
        each.table is not None and pin.admits(each.aspects) and same_rows(each.table, example.table)
        for each in readings.pool.candidates
    )
