"""jev-graph mcp"""

from typing import Annotated

import typer
from typer import Option

from jev_graph_app.cli import options


def mcp(
    context: typer.Context,
    graph: options.Graph = "",
    definitions: options.Definitions = None,
    explorer: options.Explorer = "",
    listen: Annotated[
        str, Option(metavar="HOST:PORT", show_default=False, help="Serve streamable HTTP here, instead of stdio.")
    ] = "",
    memory: Annotated[
        str,
        Option(metavar="STORE", show_default=False, help="Offer memories from this store, which is created if absent."),
    ] = "",
    owner: Annotated[str, Option(metavar="ID", show_default=False, help="Whose memories they are.")] = "",
    graph_service: Annotated[
        str,
        Option(
            metavar="HOST:PORT", show_default=False, help="With --explorer, writes to the graph that --memory names."
        ),
    ] = "",
    tenant: options.Tenant = None,
    decider: options.Decider = None,
    profile: options.Profile = None,
    now: options.Now = None,
    time_zone: options.TimeZone = None,
    min_confidence: options.MinConfidence = None,
    allow_unauthenticated: Annotated[
        bool, Option("--allow-unauthenticated", help="Listen beyond this machine with no token.")
    ] = False,
) -> None:
    """Offer the graph to agents as tools, over the Model Context Protocol."""
    import asyncio
    from contextlib import ExitStack
    from importlib.util import find_spec

    from jev_graph import FailedPreconditionError
    from jev_graph_app.cli.connecting import Target, given
    from jev_graph_app.cli.memories.memory import opened
    from jev_graph_app.cli.output import note
    from service_runtime.callers.auth import ANY_GRAPH, Authenticator
    from service_runtime.logs import configure_logging
    from service_runtime.serving.server import adopt_http_logs, check_exposure
    from service_runtime.settings import LogSettings

    if bool(memory) != bool(owner.strip()):
        raise typer.BadParameter("--memory and --owner go together")
    if graph_service and not (memory and explorer):
        raise typer.BadParameter("--graph-service goes with --memory and --explorer")
    if not find_spec("mcp"):
        raise FailedPreconditionError("MISSING_EXTRA", "this command needs the extra `mcp`: install jev-graph[mcp]")
    from explorer_service.api.planning import local_now
    from jev_graph_app._mcp.graph_tools import GraphTools
    from jev_graph_app._mcp.http import serve_http
    from jev_graph_app._mcp.memory_tools import MemoryTools
    from jev_graph_app._mcp.server import mcp_server

    # A mistake here would otherwise fail each of the agent's calls.
    local_now(now or "", time_zone or "")
    only_memory = memory and not (graph or explorer)
    # An agent's host starts this in any folder, so no log file is written there.
    target = Target(
        context.obj,
        memory if only_memory else graph,
        explorer,
        decider,
        None,
        profile,
        no_jev_log=True,
        quiet=True,
        definitions=definitions,
    )
    config = target.config()
    configure_logging(LogSettings.model_validate({"level": "warning"} | config.log.model_dump(exclude_unset=True)))
    adopt_http_logs()
    authenticator, settings = Authenticator(config.auth), config.explorer_service
    if listen:
        allowed = {"allow_unauthenticated": allow_unauthenticated or settings.allow_unauthenticated}
        check_exposure(listen, settings.model_copy(update=allowed), bool(authenticator))
    with ExitStack() as stack:
        graph_tools = memory_tools = None
        if not only_memory:
            asking = {
                **target.request,
                **given(tenant=tenant, now=now, time_zone=time_zone, min_confidence=min_confidence),
            }
            graph_tools = GraphTools(stack.enter_context(target.connect()), asking)
        if memory:
            store = Target(context.obj, memory, explorer if graph_service else "", decider, no_jev_log=True, quiet=True)
            memory_tools = MemoryTools(stack.enter_context(opened(store, graph_service, writable=True)), owner)
        server = mcp_server(graph_tools, memory_tools)
        if not listen:
            return server.run()
        # A graph that has no name here is open only to a token for every graph.
        names = []
        if graph_tools:
            names.append(graph if graph and (explorer or graph in config.graphs) else ANY_GRAPH)
        if memory:
            names.append(memory if graph_service else ANY_GRAPH)
        serving = serve_http(server, listen, authenticator, settings.tls, names, lambda url: note(f"Serving {url}"))
        return asyncio.run(serving)
