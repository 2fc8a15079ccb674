"""Measures a decider on examples, beside the baselines."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from explorer_service.evaluation.baselines import BASELINES, retrieve
from explorer_service.evaluation.bench import Bench, Track
from explorer_service.evaluation.calibration import Labelled
from explorer_service.evaluation.diagnosis import cause, labelled_decisions
from explorer_service.evaluation.examples import Example
from explorer_service.evaluation.figures import Figures, mean_figures, measure
from jev_graph import Result


@dataclass(frozen=True)
class Failure:
    cause: str
    question: str
    expected: list[str]
    got: str


@dataclass
class Report:
    """`figures` are by retriever, the decider first."""

    figures: dict[str, Figures] = field(default_factory=dict)
    failures: list[Failure] = field(default_factory=list)
    decisions: list[Labelled] = field(default_factory=list)
    warnings: dict[str, None] = field(default_factory=dict)


async def evaluate(bench: Bench, examples: Sequence[Example], baselines: bool, label: bool, track: Track) -> Report:
    plan = bench.start(Example(question="?", answers=examples[0].answers)).plan
    report = Report()
    rows: dict[str, list[Figures]] = {name: [] for name in (plan.decider_name, *(BASELINES if baselines else ()))}
    for example in track(examples, "Exploring"):
        outcome = await bench.run(example)
        figures = measure(example, outcome.result)
        rows[plan.decider_name].append(figures)
        report.warnings |= dict.fromkeys(outcome.result.warnings)
        if label or not figures.hits1:
            gold = await bench.meant(example)
            if label:
                report.decisions += labelled_decisions(example, outcome, gold, bench.finder)
            if not figures.hits1:
                got = outcome.error.message if outcome.error else "".join(a.text for a in outcome.result.answers[:1])
                report.failures.append(
                    Failure(cause(example, outcome, gold), example.question, sorted(example.answers), got)
                )
        for name, baseline in BASELINES.items() if baselines else ():
            result = (
                Result()
                if outcome.error
                else await retrieve(baseline, bench.graph(), example.question, plan.settings.max_nodes)
            )
            rows[name].append(measure(example, result))
    report.figures = {name: mean_figures(figures) for name, figures in rows.items()}
    return report
