"""jev-graph fit, eval and calibrate"""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from jev_graph_app.cli import options

_QUESTIONS = 'JSON Lines, each with a "question" and its "answers".'


def fit(
    context: typer.Context,
    examples: Annotated[Path, Argument(metavar="EXAMPLES", help=_QUESTIONS)],
    out: Annotated[Path, Option(metavar="FILE", help="Where to write the profile.")],
    graph: options.Graph = "",
    json: options.Json = False,
    quiet: options.Quiet = False,
) -> None:
    """Learn a profile from questions and their answers, for --profile."""
    from explorer_service.evaluation import fitting
    from explorer_service.evaluation.examples import read_examples
    from jev_graph._shared.files import write_atomically
    from jev_graph_app.cli import output, reports
    from jev_graph_app.cli.connecting import Target

    if out.resolve() in (examples.resolve(), Path(graph).resolve()):
        raise typer.BadParameter("--out would overwrite an input")
    cases, track = read_examples(examples), output.silently if quiet else output.track
    with Target(context.obj, graph, decider="local").session(profile=None, profiles={}) as session:
        outcome = session._on_bench({}, lambda bench: fitting.fit(bench, cases, track))
    write_atomically(out, outcome.profile.to_json())
    reports.print_fit(outcome, out, json)


def evaluate(
    context: typer.Context,
    questions: Annotated[Path, Argument(metavar="QUESTIONS", help=_QUESTIONS)],
    graph: options.Graph = "",
    decider: options.Decider = None,
    probe: options.Probe = None,
    profile: options.Profile = None,
    max_nodes: options.MaxNodes = None,
    max_rounds: options.MaxRounds = None,
    max_depth: options.MaxDepth = None,
    limit: Annotated[int | None, Option(min=1, metavar="N", help="Use only the first N questions.")] = None,
    baselines: Annotated[bool, Option(help="Also run breadth-first search and PageRank.")] = True,
    decisions: Annotated[Path | None, Option(metavar="FILE", help="Write labelled decisions, for calibrate.")] = None,
    json: options.Json = False,
    quiet: options.Quiet = False,
    jev_log: options.JevLog = None,
    no_jev_log: options.NoJevLog = False,
) -> None:
    """Measure a decider on questions with known answers, and list its failures by cause."""
    from explorer_service.evaluation import measuring
    from explorer_service.evaluation.examples import read_examples
    from jev_graph._shared.files import write_atomically
    from jev_graph_app.cli import output, reports
    from jev_graph_app.cli.connecting import Target, given

    if decisions and decisions.resolve() in (questions.resolve(), Path(graph).resolve()):
        raise typer.BadParameter("--decisions would overwrite an input")
    cases, track = read_examples(questions)[:limit], output.silently if quiet else output.track
    request = given(probe_score=probe, max_nodes=max_nodes, max_rounds=max_rounds, max_depth=max_depth)
    with Target(context.obj, graph, "", decider, probe, profile, jev_log, no_jev_log).session() as session:
        report = session._on_bench(
            request, lambda bench: measuring.evaluate(bench, cases, baselines, bool(decisions), track)
        )
    reports.print_evaluation(report, len(cases), json)
    if decisions:
        write_atomically(decisions, "".join(decision.model_dump_json() + "\n" for decision in report.decisions))


def calibrate(
    context: typer.Context,
    decisions: Annotated[
        Path,
        Argument(metavar="DECISIONS", help='JSON Lines of "kind", "score" and "label", as eval --decisions writes.'),
    ],
    plot: Annotated[Path | None, Option(metavar="FILE", help="Draw the curves as .png, .svg or .pdf.")] = None,
    json: options.Json = False,
) -> None:
    """Suggest thresholds from labelled decisions."""
    from explorer_service.evaluation import calibration
    from explorer_service.evaluation.plot import draw_curves
    from jev_graph import InvalidArgumentError
    from jev_graph._shared.files import write_atomically
    from jev_graph_app._config import load_config
    from jev_graph_app.cli import reports
    from service_runtime.json_lines import read_models

    if plot and plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise typer.BadParameter("--plot must end in .png, .svg or .pdf")
    rows = read_models(decisions, calibration.Labelled, "BAD_DECISION_FILE")
    decider, *others = sorted({row.decider for row in rows})
    if others:
        raise InvalidArgumentError("BAD_DECISION_FILE", f"{decisions} mixes the deciders {decider} and {others[0]}")
    section = decider if decider in ("local", "rules", "probe") else "jev"
    calibrations = calibration.calibrate(rows, getattr(load_config(context.obj), section))
    reports.print_calibration(calibrations, section, json)
    if plot:
        write_atomically(plot, draw_curves(calibrations, plot.suffix.lower()[1:]))
