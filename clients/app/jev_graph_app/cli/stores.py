"""jev-graph load, index and schema"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from jev_graph_app.cli import options


def _column(meaning: str) -> typer.models.OptionInfo:
    return Option(metavar="NAME", help=f"In a table, the column of {meaning}.")  # type: ignore[no-any-return]


def load(
    context: typer.Context,
    sources: Annotated[list[Path], Argument(metavar="SOURCE...", help="Graph files, or folders of them.")],
    graph: Annotated[str, Option(metavar="TARGET", help="A SQLite store, created if absent, or a Neo4j URL.")],
    src_column: Annotated[str | None, _column("the node that an edge leaves")] = None,
    dst_column: Annotated[str | None, _column("the node that an edge enters")] = None,
    type_column: Annotated[str | None, _column("an edge's type")] = None,
    id_column: Annotated[str | None, _column("a node's or an edge's id")] = None,
    labels_column: Annotated[str | None, _column("a node's labels")] = None,
    json: options.Json = False,
    quiet: options.Quiet = False,
) -> None:
    """Merge graph files into a store. A bad record changes nothing, and nor does loading twice."""
    from graph_service.ingest import loading
    from graph_service.settings import ColumnSettings
    from jev_graph_app._config import load_config, store_settings
    from jev_graph_app.cli import output, store_reports
    from jev_graph_app.cli.connecting import given

    target = store_settings(load_config(context.obj), graph)
    named = given(src=src_column, dst=dst_column, type=type_column, id=id_column, labels=labels_column)
    columns = ColumnSettings(**{**target.columns.model_dump(exclude_unset=True), **named})
    with output.counting(quiet) as progress:
        tally = loading.load(sources, target.model_copy(update={"columns": columns}), progress)
    store_reports.print_tally(tally, json)


def index(
    context: typer.Context, graph: Annotated[str, Option(metavar="URL", help="A Neo4j URL or a configured graph.")] = ""
) -> None:
    """Create or renew the full-text index that seed lookup uses in Neo4j."""

    from graph_service.stores.registry import adapter_of
    from jev_graph_app._config import load_config, store_settings

    settings = store_settings(load_config(context.obj), graph)
    if not (make_index := adapter_of(settings).index):
        raise typer.BadParameter("only Neo4j needs an index made; other stores keep their own")
    print(make_index(settings))


class Format(StrEnum):
    table = "table"
    json = "json"
    mermaid = "mermaid"


def schema(
    context: typer.Context,
    graph: options.Graph = "",
    format: Annotated[Format, Option(help="How to print it.")] = Format.table,
    json: options.Json = False,
    diff: Annotated[
        str | None, Option(metavar="OTHER", help="Compare with this graph, and exit 1 if they differ.")
    ] = None,
    max_nodes: Annotated[
        int, Option(min=1, metavar="N", help="Read at most this many nodes, with their edges.")
    ] = 200_000,
) -> None:
    """Describe a graph's labels, relation types and properties."""
    import asyncio

    from graph_service.query.census import Census, differences, take_census
    from graph_service.stores.registry import open_store
    from jev_graph_app._config import load_config, store_settings
    from jev_graph_app.cli import output, store_reports

    format = Format.json if json else format
    if diff and format == Format.mermaid:
        raise typer.BadParameter("--diff prints a table or JSON")
    config = load_config(context.obj)

    async def read(name: str) -> Census:
        store = open_store(store_settings(config, name).model_copy(update={"writable": False}))
        try:
            census = await take_census(store, max_nodes)
        finally:
            await store.close()
        if not census.complete:
            output.note("Warning: ends and properties come from part of the graph: see --max-nodes.")
        return census

    census = asyncio.run(read(graph))
    if diff is None:
        store_reports.print_census(census, format)
        return
    found = list(differences(census, asyncio.run(read(diff))))
    store_reports.print_differences(found, format == Format.json)
    raise typer.Exit(int(bool(found)))
