"""Measures a decider on examples, beside the baselines, and Jev beside the local decider."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from explorer_service.evaluation.bench import Bench, Outcome, Track
from explorer_service.evaluation.examples import Example
from explorer_service.evaluation.measures.baselines import BASELINES, retrieve
from explorer_service.evaluation.measures.calibration import Labelled
from explorer_service.evaluation.measures.diagnosis import cause, labelled_decisions, stage
from explorer_service.evaluation.measures.figures import Figures, mean_figures, measure
from explorer_service.evaluation.measures.marks import Mark, mark
from explorer_service.evaluation.measures.picking import Picker
from jev_graph import NodeCell, Result
from jev_graph._shared.client import value_text


@dataclass(frozen=True)
class Failure:
    cause: str
    question: str
    expected: list[str]
    got: str


@dataclass
class Tally:
    """One decider's whole answers, and what it sent to a model for them."""

    marks: list[Mark] = field(default_factory=list)
    requests: int = 0
    tokens: int = 0

    def add(self, example: Example, outcome: Outcome) -> None:
        self.marks.append(mark(example, outcome))
        self.requests += outcome.result.stats.model_requests
        self.tokens += outcome.result.stats.input_tokens


@dataclass
class Report:
    """`measured` is by retriever and `tallies` by decider, the chosen decider first.

    `picked` are the marks once a person has answered the doubts, and `picks` counts the questions that this made right,
    by their number of picks. One report may gather the examples of several graphs.
    """

    measured: dict[str, list[Figures]] = field(default_factory=dict)
    tallies: dict[str, Tally] = field(default_factory=dict)
    picked: list[Mark] = field(default_factory=list)
    picks: Counter[int] = field(default_factory=Counter)
    failures: list[Failure] = field(default_factory=list)
    decisions: list[Labelled] = field(default_factory=list)
    warnings: dict[str, None] = field(default_factory=dict)

    @property
    def marks(self) -> list[Mark]:
        return next(iter(self.tallies.values())).marks

    @property
    def figures(self) -> dict[str, Figures]:
        return {name: mean_figures(rows) for name, rows in self.measured.items()}


async def evaluate(
    bench: Bench,
    examples: Sequence[Example],
    baselines: bool,
    label: bool,
    track: Track,
    report: Report,
    picker: Picker | None = None,
) -> None:
    plan = bench.start(Example(question="?", answers=frozenset())).plan
    for example in track(examples, "Exploring"):
        repeating = bench.repeating()
        outcome = await repeating.run(example)
        figures, marked = measure(example, outcome.result), mark(example, outcome)
        report.measured.setdefault(plan.decider_name, []).append(figures)
        report.tallies.setdefault(plan.decider_name, Tally()).add(example, outcome)
        if plan.decider_name == "jev":
            report.tallies.setdefault("local", Tally()).add(example, await repeating.run(example, decider="local"))
        if picker:
            choices, last = await picker.play(repeating, example, outcome)
            report.picked.append(mark(example, last))
            report.picks.update([len(choices)] if choices else [])
        report.warnings |= dict.fromkeys(
            each for each in outcome.result.warnings if each not in outcome.conclusion.warnings
        )
        by_path = example.rows is None and bool(example.answers)
        missed = not figures.hits1 if by_path else marked.verdict != "right"
        gold = await bench.meant(example) if by_path and (label or missed) else None
        if label and gold:
            report.decisions += labelled_decisions(example, outcome, gold, bench.finder)
        if label and outcome.result.reading:
            score, asked = outcome.result.confidence, example.question
            report.decisions.append(
                Labelled(
                    kind="confidence", score=score, label=marked.guessed, decider=plan.decider_name, question=asked
                )
            )
        if missed:
            why = (
                cause(example, outcome, gold)
                if gold and outcome.result.outcome != "unsure"
                else stage(example, outcome, marked)
            )
            report.failures.append(Failure(why, example.question, sorted(example.answers), _first(outcome)))
        for name, baseline in BASELINES.items() if baselines else ():
            result = Result()
            if outcome.result.seeds:
                result = await retrieve(baseline, bench.graph(), example.question, plan.settings.max_nodes)
            report.measured.setdefault(name, []).append(measure(example, result))


def _first(outcome: Outcome) -> str:
    result = outcome.result
    if outcome.error or result.answers or not (result.table and result.table.rows):
        return outcome.error.message if outcome.error else "".join(answer.text for answer in result.answers[:1])
    return ", ".join(cell.name if isinstance(cell, NodeCell) else value_text(cell) for cell in result.table.rows[0])
