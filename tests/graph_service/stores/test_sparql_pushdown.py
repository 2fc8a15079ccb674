import re
from collections import Counter
from contextlib import asynccontextmanager
from urllib.parse import quote

import httpx
import pyoxigraph as ox
import pytest

from graph_service import StoreSettings
from graph_service.conformance.graph import ODD
from graph_service.query import tree
from graph_service.query.reference import reference_rows
from graph_service.query.tree import (
    Aggregate,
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
from graph_service.stores.rdf_terms import RDF_TYPE
from graph_service.stores.registry import open_store
from graph_service.stores.sparql.endpoint import Endpoint, literal
from jev_graph import Edge, Node, Step
from tests.support.analyst_queries import AnalystQueries, RowQueries
from tests.support.databases import oxigraph
from tests.support.random_queries import Unpushed, assert_well_covered, compare_with_reference, random_graph

BASE = "http://example.org/"
TEXTS = (*ODD, "\\u0022 } #", "\\\\U00000022\\", "bell\x07\\\x01")
TURTLE = r"""
@prefix : <http://example.org/> . @prefix old: <http://old.example.org/terms#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
:a a :Person, old:Person ; :knows :b, [ a :Person ; :age 1 ], "text", <http://[::1]/c> ; old:knows :b, :a ; :age 30 .
:b a old:Person ; <https://example.org/age> "30.0"^^xsd:decimal .
<http://[::1]/c> a :Person .
:a :nick "A", "Ace" ; :broken "many"^^xsd:integer ; :motto "Hallo"@de ; :born "1990-02-03"^^xsd:date .
:b :nick "Bee" ; :broken 3 ; :motto "Hallo" ; :born "1990-02-03T00:00:00+02:00"^^xsd:dateTime .
:n1 a :Number ; :x 0 . :n2 a :Number ; :x -0.0e0 . :n3 a :Number ; :x 999999999999999 .
:n4 a :Number ; :x 9.99999999999999e14 . :n5 a :Number ; :x "0.1"^^xsd:float . :n6 a :Number ; :x 0.1 .
:n7 a :Number ; :x "12\n" . :n8 a :Number ; :x "1,234,567" . :n9 a :Number ; :x 1234567e0 . :n10 a :Number ; :x true .
"""


def named(text):
    return ox.NamedNode(BASE + quote(text, safe=""))


def triples(records):
    for record in records:
        if isinstance(record, Edge):
            yield ox.Triple(ox.NamedNode(record.src), named(record.type), ox.NamedNode(record.dst))
            continue
        node = ox.NamedNode(record.id)
        yield from (ox.Triple(node, ox.NamedNode(RDF_TYPE), named(label)) for label in record.labels)
        for key, value in record.properties.items():
            for item in value if isinstance(value, list) else [value]:
                yield ox.Triple(node, named(key), ox.Literal(item))


def turtle(records):
    return ox.serialize(triples(records), format=ox.RdfFormat.N_TRIPLES).decode()


@asynccontextmanager
async def served(folder, text):
    folder.mkdir(exist_ok=True)
    (folder / "g.ttl").write_text(text, encoding="utf-8")
    with oxigraph(folder / "g.ttl", folder / "data") as url:
        store = open_store(StoreSettings(source=url))
        try:
            yield store
        finally:
            await store.close()


@pytest.fixture(scope="module")
async def odd(tmp_path_factory):
    nodes = [Node(named(text).value, (text,), properties={text: text, "label": text}) for text in TEXTS]
    edges = [Edge("", text, named(text).value, BASE + "a") for text in TEXTS]
    async with served(tmp_path_factory.mktemp("odd"), TURTLE + turtle([*nodes, *edges])) as store:
        yield store


def of(label, *columns, where=tree.TRUE, **rest):
    return Select(Match((Variable("v", (label,)),), (), where), columns, **rest)


async def pushed(store, query):
    """The store's own rows, once they are seen to be the reference's."""
    rows, expected = await store.push_down(query, 100), await reference_rows(Unpushed(store), query, 100)
    assert rows is not None
    assert Counter(map(tuple, rows)) == Counter(map(tuple, expected))
    return rows


@pytest.mark.parametrize("seeds", [range(1), pytest.param(range(1, 6), marks=pytest.mark.slow)])
async def test_random_queries_give_the_references_table(tmp_path, seeds):
    outcomes = Counter()
    for seed in seeds:
        async with served(tmp_path / str(seed), turtle(random_graph(seed, True, BASE))) as store:
            outcomes += await compare_with_reference(store, seed, 40)
    assert_well_covered(outcomes, pushed=0.6)


def client_of(store):
    def run(statement):
        url = store._settings.source
        reply = httpx.post(url, data={"query": statement}, headers={"Accept": "application/sparql-results+json"}).json()
        return [
            [row.get(name, {}).get("value") for name in reply["head"]["vars"]] for row in reply["results"]["bindings"]
        ]

    return run


@pytest.mark.slow
async def test_random_analyses_give_the_references_table(tmp_path):
    outcomes = Counter()
    for seed in range(3):
        async with served(tmp_path / str(seed), turtle(random_graph(seed, True, BASE))) as store:
            outcomes += await compare_with_reference(store, seed, 25, AnalystQueries, client_of(store))
            outcomes += await compare_with_reference(store, seed, 75, RowQueries, client_of(store))
    assert_well_covered(outcomes, pushed=0.35)


@pytest.mark.parametrize("text", TEXTS)
async def test_odd_text_stays_text_as_a_constant_a_label_a_type_and_a_key(odd, text):
    nodes = Variable("v", (text,)), Variable("w", ids=(text, BASE + "a"))
    test = Compare("=", Typed(Property("v", text), "text"), Constant(text, "text"))
    match = Match(nodes, (Link("v", "w", "e", (Step(text, "out"),)),), test)
    edge = f"edge:{text}:{named(text).value}:{BASE}a"
    assert await pushed(odd, Select(match, (Property("v", text), Element("e")))) == [[text, edge]]
    assert [node.name for node in await odd.find_named([text])] == [text]


@pytest.mark.parametrize("text", TEXTS)
def test_a_literal_means_the_same_to_a_server_that_decodes_escapes_first(text):
    decoded = re.sub(r"\\u(\w{4})|\\U(\w{8})", lambda found: chr(int(found[1] or found[2], 16)), literal(text))
    assert [row["x"].value for row in ox.Store().query(f"SELECT ({decoded} AS ?x) {{}}")] == [text]


async def test_iris_that_share_a_name_count_once_and_what_cannot_be_named_is_left_out(odd):
    assert await pushed(odd, of("Person", Aggregate("count"), keys=())) == [[2]]
    either_way = Link("v", "w", "e", (Step("knows", "out"), Step("knows", "in")))
    match = Match((Variable("v", ("Person",)), Variable("w")), (either_way,))
    rows = await pushed(odd, Select(match, (Element("v"), Element("w"), Property("w", "age"))))
    assert sorted(rows) == [[BASE + "a", BASE + "a", 30], [BASE + "a", BASE + "b", 30], [BASE + "b", BASE + "a", 30]]


async def test_several_values_never_multiply_rows(odd):
    nick = Property("v", "nick")
    assert await odd.push_down(of("Person", Element("v"), nick), 100) is None
    starts = tree.AnyItem(nick, Compare("starts_with", Typed(nick, "text"), Constant("A", "text")))
    assert await pushed(odd, of("Person", Element("v"), where=starts)) == [[BASE + "a"]]
    assert await pushed(odd, of("Person", Element("v"), where=tree.Not(starts))) == [[BASE + "b"]]


async def test_a_property_with_a_value_that_is_not_of_its_datatype_is_declined(odd):
    assert await odd.push_down(of("Person", Property("v", "broken")), 100) is None


async def test_equal_values_fall_together_whatever_their_datatypes_and_languages(odd):
    born, number = Typed(Property("v", "born"), "date", True), Typed(Property("v", "x"), "number", True)
    keys = Property("v", "age"), Property("v", "motto"), born
    assert await pushed(odd, of("Person", *keys, Aggregate("count"), keys=keys)) == [
        [30, "Hallo", "1990-02-03T00:00:00", 2]
    ]
    rows = await pushed(odd, of("Number", number, Aggregate("count"), keys=(number,), order=(Order(0, True),)))
    assert rows == [[999999999999999, 2], [1234567, 2], [0.1, 2], [0, 2], [None, 2]]
    small = tree.AnyOf((Compare("<", number, Constant(2_000_000, "number")), tree.Missing(number)))
    once = (Aggregate(function, number, distinct=True) for function in ("count", "sum"))
    assert await pushed(odd, of("Number", *once, where=small, keys=())) == [[3, 1234567.1]]


async def test_arithmetic_passes_64_bits_and_is_missing_after_division_by_zero(odd):
    x = Typed(Property("v", "x"), "number")
    rows = await pushed(odd, of("Number", tree.Arithmetic("*", x, x), tree.Arithmetic("/", Constant(1, "number"), x)))
    assert [0, None] in rows
    assert max(row[0] or 0 for row in rows) > 2**63


@pytest.mark.slow
async def test_a_reply_that_may_have_been_cut_is_paged_or_declined(tmp_path, monkeypatch):
    reply = Endpoint._reply

    async def capped(self, query):
        variables, rows = await reply(self, query)
        return variables, rows[:10_000]

    monkeypatch.setattr(Endpoint, "_reply", capped)
    ids = [f"{BASE}n{number}" for number in range(10_050)]
    async with served(tmp_path, "".join(f"<{i}> a <{BASE}Many> .\n" for i in ids)) as store:
        assert sorted(await store.push_down(of("Many", Element("v")), 20_000)) == [[i] for i in sorted(ids)]
        assert await store.push_down(of("Many", Element("v"), Constant(1, "number")), 20_000) is None
