"""jev-graph teach"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from jev_graph_app.cli import options

if TYPE_CHECKING:
    from jev_graph import Client, Reading

_SHOWN_ROWS = 10


def teach(
    context: typer.Context,
    question: Annotated[list[str], Argument(metavar="QUESTION...", help="As someone would ask it.")],
    out: Annotated[Path, Option(metavar="FILE", help="The file of verified questions, which is created if absent.")],
    sql: Annotated[
        str | None, Option(metavar="TEXT", help="The SELECT that answers it. - reads standard input.")
    ] = None,
    query: Annotated[
        str | None, Option(metavar="FILE", help="Or a Query as protobuf JSON. - reads standard input.")
    ] = None,
    dialect: Annotated[
        str, Option(metavar="NAME", show_default=False, help="That of --sql. By default, the database's own.")
    ] = "",
    graph: options.Graph = "",
    definitions: options.Definitions = None,
    explorer: options.Explorer = "",
    choose: Annotated[
        list[str] | None,
        Option(metavar="ID", help="Or teach the reading that this option of a doubt gives. May be repeated."),
    ] = None,
    yes: Annotated[bool, Option("--yes", help="Teach the best reading without asking.")] = False,
    now: Annotated[
        str, Option(metavar="TIME", show_default=False, help="When the question is asked. By default, the clock's.")
    ] = "",
    time_zone: options.TimeZone = None,
) -> None:
    """Add a question to a file, with the query that you give or the reading that you pick, once that has run."""
    from google.protobuf.json_format import MessageToDict

    from explorer_service.api.planning import local_now
    from graph_service.definitions.formats.verified import add_verified
    from jev_graph.query import describe
    from jev_graph_app.cli import output
    from jev_graph_app.cli.connecting import Target
    from jev_graph_app.cli.queries import query_output
    from jev_graph_app.cli.queries.query_file import read_query, read_sql
    from jev_graph_app.cli.questions.teaching import add_reading

    if (sql is not None) + (query is not None) + bool(choose) > 1:
        raise typer.BadParameter("give only one of --sql, --query and --choose")
    if dialect and sql is None:
        raise typer.BadParameter("--dialect goes with --sql")
    text, zone = " ".join(question), time_zone or ""
    now = local_now(now, zone).isoformat(timespec="seconds")
    request: dict[str, Any] = {"graph": graph if explorer else "", "now": now, "time_zone": zone}
    # The file may not be there yet.
    files = [path for path in definitions or () if path.resolve() != out.resolve() or out.exists()]
    if sql is None and query is None:
        with Target(context.obj, graph, explorer, definitions=files).connect() as client:
            reading = _picked(client, text, choose or [], yes, request)
        add_reading(out, text, reading, now, zone)
        return
    asked = read_query(query or "") if sql is None else read_sql(sql)
    # A wrong entry must not stand in the way of the one that corrects it.
    others = [path for path in files if path.resolve() != out.resolve()]
    with Target(context.obj, graph, explorer, decider="rules", definitions=others).connect() as client:
        table = client.query(asked, max_rows=_SHOWN_ROWS, dialect=dialect, **request)
    if isinstance(asked, str):
        add_verified(out, text, sql=asked.strip(), dialect=dialect, now=now)
    else:
        add_verified(out, text, query=MessageToDict(asked), now=now)
    query_output.print_as_text(table, describe((table.query or {}) if isinstance(asked, str) else asked))
    output.note(f"Added to {out}.")


def _picked(client: "Client", question: str, choices: list[str], yes: bool, request: dict[str, Any]) -> "Reading":
    """Shows its table. Unless the choices settled it, the person is asked."""
    from jev_graph_app.cli import output
    from jev_graph_app.cli.queries import query_output
    from jev_graph_app.cli.questions.doubts import doubt_lines

    result = client.explore(question, choices=choices, **request)
    if not (reading := result.reading):
        raise typer.BadParameter("the question has no reading to teach: give --sql or --query")
    query_output.print_as_text(client.query(reading.query, max_rows=_SHOWN_ROWS, **request), reading.text)
    for warning in result.warnings:
        output.note(f"Warning: {warning}")
    if yes or (choices and result.outcome != "unsure"):
        return reading
    for line in doubt_lines(result, choices):
        print(line)
    if not (sys.stdin.isatty() and typer.confirm("Teach this reading?", err=True)):
        output.note("Nothing was taught. To teach this reading, add --yes.")
        raise typer.Exit(1)
    return reading
