"""Runs a query as one statement in Neo4j."""

from neo4j import exceptions

from graph_service.query.tree import Query
from graph_service.stores.neo4j.compiler import compile_query
from graph_service.stores.neo4j.database import Database, rows
from graph_service.stores.neo4j.terms import DeclinedError
from graph_service.stores.records import as_value
from jev_graph import Value

# A whole number passed 64 bits, or the statement gave up at a value.
_GAVE_UP = "Neo.ClientError.Statement.ArithmeticError"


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
