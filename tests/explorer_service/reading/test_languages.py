"""Chinese is read. In any other language, a question that counts or negates must get no answer."""

import pytest

from jev_graph import Edge, Node, NotFoundError
from jev_graph_app import Session
from service_runtime.language.text import is_unspaced
from tests.support.graphs import rows, store, texts

RUNNERS = {"沈若溪", "顾远航", "唐一诺", "白鹤鸣"}
OTHERS = {"韩子墨", "陆嘉禾", "程望舒", "苏半夏", "江听澜", "温知远"}
# The graph's words, a question that its walk answers, and those that it cannot.
LANGUAGES = {
    "de": (
        "Person Stadt Firma wohnt_in arbeitet_bei Anke Bernd Clara Kiel Ulm Nordwerk",
        "Wer wohnt in Kiel?",
        """Wie viele Personen wohnen in Kiel? | Wer wohnt nicht in Kiel? | Wie viele arbeiten bei Nordwerk?
        | Wer arbeitet nicht bei Nordwerk? | Anzahl der Personen in Ulm | Welche Person wohnt in keiner Stadt außer Ulm?
        | Wo wohnt Anke nicht? | In wie vielen Städten wohnt Bernd? | Personen ohne Firma in Kiel
        | Wer arbeitet nie bei Nordwerk?""",
    ),
    "es": (
        "Persona Ciudad Empresa vive_en trabaja_en Ana Bruno Carla Lugo Soria Nortex",
        "¿Quién vive en Lugo?",
        """¿Cuántas personas viven en Lugo? | ¿Quién no vive en Lugo? | ¿Cuántos trabajan en Nortex?
        | ¿Quién no trabaja en Nortex? | Número de personas en Soria | ¿Qué persona nunca vive en Soria?
        | ¿Dónde no vive Ana? | ¿En cuántas ciudades vive Bruno? | Personas sin empresa en Lugo
        | Todas las personas excepto las de Lugo""",
    ),
    "ru": (
        "Человек Город Компания живёт_в работает_в Анна Борис Вера Омск Сочи Севмаш",
        "Кто живёт в Омск?",
        """Сколько человек живёт в Омск? | Кто не живёт в Омск? | Сколько работает в Севмаш? | Кто не работает в Севмаш?
        | Число людей в Сочи | Кто никогда не живёт в Сочи? | Где не живёт Анна? | В скольких городах живёт Борис?
        | Люди без компании в Омск | Все кроме тех, кто живёт в Омск""",
    ),
}


@pytest.fixture(scope="module")
def social():
    with Session("sample:social") as session:
        yield session


@pytest.mark.parametrize(
    ("question", "expected"),
    [("哪些人参加了马拉松", RUNNERS), ("哪些人没有参加马拉松", OTHERS), ("有多少人参加了马拉松", {4})],
)
def test_chinese_lists_negates_and_counts_and_is_read_back_in_chinese(social, question, expected):
    result = social.explore(question)
    assert (result.outcome, rows(result)) == ("answered", expected), (result.reading, result.confidence)
    assert any(map(is_unspaced, result.reading.text)) and "where" not in result.reading.text


def test_chinese_may_ask_an_english_schema(shop):
    assert rows(shop.explore("一共有多少个订单？", min_confidence=0)) == {19}


@pytest.mark.parametrize("language", LANGUAGES)
def test_another_language_gets_its_paths_and_no_counts_or_negations(language):
    names, plain, unread = LANGUAGES[language]
    person, city, firm, lives, works, a, b, c, north, south, plant = names.split()
    labels = {a: person, b: person, c: person, north: city, south: city, plant: firm}
    facts = [(lives, a, north), (lives, b, north), (lives, c, south), (works, a, plant), (works, c, plant)]
    graph = store(*(Node(name, (label,), name) for name, label in labels.items()), *(Edge("", *each) for each in facts))
    with Session(graph) as session:
        assert sorted(texts(session.explore(plain))) == [a, b]
        for question in unread.split("|"):
            try:
                result = session.explore(question.strip())
            except NotFoundError:
                continue
            assert (result.outcome, result.answers) == ("unsure", []), question
        assert "English and Chinese" in session.explore(unread.split("|")[0]).warnings[0]


def test_among_freely_named_relations_a_fact_may_go_by_a_longer_name_but_not_by_another_facts():
    facts = [("演奏乐器", "沈若溪", "古琴"), ("乐器", "顾远航", "长笛"), ("身高", "顾远航", "一米八")]
    facts += ((f"k{n}", "样本", f"v{n}") for n in range(500))
    nodes = (Node(name, (), name) for name in {end for _, *ends in facts for end in ends})
    with Session(store(*nodes, *(Edge("", *fact) for fact in facts))) as session:
        assert texts(session.explore("沈若溪的乐器是什么？")) == ["古琴"]
        assert session.explore("沈若溪的身高是多少？").outcome != "answered"
