import pytest

from graph_service import NodeFilter
from graph_service.seeds.lexical import LexicalResolver
from jev_graph import Edge, Node
from tests.support.graphs import store

NAMES = ["F", "F#", "F++", "O-", "O+", "InvoiceMailJob", "nightly backup task", "Iceland", "Казань", "Новгород"]
LARCH, WOOD = "http://example.org/trees#EuropeanLarch", "http://example.org/trees#Wood"


@pytest.fixture(scope="module")
async def seeds():
    graph = store(*map(Node, NAMES), Node(LARCH, name="Lariço"), Node(WOOD), Edge("", "grows_in", LARCH, WOOD))

    async def resolve(text):
        return (await LexicalResolver().resolve(text, graph, await graph.outline(), NodeFilter())).seeds

    yield resolve
    await graph.close()


@pytest.mark.parametrize(
    ("question", "named", "mention"),
    [
        ("Who designed F#?", "F#", "F#"),
        ("Who designed F++, and when?", "F++", "F++"),
        ("Who designed F?", "F", "F"),
        ("F#", "F#", "F#"),
        ("Who can receive O- blood?", "O-", "O-"),
        ("Who has O+?", "O+", "O+"),
        ("what does the invoice mail job call", "InvoiceMailJob", "invoice mail job"),
        ("Who owns NightlyBackupTask?", "nightly backup task", "NightlyBackupTask"),
        ("Where does the European larch grow?", LARCH, "European larch"),
        ("Какая река в Казани?", "Казань", "Казани"),
        ("Какая река в Новгороде?", "Новгород", "Новгороде"),
    ],
)
async def test_a_name_is_found_however_it_is_written_and_no_other_is(seeds, question, named, mention):
    assert [(seed.node_id, seed.mention) for seed in await seeds(question)] == [(named, mention)]


@pytest.mark.parametrize("question", ["Who designed F+++?", "Who has O?", "which ice land is it"])
async def test_a_name_that_only_looks_alike_is_no_match(seeds, question):
    assert [seed.node_id for seed in await seeds(question) if seed.match == "name"] == []
