import pytest

from explorer_service.deciders.local.lexicon import Lexicon
from explorer_service.deciders.local.weights import Weights
from explorer_service.walk.graph import Schema
from jev_graph import FailedPreconditionError, UnavailableError
from jev_graph_app import Session, explore
from service_runtime import encoder
from service_runtime.encoder import Encoder
from service_runtime.settings import EncoderSettings
from tests.support.graphs import DEMO_QUESTION, assert_sound, edges, store, texts

MAKERS = {
    DEMO_QUESTION: {"Aldmoor Polytechnic"},
    "who founded Quillon Audio?": {"Chiara Voss"},
    "which products are made by marlinspike cycles": {"Gull Cargo Bike", "Swift Folding Bike"},
    "In which country is Lumenary Cells based?": {"Portugal"},
    "Who reports to Ada Lindqvist?": {"Elin Marsh"},
    "Who does Dev Raman report to?": {"Bruno Okafor"},
    "Which companies supply Boreal?": {"Ferrovale Metals", "Lumenary Cells"},
    "Who studied at the same university as Hugo Tessier?": {"Bruno Okafor", "Chiara Voss"},
    "What is the phone of Ms. Brandvold?": {"+49 30 5550 0107"},
    "What is the price of the Kestral Drone?": {"1290.0"},
    "How many employees does the maker of the Hush Headphones have?": {"37"},
    "Who lives in London and studied at Aldmoor Polytechnic?": {"Dev Raman"},
    "Since when has Elin Marsh worked at Boreal Instruments?": {"2015"},
    "In which country is the city where the founder of the maker of the Pocket Sextant lives?": {"Sweden"},
}
SOCIAL = {
    "哪些人 参加了 马拉松": {"沈若溪", "顾远航", "唐一诺", "白鹤鸣"},
    "唐一诺在哪里工作？": {"临湖医院"},
    "顾远航的朋友住在哪里": {"无锡"},
    "小沈的职业是什么": {"产品经理"},
    "青屿科技的哪些员工参加了摄影展": {"陆嘉禾"},
}


@pytest.mark.parametrize("question", MAKERS)
def test_english_questions(makers, question):
    result = makers.explore(question)
    assert set(texts(result)) == MAKERS[question]
    assert (result.stats.decider, result.stats.degraded_decisions) == ("local", 0)
    assert_sound(result)


@pytest.fixture(scope="module")
def social():
    with Session("sample:social") as session:
        yield session


@pytest.mark.parametrize("question", SOCIAL)
def test_chinese_questions(social, question):
    assert set(texts(social.explore(question))) == SOCIAL[question]


def test_the_marathon_is_found_through_part_of_an_alias(social):
    seed = social.explore("哪些人 参加了 马拉松").seeds[0]
    assert (seed.name, seed.mention, seed.match) == ("2026环湖长跑节", "马拉松", "partial")


def test_with_no_encoder_to_be_had_rules_steers_the_walk_and_says_so(monkeypatch):
    def refuse(settings, name):
        raise UnavailableError("ENCODER_UNAVAILABLE", "cannot download the encoder")

    monkeypatch.setattr(encoder, "fetch", refuse)
    result = explore("who founded Quillon Audio?", graph="sample:makers")
    assert texts(result) == ["Chiara Voss"]
    assert result.stats.degraded_decisions > 0
    assert result.warnings == ["degraded: cannot download the encoder"]
    with pytest.raises(UnavailableError):
        explore("who founded Quillon Audio?", graph="sample:makers", config={"local": {"fallback": "none"}})


def test_a_folder_that_holds_no_encoder_is_an_error(tmp_path):
    with pytest.raises(FailedPreconditionError, match=r"tokenizer\.json"):
        explore("Boreal", graph="sample:makers", config={"local": {"encoder": {"model": str(tmp_path)}}})


def test_rules_prefers_semantic_relations_and_avoids_noisy_ones():
    graph = store(*edges("Atlas|aaa|one", "Atlas|bbb|two", "Atlas|ccc|three"))
    assert (
        texts(explore("Atlas?", graph=graph, decider="rules", config={"rules": {"semantic_relations": ["bbb"]}}))[0]
        == "two"
    )
    result = explore("Atlas?", graph=graph, decider="rules", config={"rules": {"noisy_relations": ["aaa", "bbb"]}})
    assert texts(result) == ["three"]


def test_long_camel_case_relations_and_inferred_kinds():
    graph = store(
        *edges(
            *(
                f"Unit {n}|isPrimarilyManufacturedInFacilityLocatedAt|{city}"
                for n, city in enumerate(["Turin", "Oslo", "Lima"])
            ),
            *(f"Unit {n}|x1|{name}" for n, name in enumerate(["Nora Ellison", "Peter Vance", "Amir Haddad"])),
            *(f"Unit {n}|x2|{1990 + n}" for n in range(3)),
        )
    )
    with Session(graph) as session:
        asked = ("where is Unit 1 manufactured?", "who is on Unit 1?", "when was Unit 1?")
        assert [texts(session.explore(question, min_confidence=0))[0] for question in asked] == [
            "Oslo",
            "Peter Vance",
            "1991",
        ]


def test_search_by_meaning_finds_a_node_that_the_question_does_not_name():
    question, config = "who manufactures earphones?", {"store": {"seeds": {"embedding": True}}}
    assert texts(explore(question, graph="sample:makers")) == []
    for _ in ("embedding", "from the cache"):
        result = explore(question, graph="sample:makers", config=config)
        assert (result.seeds[0].node_id, result.seeds[0].match, texts(result)) == (
            "hush",
            "embedding",
            ["Quillon Audio"],
        )


@pytest.mark.parametrize(
    ("key", "kind"),
    [
        ("price", "number"),
        ("employees", "number"),
        ("weight_g", "number"),
        ("founded", "time"),
        ("born", "time"),
        ("releaseYear", "time"),
    ],
)
def test_a_number_that_looks_like_a_year_is_one_only_if_its_name_allows(key, kind):
    lexicon = Lexicon(Schema(), Encoder(EncoderSettings()), Weights())
    assert lexicon.kind_of_values(key, ["1500"]) == kind
    assert lexicon.kind_of_values(key, ["1500-01-02"]) == "time"
