from urllib.parse import quote

import pyoxigraph as ox
import pytest

from graph_service import StoreSettings
from graph_service.conformance import RdfConformance, records
from graph_service.conformance.queries import Asker
from graph_service.stores.rdf_terms import RDF_TYPE
from graph_service.stores.registry import open_store
from jev_graph import Edge, JevGraphError
from jev_graph.query import count, match, node
from jev_graph_app import Session, explore
from tests.support.databases import oxigraph
from tests.support.graphs import texts
from tests.support.processes import free_port

TURTLE = """
@prefix : <http://example.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
:m a :Museum ; rdfs:label "Glasmuseum Lindau"@de, "Lindau Glass Museum"@en-GB ; :floors 3 ; :locatedIn :Lake_Town ;
   :curator [ rdfs:label "Someone" ] .
:book a :Work ; <http://purl.org/dc/terms/title> "Tides" . :ada a :Work ; <http://xmlns.com/foaf/0.1/title> "Dr" .
"""


def iri(text):
    return f"http://example.org/{quote(text, safe='')}"


def triples():
    for record in records(triples_only=True):
        if isinstance(record, Edge):
            yield ox.Triple(*(ox.NamedNode(iri(part)) for part in (record.src, record.type, record.dst)))
            continue
        node = ox.NamedNode(iri(record.id))
        yield from (ox.Triple(node, ox.NamedNode(RDF_TYPE), ox.NamedNode(iri(label))) for label in record.labels)
        for key, value in record.properties.items():
            for item in value if isinstance(value, list) else [value]:
                yield ox.Triple(node, ox.NamedNode(iri(key)), ox.Literal(item))


@pytest.fixture(scope="module")
def endpoint(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rdf")
    (folder / "g.ttl").write_bytes(TURTLE.encode() + ox.serialize(triples(), format=ox.RdfFormat.N_TRIPLES))
    with oxigraph(folder / "g.ttl", folder / "data") as url:
        yield url, folder / "g.ttl"


class TestSparql(RdfConformance):
    node_id = staticmethod(iri)

    @pytest.fixture(scope="class", params=["endpoint", "file"])
    @staticmethod
    async def store(request, endpoint):
        opened = open_store(StoreSettings(source=str(endpoint[request.param == "file"])))
        yield opened
        await opened.close()


@pytest.mark.parametrize(
    ("question", "languages", "seed", "answer"),
    [
        ("where is the Glass Museum located?", ["en"], "Lindau Glass Museum", "Lake Town"),
        ("how many floors has Glasmuseum Lindau?", ["de"], "Glasmuseum Lindau", "3"),
        ('which museum is located in "Lake Town"?} #', ["en"], "Lake Town", "Lindau Glass Museum"),
    ],
)
def test_the_endpoint_and_the_file_answer_alike(endpoint, question, languages, seed, answer):
    for graph in endpoint:
        result = explore(question, graph=graph, config={"store": {"languages": languages}})
        assert (result.seeds[0].name, texts(result)) == (seed, [answer])


async def test_properties_of_one_name_in_two_vocabularies_stay_two(endpoint):
    store, work = open_store(StoreSettings(source=endpoint[0])), node("Work")
    found = await (await Asker.of(store)).rows(match(work).returns(work["title"], work["foaf:title"]))
    assert (found, (await store.get_nodes([iri("ada")]))[iri("ada")].name) == ([["Tides", None], [None, "Dr"]], "ada")
    await store.close()


def test_a_wrong_endpoint_is_named_without_its_secrets(endpoint):
    for url, store, reason in (
        (f"http://127.0.0.1:{free_port()}/q?key=hunter2", {}, "STORE_UNAVAILABLE"),
        (endpoint[0].replace("query", "nothing"), {}, "STORE_REJECTED"),
        (endpoint[0].replace("//", "//me:hunter2@"), {}, "INVALID_CONFIG"),
        (endpoint[0], {"writable": True}, "READ_ONLY"),
    ):
        with pytest.raises(JevGraphError) as raised:
            explore("museum", graph=url, decider="rules", config={"store": store})
        assert raised.value.reason == reason
        assert "hunter2" not in raised.value.message


def test_a_result_says_that_blank_nodes_are_left_out(endpoint):
    with Session(endpoint[0], decider="rules") as session:
        (warning,) = session.query(match(node()).returns(count())).warnings
    assert "blank nodes are left out" in warning
    assert "'curator'" in warning
