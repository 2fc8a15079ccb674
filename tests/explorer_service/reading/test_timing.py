import pytest

from jev_graph import Edge, Node
from jev_graph_app import Session
from tests.support.graphs import rows, store

SPELLS = {
    "Galway": {"valid_from": "2008-02-01", "valid_to": "2014-06-30"},
    "Tromso": {"valid_from": "2014-07-01", "valid_to": "2021-12-31"},
    "Ghent": {"valid_from": "2022-01-01"},
}


@pytest.fixture(scope="module")
def homes():
    records = [Node("ines", ("Person",), "Ines Calloway"), *(Node(city, ("City",), city) for city in SPELLS)]
    records += [Edge("", "LIVES_IN", "ines", city, spell) for city, spell in SPELLS.items()]
    with Session(store(*records)) as session:
        yield session


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Where does Ines Calloway live now?", {"Ghent"}),
        ("Where does Ines Calloway currently live?", {"Ghent"}),
        ("Where did Ines Calloway live in 2019?", {"Tromso"}),
        ("Where did Ines Calloway live in 2014?", {"Galway", "Tromso"}),
        ("Where did Ines Calloway live before 2012?", {"Galway"}),
        ("Where did Ines Calloway previously live?", {"Galway", "Tromso"}),
        ("Where has Ines Calloway lived?", set(SPELLS)),
        ("Where did Ines Calloway live in 1999?", set()),
        ("Who lives in Galway now?", set()),
    ],
)
def test_words_of_time_respect_an_edges_dates(homes, question, expected):
    assert rows(homes.explore(question)) == expected
