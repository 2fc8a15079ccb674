"""Makes one SELECT into a Query. The text is only ever parsed, so all that binds a query binds it too.

    graph = await Evaluation.of(open_store(StoreSettings(source="shop.sqlite")))
    query = await read_sql("SELECT country, count(*) FROM customers GROUP BY 1", "sqlite", graph)
    table = await graph.table(query, max_rows=1_000)

`Evaluation` is in `graph_service.query.engine`, and can serve any number of statements. What a query cannot say exactly
raises InvalidArgumentError, naming the construct. The steps are `parsing`, the `passes` over sqlglot's tree, and
`selects`, which finds a statement's `tables`, makes steps of its `joins`, and translates its `terms`.
"""

import asyncio

from graph_service.query.engine import Evaluation
from graph_service.query.sql.values import unsupported
from jev_graph.v1.query_pb2 import Query


async def read_sql(text: str, dialect: str, graph: Evaluation, *, periods: bool = True) -> Query:
    """An empty `dialect` is that of the graph's database.

    With `periods`, a date cut to its month is that Period, "2024-03". Without, it is "2024-03-01", as SQL has it.
    Some SQL has one meaning only for some data, as when a sub-query must give one value. The graph is then asked.
    """
    # sqlglot is slow to import.
    from graph_service.query.sql.selects import translate

    defined = graph.defined
    profile = defined.profile if defined else graph.profile
    metrics, datasets = (defined.metric_tables, defined.dataset_tables) if defined else ({}, {})
    query, doubts = await asyncio.to_thread(translate, text, dialect, profile, periods, metrics, datasets)
    for construct, test in doubts:
        if (await graph.table(test, 1)).rows[0][0]:
            raise unsupported(construct)
    return query
