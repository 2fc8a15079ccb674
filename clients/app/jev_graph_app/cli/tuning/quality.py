"""jev-graph fit, eval and calibrate"""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from jev_graph_app.cli import options

_QUESTIONS = 'JSON Lines, each with a "question" and its "answers" or "rows".'
# TypeSafe's price for Jev, in US dollars a million input tokens.
_PRICE = 0.042
_Plot = Annotated[Path | None, Option(metavar="FILE", help="Draw the curves as .png, .svg or .pdf.")]


def _image_format(plot: Path | None) -> str:
    if plot and plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise typer.BadParameter("--plot must end in .png, .svg or .pdf")
    return plot.suffix.lower()[1:] if plot else ""


def fit(
    context: typer.Context,
    examples: Annotated[Path, Argument(metavar="EXAMPLES", help=_QUESTIONS)],
    out: Annotated[Path, Option(metavar="FILE", help="Where to write the profile.")],
    graph: options.Graph = "",
    again: Annotated[bool, Option("--again", help="EXAMPLES is a profile: learn from those that it keeps.")] = False,
    json: options.Json = False,
    quiet: options.Quiet = False,
) -> None:
    """Learn a profile from questions and their answers, for --profile."""
    from explorer_service.evaluation.examples import read_examples
    from explorer_service.evaluation.learning import fitting
    from jev_graph._shared.files import write_atomically
    from jev_graph_app.cli import output
    from jev_graph_app.cli.connecting import Target
    from jev_graph_app.cli.tuning import reports

    if out.resolve() in (examples.resolve(), Path(graph).resolve()):
        raise typer.BadParameter("--out would overwrite an input")
    cases = fitting.kept_examples(examples) if again else read_examples(examples)
    track = output.silently if quiet else output.track
    with Target(context.obj, graph, decider="local").session(profile=None, profiles={}) as session:
        outcome = session._on_bench({}, lambda bench: fitting.fit(bench, cases, track))
    write_atomically(out, outcome.profile.to_json())
    reports.print_fit(outcome, out, json)


def evaluate(
    context: typer.Context,
    questions: Annotated[list[Path], Argument(metavar="QUESTIONS...", help=_QUESTIONS)],
    graph: options.Graph = "",
    definitions: options.Definitions = None,
    defined: Annotated[bool, Option("--defined", help='Also use the file that a line names in "definitions".')] = False,
    tenant: options.Tenant = None,
    decider: options.Decider = None,
    probe: options.Probe = None,
    profile: options.Profile = None,
    now: options.Now = None,
    time_zone: options.TimeZone = None,
    picks: Annotated[
        int | None, Option(min=1, max=3, metavar="N", help="Also play a person who settles doubts in up to N picks.")
    ] = None,
    doubts: Annotated[
        int | None, Option(min=1, metavar="N", help="That person reads only a result's first N doubts.")
    ] = None,
    price: Annotated[
        float, Option(min=0, metavar="FLOAT", help="What a million input tokens cost, in US dollars.")
    ] = _PRICE,
    min_confidence: options.MinConfidence = None,
    max_nodes: options.MaxNodes = None,
    max_rounds: options.MaxRounds = None,
    max_depth: options.MaxDepth = None,
    limit: Annotated[int | None, Option(min=1, metavar="N", help="Use only the first N questions.")] = None,
    baselines: Annotated[bool, Option(help="Also run breadth-first search and PageRank.")] = True,
    decisions: Annotated[Path | None, Option(metavar="FILE", help="Write labelled decisions, for calibrate.")] = None,
    plot: _Plot = None,
    json: options.Json = False,
    quiet: options.Quiet = False,
    jev_log: options.JevLog = None,
    no_jev_log: options.NoJevLog = False,
) -> None:
    """Measure a decider on questions with known answers, and list its failures by cause."""
    from explorer_service.evaluation.examples import Example, read_examples
    from explorer_service.evaluation.measures import measuring
    from explorer_service.evaluation.measures.marks import curve
    from explorer_service.evaluation.measures.picking import Picker
    from explorer_service.evaluation.measures.plot import draw_precision
    from jev_graph._shared.files import write_atomically
    from jev_graph_app.cli import output
    from jev_graph_app.cli.connecting import Target, given
    from jev_graph_app.cli.tuning import reports

    if decisions and decisions.resolve() in (*(path.resolve() for path in questions), Path(graph).resolve()):
        raise typer.BadParameter("--decisions would overwrite an input")
    if doubts and not picks:
        raise typer.BadParameter("--doubts goes with --picks")
    image_format, track = _image_format(plot), output.silently if quiet else output.track
    cases = [(path, example) for path in questions for example in read_examples(path)][:limit]
    by_graph: dict[tuple[str, tuple[Path, ...]], list[Example]] = {}
    for path, example in cases:
        source = graph or (str(path.parent / example.graph) if example.graph else "")
        own: tuple[Path, ...] = (path.parent / example.definitions,) if defined and example.definitions else ()
        by_graph.setdefault((source, own), []).append(example)
    request = given(
        tenant=tenant,
        probe_score=probe,
        now=now,
        time_zone=time_zone,
        min_confidence=min_confidence,
        max_nodes=max_nodes,
        max_rounds=max_rounds,
        max_depth=max_depth,
    )
    report = measuring.Report()
    for (source, own), examples in by_graph.items():
        files = [*own, *(definitions or ())]
        work = partial(
            measuring.evaluate,
            examples=examples,
            baselines=baselines,
            label=bool(decisions),
            track=track,
            report=report,
            picker=Picker(picks, doubts) if picks else None,
        )
        with Target(
            context.obj, source, "", decider, probe, profile, jev_log, no_jev_log, definitions=files
        ).session() as session:
            session._on_bench(request, work)
    reports.print_evaluation(report, price, json)
    if plot:
        write_atomically(plot, draw_precision(curve(report.marks), image_format))
    if decisions:
        write_atomically(decisions, "".join(decision.model_dump_json() + "\n" for decision in report.decisions))


def calibrate(
    context: typer.Context,
    decisions: Annotated[
        Path,
        Argument(metavar="DECISIONS", help='JSON Lines of "kind", "score" and "label", as eval --decisions writes.'),
    ],
    precision: Annotated[
        float, Option(min=0, max=1, metavar="FLOAT", help="The share of answers that should be right.")
    ] = 0.9,
    plot: _Plot = None,
    json: options.Json = False,
) -> None:
    """Suggest thresholds from labelled decisions."""
    from explorer_service.evaluation.measures import calibration
    from explorer_service.evaluation.measures.plot import draw_curves
    from jev_graph import InvalidArgumentError
    from jev_graph._shared.files import write_atomically
    from jev_graph_app._config import load_config
    from jev_graph_app.cli.tuning import reports
    from service_runtime.json_lines import read_models

    image_format = _image_format(plot)
    rows = read_models(decisions, calibration.Labelled, "BAD_DECISION_FILE")
    decider, *others = sorted({row.decider for row in rows})
    if others:
        raise InvalidArgumentError("BAD_DECISION_FILE", f"{decisions} mixes the deciders {decider} and {others[0]}")
    section = decider if decider in ("local", "rules", "probe") else "jev"
    config = load_config(context.obj)
    least = config.reader.least(calibrated=section != "jev")
    calibrations = calibration.calibrate(rows, getattr(config, section), least, precision)
    reports.print_calibration(calibrations, section, precision, json)
    if plot:
        write_atomically(plot, draw_curves(calibrations, image_format))
