"""What the graph cannot answer gets no answer, and what is assumed is said."""

import pytest

from jev_graph import Edge, InvalidArgumentError, Node, NotFoundError
from jev_graph_app import Session, explore
from tests.support.graphs import edges, rows, store, texts


def assert_no_answer(session, question):
    try:
        result = session.explore(question)
    except NotFoundError as error:
        assert error.reason == "NO_SEED"
        return
    assert result.outcome in ("none", "unsure"), (result.reading, result.confidence)
    assert not (result.answers or (result.table and result.table.rows))


@pytest.mark.parametrize(
    "question",
    [
        "Where does Elon Musk live?",
        "Where does Ada Lovelace live?",
        "Who studied at Harvard University?",
        "Who is Ada Lindqvist married to?",
        "Who founded Ferrovale Metals?",
        "What colour is the Kestrel Drone?",
        "What is the revenue of Quillon Audio?",
        "Who reports to Elin Marsh?",
        "Why did Ada Lindqvist move to Stockholm?",
        "Did Steve Jobs found Quillon Audio?",
        "How many of them are in Sweden?",
        "Où habite Ada Lindqvist ?",
    ],
)
def test_a_question_that_the_graph_cannot_answer_is_declined(makers, question):
    assert_no_answer(makers, question)


def test_a_plain_right_answer_is_confident(makers):
    result = makers.explore("Who founded Quillon Audio?")
    assert (texts(result), result.outcome, result.warnings) == (["Chiara Voss"], "answered", [])
    assert result.confidence >= 0.9


def test_the_threshold_decides_between_the_best_guess_and_unsure(makers):
    question = "Who founded Quillon Audio?"
    sure, unsure = (makers.explore(question, min_confidence=least) for least in (0, 1))
    assert (unsure.outcome, unsure.answers, unsure.table.rows) == ("unsure", [], [])
    assert (unsure.reading, unsure.confidence) == (sure.reading, sure.confidence)
    assert unsure.nodes
    with pytest.raises(InvalidArgumentError, match="min_confidence"):
        makers.explore(question, min_confidence=1.5)


def test_a_misspelt_name_is_used_and_said(makers):
    result = makers.explore("What is the price of the Kestral Drone?")
    assert rows(result) == {1290.0}
    assert result.warnings == ["took 'Kestral Drone' to mean 'Kestrel Drone'"]


def test_another_number_is_another_name():
    with Session(store(*edges("Ines Calloway|guards|Dock 41", "Boris Tamm|guards|Dock 43"))) as session:
        assert texts(session.explore("Who guards Dock 41?")) == ["Ines Calloway"]
        assert_no_answer(session, "Who guards Dock 42?")


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Who trains Tova?", ["Ulf"]),
        ("Who does Tova train?", ["Wim"]),
        ("Who is Tova trained by?", ["Ulf"]),
        ("Who trains Ulf?", []),
        ("Who is Ulf trained by?", []),
    ],
)
def test_a_verbs_voice_gives_the_direction(question, expected):
    assert texts(explore(question, graph=store(*edges("Ulf|trains|Tova", "Tova|trains|Wim")))) == expected


def test_each_noun_of_a_chain_is_a_step_on_bare_triples():
    facts = ["Ulf|mentor|Tova", "Tova|mentor|Wim", "Wim|mentor|Xenia"]
    facts += [
        "Ulf|place_of_work|Oslo",
        "Tova|place_of_work|Lima",
        "Wim|place_of_work|Turin",
        "Xenia|place_of_work|Cork",
    ]
    with Session(store(*edges(*facts))) as session:
        asked = ("What is the place of work of Ulf's mentor?", "What is the place of work of Ulf's tutor's mentor?")
        assert [texts(session.explore(each, min_confidence=0)) for each in asked] == [["Lima"], ["Turin"]]


