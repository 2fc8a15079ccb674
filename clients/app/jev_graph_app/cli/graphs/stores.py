"""jev-graph load, index and schema"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from jev_graph_app.cli import options

_NODES_OF_LARGE_TABLES = 2_000


def _column(meaning: str) -> typer.models.OptionInfo:
    return Option(metavar="NAME", help=f"In a table, the column of {meaning}.")  # type: ignore[no-any-return]


def load(
    context: typer.Context,
    sources: Annotated[list[Path], Argument(metavar="SOURCE...", help="Graph files, tables or database files.")],
    graph: Annotated[str, Option(metavar="TARGET", help="A SQLite store, created if absent, or a Neo4j URL.")],
    src_column: Annotated[str | None, _column("the node that an edge leaves")] = None,
    dst_column: Annotated[str | None, _column("the node that an edge enters")] = None,
    type_column: Annotated[str | None, _column("an edge's type")] = None,
    id_column: Annotated[str | None, _column("a node's or an edge's id")] = None,
    labels_column: Annotated[str | None, _column("a node's labels")] = None,
    merge: Annotated[
        bool,
        Option("--merge", help="Merge a table's rows with the stored nodes of their ids, however unlike they are."),
    ] = False,
    json: options.Json = False,
    quiet: options.Quiet = False,
) -> None:
    """Merge graph files into a store. A bad record changes nothing, and nor does loading twice."""
    from graph_service.ingest import loading, notices
    from graph_service.settings import ColumnSettings
    from jev_graph_app._config import load_config, store_settings
    from jev_graph_app.cli import output
    from jev_graph_app.cli.connecting import given
    from jev_graph_app.cli.graphs import store_reports

    target = store_settings(load_config(context.obj), graph)
    named = given(src=src_column, dst=dst_column, type=type_column, id=id_column, labels=labels_column)
    columns = ColumnSettings(**{**target.columns.model_dump(exclude_unset=True), **named})
    with notices.listening(output.note), output.counting(quiet) as progress:
        tally = loading.load(sources, target.model_copy(update={"columns": columns}), progress, merge)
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
    definitions: options.Definitions = None,
    format: Annotated[Format, Option(help="How to print it.")] = Format.table,
    json: options.Json = False,
    diff: Annotated[
        str | None, Option(metavar="OTHER", help="Compare with this graph, and exit 1 if they differ.")
    ] = None,
    max_nodes: Annotated[
        int, Option(min=1, metavar="N", help="Read at most this many nodes, with their edges.")
    ] = 200_000,
) -> None:
    """Describe a graph's labels, relation types and properties, or how tables are read as a graph."""
    import asyncio

    from graph_service.access.guarded import guarded
    from graph_service.definitions.formats.files import read_files
    from graph_service.definitions.opening import open_defined
    from graph_service.ingest.notices import listening
    from graph_service.query.census import Census, differences, take_census
    from graph_service.stores import MappedStore
    from jev_graph_app._config import load_config, store_settings, with_definitions
    from jev_graph_app.cli import output
    from jev_graph_app.cli.graphs import definition_reports, store_reports
    from jev_graph_app.cli.graphs.access_report import access_of, print_access
    from jev_graph_app.cli.graphs.mapping_report import print_mapping, print_mapping_diagram

    format = Format.json if json else format
    if diff and format == Format.mermaid:
        raise typer.BadParameter("--diff prints a table or JSON")
    config = load_config(context.obj)
    access: dict[str, Any] = {}
    defined: dict[str, Any] = {}

    async def read(name: str) -> tuple[Census | None, dict[str, Any] | None]:
        settings = store_settings(with_definitions(config, (name == graph and definitions) or ()), name)
        settings, files = settings.model_copy(update={"writable": False}), read_files(settings.definitions)
        with listening(output.note):
            store = await open_defined(settings, files)
        shown = guarded(store, settings.tables)
        try:
            if files.digest and diff is None and format != Format.mermaid:
                defined.update(await definition_reports.summary_of(store, settings))
            mapping = await store.describe_mapping() if isinstance(store, MappedStore) else None
            if mapping and diff is None and format != Format.json:
                access.update(await access_of(shown, settings))
                return None, mapping
            # Each page of a table's nodes takes a pass over it.
            large = mapping and sum(table["rows"] for table in mapping["tables"]) > max_nodes
            census = await take_census(shown, min(max_nodes, _NODES_OF_LARGE_TABLES) if large else max_nodes)
            access.update(await access_of(shown, settings))
        finally:
            await store.close()
        if not census.complete:
            output.note("Warning: ends and properties come from part of the graph: see --max-nodes.")
        return census, mapping

    census, mapping = asyncio.run(read(graph))
    if census is None:
        (print_mapping_diagram if format == Format.mermaid else print_mapping)(mapping or {})
        definition_reports.print_summary(defined)
        print_access(access if format == Format.table else {})
        return
    if diff is None:
        store_reports.print_census(census, format, mapping, ({"definitions": defined} if defined else {}) | access)
        definition_reports.print_summary({} if format == Format.json else defined)
        print_access(access if format == Format.table else {})
        return
    found = list(differences(census, asyncio.run(read(diff))[0] or Census()))
    store_reports.print_differences(found, format == Format.json)
    raise typer.Exit(int(bool(found)))
