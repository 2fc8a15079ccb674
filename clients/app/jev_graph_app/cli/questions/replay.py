"""jev-graph replay"""

from pathlib import Path
from typing import Annotated

import typer

from jev_graph_app.cli import options


def replay(
    context: typer.Context,
    recording: Annotated[Path, typer.Argument(metavar="RECORDING", help="A file written by --jsonl.")],
    graph: options.Graph = "",
) -> None:
    """Rebuild a recording's rounds with no model, and exit 1 at a difference."""
    from explorer_service.evaluation.replaying import replay as replaying
    from jev_graph._shared.client import read_recording
    from jev_graph._shared.terminal import counted
    from jev_graph_app._subscribing import EventSettings
    from jev_graph_app.cli.connecting import Target
    from service_runtime.language.spelling import quote

    runs = read_recording(recording)
    target, differing = Target(context.obj, graph, decider="probe"), 0
    with target.session(profile=None, profiles={}, events=EventSettings()) as session:
        for number, events in enumerate(runs, 1):
            outcome = session._run(replaying.replay(session._explorer.gateway, events))
            verdict = (
                f"differs in {outcome.difference}"
                if outcome.difference
                else f"matches in {counted(outcome.rounds, 'round')}"
            )
            cut = "" if outcome.whole else f"; the recording is cut off after event {len(events)}"
            print(f"Run {number}, {quote(events[0].run_started.question)}: {verdict}{cut}.")
            differing += bool(outcome.difference)
    print(f"{differing} of {len(runs)} runs differ." if differing else f"No difference in {counted(len(runs), 'run')}.")
    raise typer.Exit(int(bool(differing)))
