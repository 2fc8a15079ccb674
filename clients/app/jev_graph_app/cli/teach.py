"""jev-graph teach"""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from jev_graph_app.cli import options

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
    now: Annotated[
        str, Option(metavar="TIME", show_default=False, help="When the question is asked. By default, the clock's.")
    ] = "",
) -> None:
    """Add a question with its right query to a file, once the query has run."""
    from datetime import UTC, datetime

    from google.protobuf.json_format import MessageToDict

    from graph_service.definitions.formats.verified import add_verified
    from jev_graph.query import describe
    from jev_graph_app.cli import output, query_output
    from jev_graph_app.cli.connecting import Target
    from jev_graph_app.cli.query_file import read_query, read_sql

    if (sql is None) == (query is None):
        raise typer.BadParameter("give either --sql or --query")
    if dialect and sql is None:
        raise typer.BadParameter("--dialect goes with --sql")
    asked = read_query(query or "") if sql is None else read_sql(sql)
    now = now or f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S}"
    # The file is not needed to run the query, and may not be there yet.
    others = [path for path in definitions or () if path.resolve() != out.resolve()]
    with Target(context.obj, graph, explorer, decider="rules", definitions=others).connect() as client:
        table = client.query(asked, graph=graph if explorer else "", max_rows=_SHOWN_ROWS, dialect=dialect, now=now)
    if isinstance(asked, str):
        add_verified(out, " ".join(question), sql=asked.strip(), dialect=dialect, now=now)
    else:
        add_verified(out, " ".join(question), query=MessageToDict(asked), now=now)
    query_output.print_as_text(table, describe((table.query or {}) if isinstance(asked, str) else asked))
    output.note(f"Added to {out}.")
