import pytest

from tests.support.graph_files import loaded, refusal

PREFIXES = """@prefix : <http://example.org/o#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .\n"""
BOOK = {"type": "Book", "name": "Low Tide", "author": {"@type": "Person", "name": "Ada"}}


def named(read):
    return sorted(f"{read.nodes[src].name} {relation} {read.nodes[dst].name}" for src, relation, dst, _ in read.edges)


@pytest.mark.parametrize(
    "content",
    [
        {"@context": "https://schema.org", **BOOK},
        {**BOOK, "@context": ["http://schema.org/", {"@language": "en"}]},
        [{"@context": "https://schema.org/", **BOOK, "id": "the book"}],
        {"@graph": [BOOK], "@context": "https://schema.org/docs/jsonldcontext.json"},
    ],
    ids=range(4),
)
@pytest.mark.parametrize("name", ["g.jsonld", "g.json"])
def test_schema_org_needs_no_network(tmp_path, name, content):
    read = loaded(tmp_path, {name: content})
    assert (named(read), {node.labels for node in read.nodes.values()}) == (
        ["Low Tide author Ada"],
        {("Book",), ("Person",)},
    )


def test_blank_nodes_are_shared_across_a_long_graph(tmp_path):
    graph = [{"@id": f"_:n{number}", "knows": {"@id": "_:n0"}} for number in range(600)]
    read = loaded(tmp_path, {"g.jsonld": {"@graph": graph}})
    assert (len(read.nodes), len(read.edges)) == (600, 600)
    assert "keys that no context defines, which were read by those keys: 600." in read.told


def test_another_remote_context_is_named(tmp_path):
    assert "'https://example.org/c' is remote" in refusal(tmp_path, {"g.jsonld": {"@context": "https://example.org/c"}})


def has(filler, relation=":has"):
    return f"[ a owl:Restriction ; owl:onProperty {relation} ; {filler} ]"


@pytest.mark.parametrize(
    ("axiom", "expected", "restrictions"),
    [
        (f"rdfs:subClassOf {has('owl:someValuesFrom :Mast')}", ["Sloop has Mast"], {"some"}),
        (f"a {has('owl:hasValue :Mast')}", ["Sloop has Mast"], {"value"}),
        (f"rdfs:subClassOf {has('owl:onClass :Mast ; owl:qualifiedCardinality 1')}", ["Sloop has Mast"], {"exactly 1"}),
        (
            f"rdfs:subClassOf {has('owl:someValuesFrom :Fleet', '[ owl:inverseOf :has ]')}",
            ["Fleet has Sloop"],
            {"some"},
        ),
        (
            f"rdfs:subClassOf {has('owl:allValuesFrom [ a owl:Class ; owl:unionOf (:Jib :Main) ]')}",
            ["Sloop has Jib", "Sloop has Main"],
            {"only, one of several"},
        ),
        (
            f"owl:equivalentClass [ owl:intersectionOf (:Boat {has('owl:someValuesFrom :Mast')}) ]",
            ["Sloop has Mast", "Sloop subClassOf Boat"],
            {"some", None},
        ),
    ],
    ids=range(6),
)
def test_a_restriction_is_an_edge(tmp_path, axiom, expected, restrictions):
    read = loaded(tmp_path, {"o.owl": f"{PREFIXES}:Sloop {axiom} ."})
    assert (named(read), {edge[3].get("restriction") for edge in read.edges}) == (expected, restrictions)
    assert not [node_id for node_id in read.nodes if node_id.startswith("_:")]


def test_a_restriction_to_a_literal_is_a_property(tmp_path):
    (node,) = loaded(
        tmp_path, {"o.ttl": f"{PREFIXES}:Sloop rdfs:subClassOf {has('owl:hasValue 1', ':masts')} ."}
    ).nodes.values()
    assert node.properties == {"masts": 1}


@pytest.mark.parametrize(
    "expression",
    [
        f"[ owl:complementOf {has('owl:someValuesFrom :Engine')} ]",
        has("owl:onClass :Engine ; owl:maxQualifiedCardinality 1"),
        has("owl:onClass :Engine ; owl:qualifiedCardinality 0"),
        "_:loop . _:loop owl:intersectionOf (_:loop) ; owl:onProperty :Engine",
    ],
    ids=range(4),
)
def test_what_asserts_no_edge_gives_none_and_is_kept(tmp_path, expression):
    read = loaded(tmp_path, {"o.ttl": f"{PREFIXES}:Sloop rdfs:subClassOf {expression} ."})
    assert "has" not in {edge[1] for edge in read.edges}
    assert "http://example.org/o#Engine" in read.nodes
    assert "stay blank nodes: 1." in read.told


def test_iris_stand_in_for_missing_labels_and_labels_for_coded_iris(tmp_path):
    turtle = """:Sloop rdfs:label "Chalupa"@pt ; :P31 :SailingBoat, :TallShip .
        :TallShip rdfs:label "Barque" . :P31 rdfs:label "kind" ."""
    read = loaded(tmp_path, {"o.ttl": PREFIXES + turtle})
    aliases = {node.name: node.aliases for node in read.nodes.values()}
    assert aliases == {"Chalupa": ("Sloop",), "SailingBoat": ("Sailing Boat",), "Barque": (), "kind": ()}
    assert read.glosses == {"P31": "kind"}


def test_owl_in_a_syntax_that_is_not_rdf(tmp_path):
    assert "save the ontology as RDF/XML or Turtle" in refusal(tmp_path, {"o.owl": "Prefix(:=<urn:o#>)\nOntology()"})


TITLES = """@prefix dc: <http://purl.org/dc/elements/1.1/> . @prefix terms: <http://purl.org/dc/terms/> .
@prefix foaf: <http://xmlns.com/foaf/0.1/> . @prefix : <http://books.test/shelf#> .
"""


@pytest.mark.parametrize("apart", [False, True])
def test_properties_of_one_name_in_two_vocabularies_stay_two(tmp_path, apart):
    books, people = ':a dc:title "Tides" . :b terms:title "Reefs" . :c :title "Kelp" .', ':ada foaf:title "Dr" .'
    files = {"a.ttl": TITLES + books, "b.ttl": TITLES + people} if apart else {"a.ttl": TITLES + books + people}
    assert {node.name: node.properties for node in loaded(tmp_path, files).nodes.values()} == {
        "Tides": {"title": "Tides"},
        "Reefs": {"title": "Reefs"},
        "Kelp": {"shelf:title": "Kelp"},
        "ada": {"foaf:title": "Dr"},
    }
