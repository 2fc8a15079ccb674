"""jev-graph serve graph, and serve explorer"""

from typing import Annotated

import typer

from jev_graph_app.cli import options

app = typer.Typer(help="Run one of the two gRPC services.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def graph(
    context: typer.Context,
    graph: options.Graph = "",
    listen: options.Listen = None,
    writable: Annotated[
        bool, typer.Option("--writable", help="Accept writes, and create a SQLite store if it is absent.")
    ] = False,
) -> None:
    """Serve one graph, or all those in the configuration."""
    from graph_service.server import graph_server
    from jev_graph_app._config import load_config, served_graphs
    from service_runtime.server import run_server

    config = load_config(context.obj, {"graph_service.listen": listen})
    graphs = served_graphs(config, graph)
    if writable:
        graphs = {name: settings.model_copy(update={"writable": True}) for name, settings in graphs.items()}
    run_server(graph_server(config.graph_service, graphs), config.log)


@app.command()
def explorer(
    context: typer.Context,
    graph_service: Annotated[str | None, typer.Option(metavar="HOST:PORT", help="Where the graph service is.")] = None,
    listen: options.Listen = None,
    decider: options.Decider = None,
    profile: options.Profile = None,
    jev_log: options.JevLog = None,
) -> None:
    """Serve explorations of a graph service's graphs."""
    from explorer_service.server import explorer_server
    from jev_graph_app._config import load_config
    from service_runtime.server import run_server

    flags = {
        "explorer_service.listen": listen,
        "explorer_service.graph_service": graph_service,
        "decider": decider,
        "profile": profile,
        "jev.log": jev_log and str(jev_log),
    }
    config = load_config(context.obj, flags)
    run_server(explorer_server(config), config.log)
