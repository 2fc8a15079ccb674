"""Options that several commands take."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option


class When(StrEnum):
    never = "never"
    doubt = "doubt"
    always = "always"


def _not_empty(tenant: str | None) -> str | None:
    if tenant == "":
        raise BadParameter("it is empty")
    return tenant


Graph = Annotated[
    str,
    Option(
        metavar="PATH",
        show_default=False,
        help="A file, a folder, a store, a database or its URL, a graph in the configuration, or sample:NAME.",
    ),
]
Definitions = Annotated[
    list[Path] | None, Option(metavar="FILE", help="An Ossie model, or verified questions. May be repeated.")
]
Explorer = Annotated[str, Option(metavar="HOST:PORT", show_default=False, help="Ask a running explorer instead.")]
Tenant = Annotated[
    str | None,
    Option(metavar="KEY", callback=_not_empty, help="See only this tenant's part of a graph with store.tenancy."),
]
Decider = Annotated[
    str | None,
    Option(metavar="NAME", help="jev, local, rules or probe. By default jev if it is configured, else local."),
]
Probe = Annotated[float | None, Option(min=0, max=1, metavar="FLOAT", help="Give every question this one score.")]
Profile = Annotated[str | None, Option(metavar="FILE", help="A profile written by fit.")]
MaxNodes = Annotated[int | None, Option(min=1, metavar="N", help="The most nodes in the result.")]
MaxRounds = Annotated[int | None, Option(min=1, metavar="N", help="The most rounds.")]
MaxDepth = Annotated[int | None, Option(min=1, metavar="N", help="The most hops from a seed.")]
MaxRows = Annotated[int | None, Option(min=1, metavar="N", help="The most rows in the table.")]
MinConfidence = Annotated[
    float | None,
    Option(min=0, max=1, metavar="FLOAT", help="Give no answer below this. 0 always gives the best guess."),
]
Now = Annotated[
    str | None, Option(metavar="MOMENT", help='The present, for words like "last month": 2025-06-15T12:00:00.')
]
TimeZone = Annotated[str | None, Option(metavar="NAME", help="Where days begin, such as Europe/Oslo. By default, UTC.")]
Explain = Annotated[bool, Option("--explain", help="Also show the SQL, Cypher or SPARQL that gave the table.")]
JevLog = Annotated[Path | None, Option(metavar="FILE", help="Append each call to Jev to this file.")]
NoJevLog = Annotated[bool, Option("--no-jev-log", help="Log no calls to Jev.")]
Listen = Annotated[str | None, Option(metavar="HOST:PORT", help="The address to listen on. Port 0 takes a free one.")]
AdminListen = Annotated[str | None, Option(metavar="HOST:PORT", help="Serve /healthz, /readyz and /metrics here.")]
AllowUnauthenticated = Annotated[
    bool, Option("--allow-unauthenticated", help="Listen beyond loopback though no caller is authenticated.")
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Quiet = Annotated[bool, Option("--quiet", help="Print no progress.")]
Pause = Annotated[
    When | None, Option(help="When to ask what to do. By default, at a terminal: on an ambiguous or degraded decision.")
]
Yes = Annotated[bool, Option("--yes", help="Continue at every pause, and ask about no doubt.")]
Jsonl = Annotated[Path | None, Option(metavar="FILE", help="Append the events to this recording, for replay.")]
Out = Annotated[Path | None, Option(metavar="DIR", help="The folder for exports. By default, out.")]