@pytest.mark.parametrize("name", ["Harbour Lights", "Night Ferry", "Glaze"])
def test_a_name_that_is_only_near_a_nodes_is_not_answered(name):
    facts = ["Harbour|painted_by|Ines Calloway", "Night Ferry 2|painted_by|Boris Tamm", "Glazing Bars|painted_by|Ulf"]
    with Session(store(*edges(*facts))) as session:
        assert texts(session.explore("Who painted Harbour?")) == ["Ines Calloway"]
        assert_no_answer(session, f"Who painted {name}?")


@pytest.mark.parametrize("question", ["How many boats are from Sweden?", "How many boats are red?"])
def test_a_value_is_not_taken_for_another_of_its_kind(question):
    boats = [{"country": ("Norway", "Denmark")[n % 2], "colour": ("blue", "green")[n % 2]} for n in range(8)]
    records = [Node(f"b{n}", ("Boat",), f"Auk {n}", properties=boat) for n, boat in enumerate(boats)]
    result = explore(question, graph=store(*records))
    assert rows(result) <= {0}
    assert not any("to mean" in warning for warning in result.warnings)


def test_a_label_picks_between_namesakes_and_without_one_there_is_a_doubt():
    records = [
        Node("r", ("River",), "Jordan", properties={"length": 251}),
        Node("s", ("Street",), "Jordan", properties={"length": 2}),
    ]
    with Session(store(*records)) as session:
        assert rows(session.explore("What is the length of the river Jordan?")) == {251}
        assert rows(session.explore("What is the length of the street Jordan?")) == {2}
        unsure = session.explore("What is the length of Jordan?")
        picks = (session.explore(unsure.question, choices=[each.id]) for each in unsure.doubts[0].options[:2])
        assert (unsure.outcome, {*map(frozenset, map(rows, picks))}) == ("unsure", {frozenset({251}), frozenset({2})})


@pytest.mark.parametrize("decider", ["local", "rules"])
def test_a_property_that_is_empty_on_the_first_node_is_found_on_the_others(decider):
    records = [Node("a", ("Boat",), "Auk", properties={"colour": ""}), Node("h", ("Harbour",), "Westhaven")]
    records += [Node("b", ("Boat",), "Bittern", properties={"colour": "green"})]
    records += [Edge("", "MOORED_AT", boat, "h") for boat in "ab"]
    result = explore("What is the colour of the boats moored at Westhaven?", graph=store(*records), decider=decider)
    assert "green" in texts(result)


@pytest.fixture(scope="module")
def nursery():
    plants = [
        Node(name, ("Plant",), name, properties={"price_cents": cents, "is_listed": cents > 300})
        for name, cents in (("Fern", 250), ("Palm", 4200), ("Ivy", 900))
    ]
    buyers = [Node(name, ("Buyer",), name, properties={"email": f"{name}@example.org"}) for name in ("Oda", "Pim")]
    served = [Edge("", "SERVED", "Quentin Marsh", each.id) for each in buyers]
    with Session(store(*plants, *buyers, Node("Quentin Marsh", ("Gardener",), "Quentin Marsh"), *served)) as session:
        yield session


@pytest.mark.parametrize("question", ["How many of them are listed?", "What is the email of Quentin Marsh?"])
def test_a_loose_pronoun_or_a_detour_gives_no_answer(nursery, question):
    assert_no_answer(nursery, question)


@pytest.mark.parametrize(
    ("question", "expected"), [("How many plants are unlisted?", {1}), ("What is the price of Palm in dollars?", {42})]
)
def test_a_negated_flag_or_a_unit_is_never_dropped(nursery, question, expected):
    result = nursery.explore(question)
    assert result.outcome == "unsure" or rows(result) == expected


def test_a_participle_that_describes_a_noun_does_not_turn_a_step():
    facts = ["Atlas|cited_works|Borealis", "Atlas|written_by|Abe Noor", "Cirrus|cited_works|Delta"]
    with Session(store(*edges(*facts))) as session:
        assert texts(session.explore("Which works are cited in Atlas?", min_confidence=0)) == ["Borealis"]
