"""Runs every definition once, which shows what only the data or the store can."""

import asyncio
from collections.abc import Iterator
from dataclasses import replace

from graph_service.definitions.formulas import ROW, rows_of
from graph_service.definitions.serving import Compiled
from graph_service.query.dates import Clock
from graph_service.query.engine import Evaluation
from graph_service.query.reference.source import Work
from graph_service.settings import GraphServerSettings
from jev_graph import JevGraphError
from jev_graph.v1 import query_pb2 as pb
from service_runtime.language.spelling import quote


def _queries(defined: Compiled) -> Iterator[tuple[str, pb.Query, str]]:
    """Each with its name, and the moment to run it at."""
    for owner, key in defined.glossary.fields:
        value = pb.Expression(property=pb.Property(of=ROW, key=key))
        yield f"the field {quote(f'{owner.name}.{key}')}", rows_of(owner, value), ""
    for name, metric in defined.glossary.metrics.items():
        value = pb.Expression(metric=pb.Metric(name=name, of=ROW))
        yield f"the metric {quote(name)}", rows_of(metric.formula.owner, value), ""
    for each in defined.questions.values():
        yield f"the question {quote(each.question)}", each.query, each.now


async def try_all(defined: Compiled, graph: Evaluation, limits: GraphServerSettings) -> tuple[list[str], list[str]]:
    """The failures and the warnings, under the limits that the service would set."""
    failures, warnings = [], []
    for name, query, now in _queries(defined):
        try:
            own = replace(defined.applied(graph), work=Work(limits.max_query_work), clock=Clock.read(now, ""))
            async with asyncio.timeout(limits.max_query_seconds):
                table = await own.table(query, 1)
        except JevGraphError as error:
            failures.append(f"{name}: {error.message}")
        except TimeoutError:
            failures.append(f"{name}: it takes over max_query_seconds, {limits.max_query_seconds:g}")
        else:
            is_empty = not table.rows or (table.complete and table.rows == [[None]])
            warnings += [f"{name}: {warning}" for warning in (*table.warnings, *["it gives nothing"] * is_empty)]
    return failures, warnings
