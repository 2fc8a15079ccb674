"""jev-graph repl"""

from pathlib import Path
from typing import Annotated

import typer

from jev_graph_app.cli import options


def repl(
    context: typer.Context,
    graph: options.Graph = "",
    definitions: options.Definitions = None,
    verified: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Verified questions for :teach to add to. It is created if absent."),
    ] = None,
    explorer: options.Explorer = "",
    tenant: options.Tenant = None,
    decider: options.Decider = None,
    probe: options.Probe = None,
    profile: options.Profile = None,
    now: options.Now = None,
    time_zone: options.TimeZone = None,
    explain: options.Explain = False,
    min_confidence: options.MinConfidence = None,
    max_rows: options.MaxRows = None,
    max_nodes: options.MaxNodes = None,
    max_rounds: options.MaxRounds = None,
    max_depth: options.MaxDepth = None,
    quiet: options.Quiet = False,
    pause: options.Pause = None,
    yes: options.Yes = False,
    jsonl: options.Jsonl = None,
    out: options.Out = None,
    jev_log: options.JevLog = None,
    no_jev_log: options.NoJevLog = False,
) -> None:
    """Ask one question after another, with the graph and the model kept loaded."""
    from jev_graph_app.cli.connecting import Target, given
    from jev_graph_app.cli.questions.asking import Asker, report_subscribers
    from jev_graph_app.cli.questions.prompt import steering_options
    from jev_graph_app.cli.questions.shell import Shell
    from jev_graph_app.cli.questions.teaching import file_to_teach

    taught = file_to_teach(verified, definitions or ())
    if verified and not explorer:
        definitions = [*(path for path in definitions or () if path != verified), verified]
    watchers = "console", "metrics"
    target = Target(
        context.obj,
        graph,
        explorer,
        decider,
        probe,
        profile,
        jev_log,
        no_jev_log,
        jsonl,
        watchers,
        quiet,
        definitions=definitions,
    )
    request = given(
        tenant=tenant,
        probe_score=probe,
        now=now,
        time_zone=time_zone,
        explain=explain,
        min_confidence=min_confidence,
        max_rows=max_rows,
        max_nodes=max_nodes,
        max_rounds=max_rounds,
        max_depth=max_depth,
    )
    with target.connect() as client:
        steering = steering_options(pause, yes, watched=not quiet)
        asker = Asker(client, {**target.request, **request, **steering}, in_repl=True)
        Shell(asker, target.config(), out, taught).run()
    raise typer.Exit(report_subscribers(client, summaries=False))
