import asyncio

import pytest

from graph_service import StoreSettings
from graph_service.conformance.graph import ODD
from graph_service.conformance.queries import Asker
from graph_service.query import tree
from graph_service.query.reference import reference_rows
from graph_service.query.tree import (
    Aggregate,
    Arithmetic,
    Compare,
    Constant,
    Element,
    Link,
    Match,
    Order,
    Property,
    Select,
    Typed,
    Variable,
)
from graph_service.stores.neo4j.compiler import compile_query
from graph_service.stores.neo4j.loading import load_neo4j
from graph_service.stores.registry import open_store
from jev_graph import Edge, Node, Step
from jev_graph.query import match, node
from tests.support.analyst_queries import AnalystQueries, RowQueries
from tests.support.processes import eventually
from tests.support.random_queries import Unpushed, assert_well_covered, compare_with_reference, random_graph

pytestmark = pytest.mark.slow
COUNT = Aggregate("count")


@pytest.fixture
async def store(neo4j):
    opened = open_store(StoreSettings(**neo4j.settings))
    yield opened
    await opened.close()


async def load(neo4j, records):
    await load_neo4j(StoreSettings(**neo4j.settings), records, lambda *_: None)


def of(label, *columns, where=tree.TRUE, **rest):
    return Select(Match((Variable("v", (label,)),), (), where), columns, **rest)


def read(key, kind, in_text=False):
    return Typed(Property("v", key), kind, in_text)


async def pushed(store, query):
    """The store's own rows, once they are seen to be the reference's."""
    rows, expected = await store.push_down(query, 100), await reference_rows(Unpushed(store), query, 100)
    assert rows is not None
    assert sorted(rows, key=repr) == sorted(expected, key=repr)
    return rows


def operators(plan):
    return " ".join([plan["operatorType"], *map(operators, plan.get("children", ()))])


async def plan_of(store, query, keyed):
    statement, parameters = compile_query(query, 10, keyed)
    async with store.database.session() as session:
        result = await session.run(f"EXPLAIN {statement}", parameters)
        return operators((await result.consume()).plan)


async def test_random_queries_give_the_references_table_with_our_ids_and_with_element_ids(neo4j, store):
    await load(neo4j, random_graph(0))
    outcomes = await compare_with_reference(store, 0, 14)
    neo4j.run("MATCH (n) REMOVE n:Node")
    outcomes += await compare_with_reference(store, 1, 8)
    assert_well_covered(outcomes, pushed=0.7)


async def test_random_analyses_give_the_references_table(neo4j, store):
    await load(neo4j, random_graph(2))
    outcomes = await compare_with_reference(store, 2, 10, AnalystQueries, neo4j.run)
    assert_well_covered(outcomes + await compare_with_reference(store, 2, 14, RowQueries, neo4j.run), pushed=0.6)


async def test_odd_text_stays_text_as_a_constant_an_id_a_label_a_type_and_a_key(neo4j, store):
    nodes = [Node(text, (text,), properties={text: text}) for text in ODD]
    await load(neo4j, [*nodes, *(Edge(text, text, text, text) for text in ODD)])
    for text in ODD:
        test = Compare("=", read(text, "text"), Constant(text, "text"))
        link = Link("v", "w", "e", (Step(text, "out"), Step(text, "in")))
        match = Match((Variable("v", (text,)), Variable("w", ids=(text,), size=2)), (link,), test)
        assert await pushed(store, Select(match, (Element("w"), Element("e"), Property("v", text)))) == [[text] * 3]


async def test_what_loading_adds_is_hidden_and_what_it_keeps_as_json_is_declined(neo4j, store):
    properties = {"id": 7, "map": {"a": 1}, "nothing": None, "copies": ["name", 1], "name": "Own"}
    await load(neo4j, [Node("a", ("A",), "Ann", ("Annie",)), Node("b", ("A", "Node"), properties=properties)])
    columns = Element("v"), *(Property("v", key) for key in ("name", "aliases", "nothing")), read("map", "number")
    assert sorted(await pushed(store, of("A", *columns))) == [["a", *[None] * 4], ["b", "Own", *[None] * 3]]
    assert await pushed(store, of("Node", Element("v"))) == [["b"]]
    for column in (Property("v", "map"), read("id", "number"), Property("v", "_jev_graph")):
        assert await store.push_down(of("A", column), 100) is None


