"""Prints what fit, eval and calibrate found."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import yaml

from explorer_service.evaluation.calibration import Calibration, Confusion, Kind, suggested_settings
from explorer_service.evaluation.figures import Figures
from explorer_service.evaluation.fitting import Fit
from explorer_service.evaluation.measuring import Report
from jev_graph._shared.terminal import escaped
from jev_graph_app.cli.output import note, print_json, print_table
from service_runtime.spelling import quote

_SHOWN = 5
_BARS = "▁▂▃▄▅▆▇█"


def _print_figures(figures: Mapping[str, Figures]) -> None:
    rows = [[name, *(f"{x:.3f}" for x in row[:3]), *(f"{x:.1f}" for x in row[3:])] for name, row in figures.items()]
    print_table(["", "hits1", "f1", "recall", "nodes", "rounds", "requests", "tokens", "degraded", "ms"], rows)


def print_fit(fit: Fit, path: Path, as_json: bool) -> None:
    figures = {"untrained": fit.untrained, "fitted": fit.fitted} if fit.untrained and fit.fitted else {}
    if as_json:
        counts = {"examples": fit.profile.examples, "held_out": fit.held_out}
        scores = {name: row._asdict() for name, row in figures.items()}
        print_json({**counts, **scores, "unexplained": [example.question for example in fit.unexplained]})
        return
    print(f"Wrote {escaped(str(path))}, learned from {fit.profile.examples} examples.")
    if fit.unexplained:
        print(f"No path explains {len(fit.unexplained)} more, such as {quote(fit.unexplained[0].question)}.")
    if figures:
        print(f"On {fit.held_out} examples held out of a trial fit:")
        _print_figures(figures)
    else:
        print("There are too few examples to hold any out, so the profile is unscored.")


def print_evaluation(report: Report, questions: int, as_json: bool) -> None:
    for warning in report.warnings:
        note(f"Warning: {warning}")
    causes = dict(Counter(failure.cause for failure in report.failures).most_common())
    if as_json:
        figures = {name: row._asdict() for name, row in report.figures.items()}
        failures = [asdict(failure) for failure in report.failures]
        print_json({"questions": questions, "figures": figures, "causes": causes, "failures": failures})
        return
    print(f"Means over {questions} questions; ms is the median.")
    _print_figures(report.figures)
    for cause, count in causes.items():
        print(f"\n{cause}: {count}" + (f" (--json lists all; here are {_SHOWN})" if count > _SHOWN else ""))
        for failure in [failure for failure in report.failures if failure.cause == cause][:_SHOWN]:
            print(f"  {quote(failure.question)}: expected {quote(failure.expected[0])}, got {quote(failure.got)}")


def _confusion_dict(point: Confusion) -> dict[str, Any]:
    return {
        **point._asdict(),
        **{name: getattr(point, name) for name in ("accuracy", "balanced", "precision", "recall")},
    }


def print_calibration(calibrations: dict[Kind, Calibration], section: str, as_json: bool) -> None:
    settings = {section: suggested_settings(calibrations)}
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
    for kind, c in calibrations.items():
        bars = "".join(_BARS[max(round((point.balanced - 0.5) * 14), 0)] for point in c.curve[::2])
        band = f"ambiguous from {c.band[0]:.2f} to {c.band[1]:.2f}" if c.band else "no ambiguous band"
        print(f"{kind:9}{bars}  {band}" if c.suggested else f"{kind:9}every label is the same, so nothing is suggested")
    print("\n# Suggested settings\n" + yaml.safe_dump(settings, default_flow_style=False, sort_keys=False), end="")
