from datetime import datetime

import pytest

from graph_service.memory import meaning
from graph_service.memory.periods import find_period
from jev_graph import InvalidArgumentError, NotFoundError
from jev_graph_app import open_memory
from tests.support.graphs import texts
from tests.support.processes import invoke

WHO = {"user": "ana", "agent": "bot", "scene": "desk"}
NOW = "2026-06-17T12:00:00+02:00"
DIARY = {
    "[User] Lives in Bergen.": "2025-03-01",
    "[User] Moved to Oslo.": "2026-04-20",
    "[User] Ate sushi with Jon.": "2026-06-10",
    "[User] Ate pizza with Jon.": "2026-05-12",
    "[User] Ate a curry with Jon.": "2026-01-02",
    "[User] Has a cat named Miso.": "2025-05-01",
    "[User] Has a dog named Rex.": "2026-02-01",
    "[User] Flies to Rome in August.": "2026-03-03",
    "[User] Works as a dentist.": "2025-01-01",
    "[User] 住在苏州。": "2025-02-01",
    "[User] 现在住在南京。": "2026-06-16T09:00:00",
}


@pytest.fixture(scope="module")
def diary(tmp_path_factory):
    with open_memory(tmp_path_factory.mktemp("diary") / "memory.db") as memory:
        for text, at in DIARY.items():
            memory.add(text, **WHO, at=at)
        yield memory


@pytest.mark.parametrize(
    ("question", "first"),
    [
        ("What is her job?", "dentist"),
        ("What did she eat last week?", "sushi"),
        ("What did she eat in May?", "pizza"),
        ("What did she eat before 2026-02?", "curry"),
        ("What was the first thing she ate with Jon?", "curry"),
        ("What is the latest meal with Jon?", "sushi"),
        ("Where does she live?", "Oslo"),
        ("Where did she live in 2025?", "Bergen"),
        ("What is her cat called?", "Miso"),
        ("What happens in August 2026, or where does she fly?", "Rome"),
        ("What happened in April?", "Oslo"),
        ("她住在哪里？", "南京"),
        ("昨天说了什么？", "南京"),
    ],
)
def test_meaning_and_time_choose_the_first_memory(diary, question, first):
    assert first in texts(diary.recall(question, owner="ana", now=NOW))[0]


@pytest.mark.parametrize("question", ["How do volcanoes erupt?", "What is the wifi password?", "股票涨了吗？"])
def test_what_was_never_said_gives_nothing(diary, question):
    assert diary.recall(question, owner="ana").answers == []


def test_a_period_leaves_out_the_rest_or_says_that_it_could_not(diary):
    assert not {"[User] Ate pizza with Jon."} & {*texts(diary.recall("Who ate with Jon last week?", now=NOW))}
    assert "any time" in diary.recall("Who ate with Jon in 2019?", now=NOW).warnings[0]


@pytest.mark.parametrize(
    ("said", "start", "end"),
    [
        ("yesterday", "2026-06-16", "2026-06-17"),
        ("last month", "2026-05-01", "2026-06-01"),
        ("in December", "2025-12-01", "2026-01-01"),
        ("on 3rd of March, 2024", "2024-03-03", "2024-03-04"),
        ("two years ago", "2024-01-01", "2025-01-01"),
        ("a few days ago", "2026-06-14", "2026-06-15"),
        ("last weekend", "2026-06-13", "2026-06-15"),
        ("last Monday", "2026-06-15", "2026-06-16"),
        ("2025年5月", "2025-05-01", "2025-06-01"),
    ],
)
def test_a_period_is_in_the_askers_time_zone(said, start, end):
    period = find_period(f"What happened {said}?", datetime.fromisoformat(NOW))
    assert [period.start, period.end] == [datetime.fromisoformat(f"{d}T00:00+02:00").timestamp() for d in (start, end)]


@pytest.mark.parametrize(
    "question",
    ["May I march?", "What is her last name?", "Is the code 2026-13-45?", "Who is here now?", "What is due next week?"],
)
def test_other_words_are_no_period(question):
    assert find_period(question, datetime.fromisoformat(NOW)) is None


def test_the_limit_is_kept_and_a_cut_is_told(diary):
    result = diary.recall("Who ate with Jon?", limit=2)
    assert (len(result.answers), result.cuts[0].limit) == (2, "limit")
    assert {node.properties["at"][:4] for node in result.nodes} == {"2026"}
    for limit in (0, 101, -1):
        with pytest.raises(InvalidArgumentError, match="limit"):
            diary.recall("Jon", limit=limit)


def test_a_replaced_memory_follows_its_successor_and_is_kept(tmp_path):
    with open_memory(tmp_path / "m.db") as memory:
        old = memory.add("[User] Drives a blue Volvo.", **WHO, at="2025-01-01")
        new = memory.add("[User] Cycles everywhere.", **WHO, at="2026-01-01", replaces=old)
        with pytest.raises(NotFoundError, match="to replace"):
            memory.add("[User] Walks.", **{**WHO, "user": "ben"}, replaces=old)
        assert [answer.node_id for answer in memory.recall("Volvo").answers] == [new, old]
        assert {each.id: each.replaced_by for each in memory.memories()} == {old: new, new: ""}
    printed = invoke("memory", "recall", "Volvo", "--graph", tmp_path / "m.db", "--limit", "2").stdout
    assert "Drives a blue Volvo. (2025-01-01, replaced)" in printed


def test_a_restart_embeds_no_memory_and_another_process_is_seen(tmp_path, monkeypatch):
    with open_memory(tmp_path / "m.db") as one, open_memory(tmp_path / "m.db") as other:
        first = one.add("[User] Works as a dentist.", **WHO)
        assert len(one.recall("job", owner="ana").answers) == len(one.recall("job").answers) == 1
        other.forget(first)
        other.add("[User] Works as a plumber.", **WHO)
        assert texts(one.recall("job", owner="ana")) == texts(one.recall("job")) == ["[User] Works as a plumber."]
    monkeypatch.delattr(meaning.Embedder, "stored")
    with open_memory(tmp_path / "m.db") as memory:
        assert texts(memory.recall("job")) == ["[User] Works as a plumber."]
