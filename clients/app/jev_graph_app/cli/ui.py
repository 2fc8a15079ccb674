"""jev-graph ui"""

from typing import Annotated

import typer

from jev_graph_app.cli import options

_LOGS = {"level": "warning", "format": "console"}


def ui(
    context: typer.Context,
    graph: options.Graph = "",
    definitions: options.Definitions = None,
    port: Annotated[
        int, typer.Option(min=0, max=65_535, metavar="N", show_default=False, help="By default, a free one.")
    ] = 0,
    tenant: options.Tenant = None,
    decider: options.Decider = None,
    profile: options.Profile = None,
    jev_log: options.JevLog = None,
) -> None:
    """Serve a page on this machine that takes questions and draws each round live."""
    import secrets
    import signal
    import threading

    from pydantic import SecretStr

    from explorer_service.api.web.app import web_app
    from explorer_service.api.web.page_teaching import Notebook, Teacher
    from graph_service.definitions.formats.verified import add_verified, entry_text
    from jev_graph_app._config import load_config
    from jev_graph_app._session import Session
    from jev_graph_app.cli.output import note
    from jev_graph_app.cli.questions.teaching import file_to_teach
    from service_runtime.logs import configure_logging
    from service_runtime.serving.http import serving_http
    from service_runtime.serving.server import adopt_http_logs
    from service_runtime.settings import AuthSettings, LogSettings, TokenSettings

    if not (graph or context.obj):
        raise typer.BadParameter("give --graph")
    config = load_config(context.obj, {"decider": decider, "profile": profile, "jev.log": jev_log and str(jev_log)})
    configure_logging(LogSettings.model_validate(_LOGS | config.log.model_dump(exclude_unset=True)))
    adopt_http_logs()
    # Every user of this machine can reach a loopback port.
    token, listen = secrets.token_urlsafe(32), f"127.0.0.1:{port}"
    own = TokenSettings(name="ui", token=SecretStr(token), graphs=("*",), tenant=tenant, all_tenants=not tenant)
    auth = AuthSettings(tokens=(own,))
    with Session(graph, config=config, definitions=definitions or ()) as session:
        verified = file_to_teach(None, definitions or ())
        teacher = Teacher(entry_text, Notebook(verified, add_verified) if verified else None)
        listener = serving_http(web_app(session._explorer, auth, listen, teacher), listen)
        address = session._run(session._stack.enter_async_context(listener))
        stop = threading.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: stop.set())
        # No browser is started, since its command line would show the token to those users.
        note("Open this address, which holds a token for you alone. Ctrl-C stops the server.")
        print(f"http://{address}/#token={token}", flush=True)
        # A signal that reaches another thread does not wake this one.
        while not stop.wait(0.2):
            pass
        session._loop.call_soon_threadsafe(session._explorer.drain)
