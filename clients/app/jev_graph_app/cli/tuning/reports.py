"""Prints what fit, eval and calibrate found."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import yaml

from explorer_service.evaluation.learning.fitting import Fit
from explorer_service.evaluation.measures.calibration import Calibration, Confusion, Kind, suggested_settings
from explorer_service.evaluation.measures.figures import Figures
from explorer_service.evaluation.measures.marks import Whole, curve, whole
from explorer_service.evaluation.measures.measuring import Report, Tally
from jev_graph._shared.terminal import counted, escaped
from jev_graph_app.cli.output import note, print_json, print_table
from service_runtime.language.spelling import quote

_SHOWN = 5
_BARS = "▁▂▃▄▅▆▇█"


def _print_figures(figures: Mapping[str, Figures]) -> None:
    rows = [[name, *(f"{x:.3f}" for x in row[:3]), *(f"{x:.1f}" for x in row[3:])] for name, row in figures.items()]
    print_table(["", "hits1", "f1", "recall", "nodes", "rounds", "requests", "tokens", "degraded", "ms"], rows)


def _print_whole(figures: Mapping[str, Whole]) -> None:
    rows = [[name, *(f"{share:.3f}" for share in row)] for name, row in figures.items()]
    print_table(["whole answers", "right", "declined", "wrong", "precision", "calibration error"], rows)


def print_fit(fit: Fit, path: Path, as_json: bool) -> None:
    trials = {"untrained": fit.untrained, "fitted": fit.fitted} if fit.untrained and fit.fitted else {}
    if as_json:
        counts = {"examples": fit.profile.examples, "held_out": fit.held_out}
        scores = {name: each.figures._asdict() | each.whole._asdict() for name, each in trials.items()}
        print_json({**counts, **scores, "unexplained": [example.question for example in fit.unexplained]})
        return
    print(f"Wrote {escaped(str(path))}, learned from {fit.profile.examples} examples.")
    if fit.unexplained:
        print(f"No path or reading explains {len(fit.unexplained)} more, such as {quote(fit.unexplained[0].question)}.")
    if trials:
        print(f"On {fit.held_out} examples held out of a trial fit:")
        _print_figures({name: each.figures for name, each in trials.items()})
        print()
        _print_whole({name: each.whole for name, each in trials.items()})
    else:
        print("There are too few examples to hold any out, so the profile is unscored.")


def _spending(tally: Tally, price: float) -> dict[str, float]:
    """Means for a question. `price` is of a million tokens."""
    requests, tokens = tally.requests / len(tally.marks), tally.tokens / len(tally.marks)
    return {"model_requests": requests, "input_tokens": tokens, "cost": tokens * price / 1e6}


def _print_spending(report: Report, price: float) -> None:
    rows = []
    for name, tally in report.tallies.items():
        requests, tokens, cost = _spending(tally, price).values()
        rows.append([name, f"{requests:.2f}", f"{tokens:.0f}", f"${cost:.6f}", f"${cost * len(tally.marks):.4f}"])
    print_table(["for a question", "requests", "tokens", "cost", "cost of all"], rows)
    print(f"Costs are at ${price:g} a million input tokens (--price).")


def print_evaluation(report: Report, price: float, as_json: bool) -> None:
    for warning in report.warnings:
        note(f"Warning: {warning}")
    causes, questions = dict(Counter(failure.cause for failure in report.failures).most_common()), len(report.marks)
    if as_json:
        figures = {name: row._asdict() for name, row in report.figures.items()}
        answers = whole(report.marks)._asdict() | {"curve": [point._asdict() for point in curve(report.marks)]}
        failures = [asdict(failure) for failure in report.failures]
        deciders = {name: whole(each.marks)._asdict() | _spending(each, price) for name, each in report.tallies.items()}
        picked = whole(report.picked)._asdict() | {"picks": dict(report.picks)} if report.picked else None
        scores = {"figures": figures, "whole": answers, "deciders": deciders, "picked": picked}
        print_json({"questions": questions, **scores, "causes": causes, "failures": failures})
        return
    print(f"Means over {questions} questions; ms is the median.")
    _print_figures(report.figures)
    print()
    wholes = {name: whole(tally.marks) for name, tally in report.tallies.items()}
    _print_whole(wholes | ({f"{next(iter(wholes))}, after picks": whole(report.picked)} if report.picked else {}))
    for picks, count in sorted(report.picks.items()):
        print(f"Right after {counted(picks, 'pick')}: {count}")
    if any(tally.requests for tally in report.tallies.values()):
        print()
        _print_spending(report, price)
    for cause, count in causes.items():
        print(f"\n{cause}: {count}" + (f" (--json lists all; here are {_SHOWN})" if count > _SHOWN else ""))
        for failure in [failure for failure in report.failures if failure.cause == cause][:_SHOWN]:
            expected, got = (
                quote(each) if each else "nothing" for each in ("".join(failure.expected[:1]), failure.got)
            )
            print(f"  {quote(failure.question)}: expected {expected}, got {got}")


def _confusion_dict(point: Confusion) -> dict[str, Any]:
    return {
        **point._asdict(),
        **{name: getattr(point, name) for name in ("accuracy", "balanced", "precision", "recall")},
    }


def print_calibration(calibrations: dict[Kind, Calibration], section: str, precision: float, as_json: bool) -> None:
    settings, answers = {section: suggested_settings(calibrations)}, calibrations.get("confidence")
    if answers and answers.suggested:
        settings["reader"] = {"min_confidence": answers.suggested.threshold}
    if as_json:
        kinds = {
            kind: {
                "current": _confusion_dict(c.current),
                "suggested": c.suggested and _confusion_dict(c.suggested),
                "ambiguous_band": c.band,
                "curve": [*map(_confusion_dict, c.curve)],
            }
            for kind, c in calibrations.items()
        }
        print_json({"kinds": kinds, "settings": settings})
        return
    print_table(
        ["kind", "", "threshold", "true yes", "false yes", "false no", "true no", "accuracy", "balanced"],
        [
            [
                kind,
                name,
                f"{point.threshold:.2f}",
                *map(str, point[1:]),
                f"{point.accuracy:.3f}",
                f"{point.balanced:.3f}",
            ]
            for kind, c in calibrations.items()
            for name, point in (("current", c.current), ("suggested", c.suggested))
            if point
        ],
    )
    print("\nBalanced accuracy from 0.5 to 1, at thresholds from 0 to 1:")
    for kind, c in ((kind, c) for kind, c in calibrations.items() if c is not answers):
        bars = "".join(_BARS[max(round((point.balanced - 0.5) * 14), 0)] for point in c.curve[::2])
        band = f"ambiguous from {c.band[0]:.2f} to {c.band[1]:.2f}" if c.band else "no ambiguous band"
        print(f"{kind:9}{bars}  {band}" if c.suggested else f"{kind:9}every label is the same, so nothing is suggested")
    if answers and (point := answers.suggested):
        given = f"{point.true_yes + point.false_yes} of {sum(point[1:])} questions are answered"
        print(f"\nAt a min_confidence of {point.threshold:.2f}, {given}, with a precision of {point.precision:.3f}.")
    elif answers:
        print(f"\nNo min_confidence gives a precision of {precision:g} on these examples.")
    print("\n# Suggested settings\n" + yaml.safe_dump(settings, default_flow_style=False, sort_keys=False), end="")