async def test_a_foreign_databases_values_are_read_as_the_reference_reads_them_or_declined(neo4j, store):
    neo4j.run(
        """CREATE (:A {id: 1, at: date('2017-08-06'), x: 0.0 / 0.0, span: duration('P1D'), text: '\uffff', b: $b}),
                  (:A {id: 2, at: datetime('2017-08-06T13:30+02:00'), x: 1.0 / 0.0, text: '😀', list: [1]}),
                  (:A {id: 3, at: localdatetime('2017-08-06T00:00:00.5'), x: -0.0, list: [1.0]}),
                  (:A {id: 4, at: '2017-08-06', x: 0, big: 9223372036854775807, span: point({x: 1, y: 2})})""",
        b=b"12",
    )
    at, x = read("at", "date", True), read("x", "number")
    assert len(await pushed(store, of("A", *(Property("v", key) for key in ("id", "at", "x", "span", "b"))))) == 4
    by_time = await pushed(store, of("A", at, COUNT, keys=(at,), order=(Order(0),)))
    assert by_time == [["2017-08-06T00:00:00", 3], ["2017-08-06T13:30:00", 1]]
    assert await pushed(store, of("A", x, COUNT, keys=(x,), order=(Order(0, True),))) == [[0, 2], [None, 2]]
    by_text = await pushed(store, of("A", read("text", "text"), order=(Order(0, True),)))
    assert by_text == [["😀"], ["\uffff"], [None], [None]]
    halves = Arithmetic("/", read("id", "number"), Constant(2, "number"))
    sums = (Aggregate("sum", each) for each in (halves, read("absent", "number"), Arithmetic("/", halves, x)))
    assert await pushed(store, of("A", *sums, keys=())) == [[5, None, None]]
    overflow = Arithmetic("+", read("big", "number"), Constant(1, "number"))
    for column in (read("span", "text"), read("x", "text"), read("b", "text"), Property("v", "list"), overflow):
        assert await store.push_down(of("A", column, keys=(column,)), 100) is None, column


async def test_ids_and_indexed_properties_are_sought(neo4j, store):
    await load(neo4j, [Node(f"n{n}", ("A",), properties={"code": f"code {n}"}) for n in range(50)])
    neo4j.run("CREATE INDEX FOR (n:A) ON (n.code)")
    neo4j.run("CALL db.awaitIndexes()")
    ((element_id,),) = neo4j.run("MATCH (n) RETURN elementId(n) LIMIT 1")
    coded = Compare("=", read("code", "text"), Constant("code 7", "text"))
    for ids, where, keyed in ((("n1",), tree.TRUE, True), ((element_id,), tree.TRUE, False), ((), coded, True)):
        nodes = Variable("v", ("A",), ids), Variable("w", ("A",), size=50)
        query = Select(Match(nodes, (Link("w", "v", "e", (Step("r", "out"),)),), where), (Element("w"),))
        plan = await plan_of(store, query, keyed)
        assert "Seek" in plan
        assert "Scan" not in plan


async def test_cancelling_stops_the_query_in_the_server(neo4j, store):
    neo4j.run("UNWIND range(1, 2000) AS n CREATE (:Endless {n: n})")
    a, b, c, d = (Typed(Property(name, "n"), "number") for name in "abcd")
    total = Aggregate("sum", Arithmetic("-", Arithmetic("*", a, b), Arithmetic("*", c, d)))
    query = Select(Match(tuple(Variable(name, ("Endless",)) for name in "abcd")), (total,), ())

    def running():
        return neo4j.run(
            """SHOW TRANSACTIONS YIELD currentQuery, currentQueryStatus
               WHERE currentQuery CONTAINS $label AND currentQueryStatus = 'running'""",
            label="Endless",
        )

    task = asyncio.create_task(store.push_down(query, 1))
    await asyncio.to_thread(eventually, running)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    await asyncio.to_thread(eventually, lambda: not running())
    assert await store.push_down(of("Endless", COUNT, keys=()), 1) == [[2000]]


async def test_decimals_add_exactly_and_offsets_durations_and_epochs_are_read(neo4j, store):
    neo4j.run(
        """CREATE (:Call {cost: 0.1, at: datetime('2024-01-31T23:30-05:00'), took: duration("PT9H"),
           made_at: 1706761800})
           -[:next]->(b:Call {cost: 0.2, at: datetime('2024-02-01T02:00Z'), took: duration("PT10H"),
           made_at: 1700000000})
           -[:next]->(b)"""
    )
    ask, call, other = await Asker.of(store), node("Call"), node("Call")
    assert await ask.rows(match(call).returns(call["cost"].sum())) == [[0.3]]
    assert await ask.rows(match(call.to("next", other)).returns(other["cost"].sum(once_per=other))) == [[0.2]]
    for key, cost in (("at", 0.1), ("took", 0.2), ("made_at", 0.1)):
        assert await ask.rows(match(call).returns(call["cost"]).order_by(call[key], descending=True).limit(1)) == [
            [cost]
        ]
