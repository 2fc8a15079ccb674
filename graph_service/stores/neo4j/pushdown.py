"""Runs a query as one statement in Neo4j."""

import json
import re
from collections.abc import Sequence

from neo4j import exceptions

from graph_service.query.tree import Query
from graph_service.stores.neo4j.compiler import compile_query
from graph_service.stores.neo4j.database import Database, rows
from graph_service.stores.neo4j.terms import DeclinedError
from graph_service.stores.records import as_value
from jev_graph import Value

# A whole number passed 64 bits, or the statement gave up at a value.
_GAVE_UP = "Neo.ClientError.Statement.ArithmeticError"
# A parameter, or a quoted name, in which a $ is none.
_PARAMETER = re.compile(r"`[^`]*`|\$(\w+)")


async def run_query(database: Database, query: Query, most: int, keyed: bool) -> list[list[Value]] | None:
    try:
        statement, parameters = compile_query(query, most, keyed)
    except DeclinedError:
        return None
    async with database.session() as session:
        try:
            found = await session.execute_read(rows, statement, **parameters)
        except exceptions.ClientError as error:
            if error.code == _GAVE_UP:
                return None
            raise
    return [[*map(as_value, row)] for row in found]


def written(query: Query, most: int | None, keyed: bool, headings: Sequence[str] | None) -> str:
    statement, parameters = compile_query(query, most, keyed, headings)

    def value(found: re.Match[str]) -> str:
        if found[1] == "zero":
            # Neo4j would divide by a plain 0 as it plans.
            return "toInteger(rand())"
        return _literal(parameters[found[1]]) if found[1] else found[0]

    return _PARAMETER.sub(value, statement)


def _literal(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    if isinstance(value, str):
        # Cypher reads \\u before it reads the quotes, so a backslash is kept apart from any u.
        parts = [json.dumps(part, ensure_ascii=False) for part in re.split(r"(?<=\\)(?=[uU])", value)]
        return parts[0] if len(parts) == 1 else f"({' + '.join(parts)})"
    return json.dumps(value).replace("e+", "e")
