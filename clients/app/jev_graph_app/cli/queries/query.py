"""jev-graph query"""

from typing import Annotated

import typer
from typer import Argument, Option

from jev_graph_app.cli import options


def query(
    context: typer.Context,
    file: Annotated[
        str, Argument(metavar="[FILE]", show_default=False, help="A Query as protobuf JSON, or - for standard input.")
    ] = "",
    sql: Annotated[
        str | None,
        Option(metavar="TEXT", help="One SELECT instead, in which a label is a table. - reads standard input."),
    ] = None,
    dialect: Annotated[
        str,
        Option(
            metavar="NAME",
            show_default=False,
            help="sqlite, duckdb, postgres, mysql or trino. By default, the database's own, or else duckdb.",
        ),
    ] = "",
    graph: options.Graph = "",
    definitions: options.Definitions = None,
    explorer: options.Explorer = "",
    tenant: options.Tenant = None,
    json: options.Json = False,
    csv: Annotated[bool, Option("--csv", help="Print CSV, in which no cell is a formula.")] = False,
    max_rows: Annotated[int | None, Option(min=1, metavar="N", help="The most rows. By default, 1,000.")] = None,
    proofs: Annotated[
        int, Option(min=0, metavar="N", show_default=False, help="Show the nodes and edges behind the first N rows.")
    ] = 0,
    explain: options.Explain = False,
    now: Annotated[
        str,
        Option(
            metavar="TIME",
            show_default=False,
            help="The present moment, such as 2025-06-15T12:00:00. By default, the clock's.",
        ),
    ] = "",
    time_zone: Annotated[
        str, Option(metavar="NAME", show_default=False, help="Such as Europe/Oslo. By default, UTC.")
    ] = "",
) -> None:
    """Run a SELECT or a typed query: count, filter, compare, group, rank and find paths."""
    from jev_graph.query import describe
    from jev_graph_app.cli.connecting import Target, given
    from jev_graph_app.cli.queries import query_output
    from jev_graph_app.cli.queries.query_file import read_query, read_sql

    if bool(file) == (sql is not None):
        raise typer.BadParameter("give either FILE or --sql")
    if dialect and file:
        raise typer.BadParameter("--dialect goes with --sql")
    if csv and json:
        raise typer.BadParameter("give --json or --csv, not both")
    if csv and proofs:
        raise typer.BadParameter("CSV has no place for --proofs: use --json")
    # A query needs no decider, and `rules` loads no model.
    target = Target(context.obj, graph, explorer, decider="rules", definitions=definitions)
    asked = read_query(file) if sql is None else read_sql(sql)
    with target.connect() as client:
        table = client.query(
            asked,
            graph=graph if explorer else "",
            max_rows=max_rows,
            proofs=proofs,
            dialect=dialect,
            now=now,
            time_zone=time_zone,
            explain=explain,
            **given(tenant=tenant),
        )
    wording = describe((table.query or {}) if isinstance(asked, str) else asked)
    if json:
        query_output.print_as_json(table, wording, explain)
    elif csv:
        query_output.print_as_csv(table)
    else:
        query_output.print_as_text(table, wording)
    if explain and not json:
        query_output.print_statement(table, to_stderr=csv)
