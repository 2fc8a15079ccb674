"""jev-graph definitions draft, and definitions check"""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from jev_graph_app.cli import options

app = typer.Typer(help="Draft and check a graph's definitions.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def draft(
    context: typer.Context,
    graph: options.Graph = "",
    out: Annotated[Path | None, Option(metavar="FILE", help="Write it to this new file instead.")] = None,
) -> None:
    """Print a first Ossie model, with likely metrics, units and main dates for you to edit."""
    import asyncio
    import sys

    from graph_service.definitions.drafting import draft
    from jev_graph._shared.files import write_atomically
    from jev_graph_app._config import load_config, store_settings
    from jev_graph_app.cli.graphs.definition_reports import opened

    if out and out.exists():
        raise typer.BadParameter(f"{out} exists, and may hold your edits: give another --out")
    settings = store_settings(load_config(context.obj), graph).model_copy(update={"definitions": ()})

    async def drafted() -> str:
        async with opened(settings) as served:
            outline = await served.outline(await served.store.revision())
            name = "graph" if "://" in settings.source else Path(settings.source).stem or "graph"
            return draft(name, (await served.whole()).profile, outline.glosses)

    text = asyncio.run(drafted())
    if out:
        write_atomically(out, text)
    else:
        sys.stdout.buffer.write(text.encode())


@app.command()
def check(
    context: typer.Context,
    graph: options.Graph = "",
    definitions: options.Definitions = None,
    strict: Annotated[bool, Option("--strict", help="Fail too if a part is left out.")] = False,
    json: options.Json = False,
) -> None:
    """Check the definitions against the graph, and run every metric and verified question. Exits 1 if one fails."""
    import asyncio

    from graph_service.definitions.trying import try_all
    from jev_graph_app._config import load_config, store_settings, with_definitions
    from jev_graph_app.cli import output
    from jev_graph_app.cli.graphs.definition_reports import opened, summary

    config = with_definitions(load_config(context.obj), definitions or ())
    settings = store_settings(config, graph)
    if not settings.definitions:
        raise typer.BadParameter("give --definitions, or set store.definitions")

    async def checked() -> dict[str, Any]:
        async with opened(settings) as served:
            defined = await served.definitions.current()
            failures, warnings = await try_all(defined, await served.whole(), config.graph_service)
            return summary(defined) | {"failures": failures, "warnings": warnings}

    report = asyncio.run(checked())
    if json:
        output.print_json({"version": 1} | report)
    else:
        for kind, lines in (("Warning", report["warnings"]), ("Failed", report["failures"])):
            for line in lines:
                output.note(f"{kind}: {line}")
        counts = {
            "Metrics": len(report["metrics"]),
            "Computed fields": len(report["fields"]),
            "Verified questions": report["questions"],
            "Left out": len(report["left_out"]),
            "Failed": len(report["failures"]),
        }
        print(" ".join(f"{name}: {count:,}." for name, count in counts.items()))
    raise typer.Exit(int(bool(report["failures"] or (strict and report["left_out"]))))
