"""jev-graph serve graph, and serve explorer"""

from typing import Annotated

import typer

from jev_graph_app.cli import options

app = typer.Typer(help="Run one of the two gRPC services.", no_args_is_help=True, rich_markup_mode=None)


def _listening(section: str, listen: str | None, admin_listen: str | None, open_to_all: bool) -> dict[str, object]:
    flags = {"listen": listen, "admin_listen": admin_listen, "allow_unauthenticated": open_to_all or None}
    return {f"{section}.{key}": value for key, value in flags.items()}


@app.command()
def graph(
    context: typer.Context,
    graph: options.Graph = "",
    definitions: options.Definitions = None,
    listen: options.Listen = None,
    admin_listen: options.AdminListen = None,
    allow_unauthenticated: options.AllowUnauthenticated = False,
    writable: Annotated[
        bool, typer.Option("--writable", help="Accept writes, and create a SQLite store if it is absent.")
    ] = False,
) -> None:
    """Serve one graph, or all those in the configuration."""
    from graph_service.server import graph_server
    from jev_graph_app._config import load_config, served_graphs, with_definitions
    from service_runtime.serving.server import run_server

    config = load_config(context.obj, _listening("graph_service", listen, admin_listen, allow_unauthenticated))
    graphs = served_graphs(with_definitions(config, definitions or ()), graph)
    if writable:
        graphs = {name: settings.model_copy(update={"writable": True}) for name, settings in graphs.items()}
    run_server("jev-graph-graph", graph_server(config.graph_service, config.auth, graphs), config.log)


@app.command()
def explorer(
    context: typer.Context,
    graph_service: Annotated[str | None, typer.Option(metavar="HOST:PORT", help="Where the graph service is.")] = None,
    listen: options.Listen = None,
    http_listen: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="Also serve server-sent events and the live page here.")
    ] = None,
    admin_listen: options.AdminListen = None,
    allow_unauthenticated: options.AllowUnauthenticated = False,
    decider: options.Decider = None,
    profile: options.Profile = None,
    jev_log: options.JevLog = None,
) -> None:
    """Serve explorations of a graph service's graphs."""
    from explorer_service.api.web.page_teaching import Teacher
    from explorer_service.server import explorer_server
    from graph_service.definitions.formats.verified import entry_text
    from jev_graph_app._config import load_config
    from service_runtime.serving.server import run_server

    flags = {
        **_listening("explorer_service", listen, admin_listen, allow_unauthenticated),
        "explorer_service.graph_service": graph_service,
        "explorer_service.http_listen": http_listen,
        "decider": decider,
        "profile": profile,
        "jev.log": jev_log and str(jev_log),
    }
    config = load_config(context.obj, flags)
    run_server("jev-graph-explorer", explorer_server(config, teacher=Teacher(entry_text)), config.log)
