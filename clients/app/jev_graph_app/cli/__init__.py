"""The jev-graph command. Commands import what they need when they run, which keeps --help quick."""

import atexit
import gc
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from jev_graph_app.cli import config, mcp, serve, ui
from jev_graph_app.cli.graphs import definitions, stores
from jev_graph_app.cli.memories import memory
from jev_graph_app.cli.queries import query
from jev_graph_app.cli.questions import explore, repl, replay, teach
from jev_graph_app.cli.tuning import quality
from jev_graph_app.cli.workflows import workflow

_OBJECTS_PER_COLLECTION = 250_000

app = typer.Typer(
    help="Answers questions by walking a knowledge graph.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(explore.explore)
app.command()(query.query)
app.command()(repl.repl)
app.command()(replay.replay)
app.command()(ui.ui)
app.command()(mcp.mcp)
app.add_typer(serve.app, name="serve")
app.command()(stores.load)
app.command()(stores.index)
app.command()(stores.schema)
app.add_typer(definitions.app, name="definitions")
app.command()(teach.teach)
app.command()(quality.fit)
app.command("eval")(quality.evaluate)
app.command()(quality.calibrate)
app.add_typer(memory.app, name="memory")
app.add_typer(workflow.app, name="workflow")
app.command()(config.config)


@app.callback()
def _options(
    context: typer.Context,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", envvar="JEV_GRAPH_CONFIG", help="A YAML configuration file.")
    ] = None,
) -> None:
    context.obj = config


def main() -> None:
    # gRPC's own log would repeat errors that get a clear message here.
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    # numpy's matrices are small here, and its other threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many objects and no garbage, and at the exit none needs collecting.
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="jev-graph")
    except Exception as error:
        from jev_graph import JevGraphError
        from jev_graph._shared.terminal import escaped

        if not isinstance(error, JevGraphError | OSError):
            raise
        reason = f" ({error.reason})" if isinstance(error, JevGraphError) else ""
        sys.exit(f"Error: {escaped(str(error))}{reason}")
