"""jev-graph explore"""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from jev_graph_app.cli import options


def explore(
    context: typer.Context,
    question: Annotated[list[str] | None, typer.Argument(metavar="QUESTION...", help="In plain language.")] = None,
    graph: options.Graph = "",
    definitions: options.Definitions = None,
    explorer: options.Explorer = "",
    json: options.Json = False,
    batch: Annotated[
        Path | None, Option(metavar="FILE", help='JSON Lines with a "question" each. Prints one JSON line for each.')
    ] = None,
    tenant: options.Tenant = None,
    decider: options.Decider = None,
    probe: options.Probe = None,
    profile: options.Profile = None,
    seed: Annotated[list[str] | None, Option(metavar="ID", help="Start from this node. May be repeated.")] = None,
    choose: Annotated[
        list[str] | None,
        Option(metavar="ID", help="Take this option of one of the question's doubts. May be repeated."),
    ] = None,
    now: options.Now = None,
    time_zone: options.TimeZone = None,
    explain: options.Explain = False,
    min_confidence: options.MinConfidence = None,
    max_rows: options.MaxRows = None,
    max_nodes: options.MaxNodes = None,
    max_rounds: options.MaxRounds = None,
    max_depth: options.MaxDepth = None,
    relation: Annotated[list[str] | None, Option(metavar="TYPE", help="Follow only these. May be repeated.")] = None,
    exclude_relation: Annotated[list[str] | None, Option(metavar="TYPE", help="Never follow these.")] = None,
    quiet: options.Quiet = False,
    pause: options.Pause = None,
    yes: options.Yes = False,
    jsonl: options.Jsonl = None,
    formats: Annotated[
        str,
        Option(metavar="F1,F2", show_default=False, help="Any of json, graphml, mermaid, cypher, text, html, rounds."),
    ] = "",
    out: options.Out = None,
    jev_log: options.JevLog = None,
    no_jev_log: options.NoJevLog = False,
) -> None:
    """Answer a question, showing each round, how it was read, and the proof."""
    from jev_graph_app.cli.connecting import Target, given
    from jev_graph_app.cli.questions.asking import Asker, report_subscribers
    from jev_graph_app.cli.questions.exporting import Exporter
    from jev_graph_app.cli.questions.prompt import steering_options
    from service_runtime.json_lines import read_lines

    if bool(question) == bool(batch):
        raise typer.BadParameter("give a QUESTION or --batch FILE")
    if batch and choose:
        raise typer.BadParameter('--choose is for one question: give a line of a batch its own "choices"')
    exporter = Exporter.parse(formats or ("json" if out else ""), out)
    console = () if batch else ("console",)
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
        console,
        quiet,
        definitions=definitions,
    )
    request = given(
        seed_ids=seed,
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
        relations=relation,
        exclude_relations=exclude_relation,
    )
    lines = read_lines(batch, "BAD_QUESTION_FILE") if batch else None
    with target.connect() as client:
        steering = steering_options(pause, yes, watched=not (batch or quiet))
        at_terminal = all(stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr))
        prompts = at_terminal and not (json or quiet or yes or pause == options.When.never)
        asker = Asker(client, {**target.request, **request, **steering}, exporter, quiet, prompts)
        status = asker.ask(" ".join(question or ()), json, choose or ()) if lines is None else asker.ask_all(lines)
    failed = report_subscribers(client, summaries=True)
    raise typer.Exit(status or failed)
