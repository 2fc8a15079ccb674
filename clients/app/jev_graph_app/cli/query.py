"""jev-graph query"""

from typing import Annotated

import typer
from typer import Argument, Option

from jev_graph_app.cli import options


def query(
    context: typer.Context,
    file: Annotated[str, Argument(metavar="FILE", help="A Query as protobuf JSON, or - for standard input.")],
    graph: options.Graph = "",
    explorer: options.Explorer = "",
    json: options.Json = False,
    csv: Annotated[bool, Option("--csv", help="Print CSV, in which no cell is a formula.")] = False,
    max_rows: Annotated[int | None, Option(min=1, metavar="N", help="The most rows. By default, 1,000.")] = None,
    proofs: Annotated[
        int, Option(min=0, metavar="N", show_default=False, help="Show the nodes and edges behind the first N rows.")
    ] = 0,
) -> None:
    """Run a typed query: count, filter, compare, group and negate."""
    from jev_graph.query import describe
    from jev_graph_app.cli import query_output
    from jev_graph_app.cli.connecting import Target
    from jev_graph_app.cli.query_file import read_query

    if csv and json:
        raise typer.BadParameter("give --json or --csv, not both")
    if csv and proofs:
        raise typer.BadParameter("CSV has no place for --proofs: use --json")
    # A query needs no decider, and `rules` loads no model.
    target = Target(context.obj, graph, explorer, decider="rules")
    message = read_query(file)
    with target.connect() as client:
        table = client.query(message, graph=graph if explorer else "", max_rows=max_rows, proofs=proofs)
    if json:
        query_output.print_as_json(table, describe(message))
    elif csv:
        query_output.print_as_csv(table)
    else:
        query_output.print_as_text(table, describe(message))
