"""Runs a query as one statement on a SPARQL endpoint."""

from collections.abc import Sequence

from graph_service.query import tree
from graph_service.stores.sparql.compiler import compile_query, order_by, statement
from graph_service.stores.sparql.endpoint import CAPPED_ROWS, CappedError, Endpoint, Row, literal
from graph_service.stores.sparql.vocabulary import XSD, DeclinedError, Surveyor
from jev_graph import FailedPreconditionError, Value


async def run_query(endpoint: Endpoint, surveyor: Surveyor, query: tree.Query, most: int) -> list[list[Value]] | None:
    try:
        pattern, columns = compile_query(query, await surveyor.vocabulary(query))
        order = order_by(query.order, columns) if isinstance(query, tree.Select) else ""
        rows = await endpoint.select(
            statement(pattern, columns, f"{order} LIMIT {min(most, CAPPED_ROWS)}"), bool(order)
        )
        if CAPPED_ROWS <= len(rows) < most:
            if not _lists_nodes(query):
                return None
            rows = await _in_pages(endpoint, pattern, columns, most)
    except (DeclinedError, CappedError):
        return None
    except FailedPreconditionError as error:
        # A server may lack a part of SPARQL 1.1 that the reference evaluator's reads do not need.
        if error.reason == "STORE_REJECTED":
            return None
        raise
    return [[_value(row.get(column[1:])) for column in columns] for row in rows]


async def written(
    surveyor: Surveyor, query: tree.Query, most: int | None, headings: Sequence[str] | None
) -> str | None:
    try:
        pattern, columns = compile_query(query, await surveyor.vocabulary(query))
    except DeclinedError:
        return None
    if headings is None:
        return statement(f"{{ SELECT * {{ {pattern} }} LIMIT 1 }}", ["(COUNT(*) > 0 AS ?answer)"], "")
    order = order_by(tree.order_of(query), columns)
    return statement(pattern, columns[: len(headings)], order + ("" if most is None else f" LIMIT {most}"))


def _lists_nodes(query: tree.Query) -> bool:
    """Whether each row is another node, so that the last of a page tells where the next begins."""
    match query:
        case tree.Select(tree.Match((node,), ()), (tree.Element(variable),), None, order=()):
            return node.name == variable
    return False


async def _in_pages(endpoint: Endpoint, pattern: str, columns: Sequence[str], most: int) -> list[Row]:
    (node,), rows, after = columns, list[Row](), ""
    while len(rows) < most:
        later = f"{pattern} FILTER(STR({node}) > {literal(after)})"
        page = await endpoint.select(statement(later, columns, f"ORDER BY STR({node}) LIMIT {CAPPED_ROWS}"))
        rows += page
        if len(page) < CAPPED_ROWS:
            break
        after = max(row[node[1:]]["value"] for row in page)
    return rows[:most]


def _value(term: dict[str, str] | None) -> Value:
    if term is None:
        return None
    text, datatype = term["value"], term.get("datatype", "").removeprefix(XSD)
    if datatype == "boolean":
        return text in ("true", "1")
    if datatype in ("integer", "int", "long"):
        return int(text)
    return float(text) if datatype in ("double", "float", "decimal") else text
