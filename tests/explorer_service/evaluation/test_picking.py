"""The person whom eval plays, a line's own settings, and Jev's cost."""

import json

import pytest

from explorer_service.evaluation.bench import Outcome
from explorer_service.evaluation.examples import Example
from explorer_service.evaluation.measures.picking import Picker
from jev_graph import Answer, Doubt, Option, Result
from tests.support.namesakes import QUESTION, SALARIES, write_namesakes
from tests.support.processes import invoke
from tests.support.system_one import KEY


def unsure(*doubts):
    listed = [Doubt("", 0, 0, tuple(Option(choice, "") for choice in choices)) for choices in doubts]
    return Outcome((), Result(outcome="unsure", doubts=listed))


def answered(text):
    return Outcome((), Result(outcome="answered", answers=[Answer(text, text, 1, ())]))


class Scripted:
    """Each letter is an option. Any other choices leave the question declined, with nothing more to ask."""

    def __init__(self, outcomes):
        self._outcomes = outcomes

    async def run(self, example, choices):
        return self._outcomes.get("".join(choices), unsure())


@pytest.mark.parametrize(
    ("picker", "outcomes", "picks"),
    [
        (Picker(2), {"a": unsure("x"), "ax": answered("gold"), "c": answered("gold")}, "c"),
        (Picker(2), {"a": answered("other"), "b": unsure("xy"), "by": answered("gold")}, "by"),
        (Picker(1), {"b": unsure("xy"), "by": answered("gold")}, ""),
        (Picker(2), {"f": answered("gold")}, ""),
        (Picker(2), {"g": answered("gold")}, "g"),
        (Picker(2, doubts=1), {"g": answered("gold")}, ""),
    ],
    ids=["fewest", "two", "too many", "sixth option", "second doubt", "first doubt only"],
)
async def test_the_person_keeps_to_the_limits(picker, outcomes, picks):
    first = unsure("abcdef", "g")
    choices, outcome = await picker.play(Scripted(outcomes), Example(question="?", answers=["gold"]), first)
    assert ("".join(choices), outcome) == (picks, outcomes.get(picks, first))


async def test_a_wrong_answer_is_not_mended():
    wrong = answered("other")
    wrong.result.doubts = unsure("a").result.doubts
    bench, example = Scripted({"a": answered("gold")}), Example(question="?", answers=["gold"])
    assert await Picker(2).play(bench, example, wrong) == ((), wrong)


def evaluated(folder, cases, *flags, env=None):
    (folder / "q.jsonl").write_text("".join(json.dumps(case) + "\n" for case in cases))
    return invoke("eval", folder / "q.jsonl", "--no-baselines", "--no-jev-log", "--quiet", *flags, env=env)


@pytest.mark.slow
def test_eval_reports_what_picks_reach(tmp_path):
    graph = write_namesakes(tmp_path).name
    cases = [{"question": QUESTION, "graph": graph, "rows": [[salary]]} for salary in (*SALARIES.values(), 1, 2)]
    report = json.loads(evaluated(tmp_path, cases, "--picks", 2, "--json").stdout)
    assert report["whole"]["declined"] == 1
    assert [report["picked"][name] for name in ("right", "declined", "wrong", "picks")] == [0.5, 0.5, 0, {"1": 2}]
    assert "Right after 1 pick: 1" in evaluated(tmp_path, cases[:1], "--picks", 1).stdout


@pytest.mark.slow
def test_a_lines_moment_beats_the_flag_and_its_definitions_need_one(tmp_path):
    asked = {"question": "How many orders were placed last year?", "definitions": "absent.yaml"}
    cases = [{**asked, "now": "2020-06-01T00:00:00", "rows": [[0]]}, {**asked, "rows": [[0]]}]
    flags = "--graph", "sample:shop", "--now", "2025-06-01T00:00:00", "--min-confidence", 0, "--json"
    report = json.loads(evaluated(tmp_path, cases, *flags).stdout)
    assert (report["whole"]["right"], report["whole"]["wrong"]) == (0.5, 0.5)
    assert str(tmp_path / "absent.yaml") in evaluated(tmp_path, cases, *flags, "--defined").stderr


@pytest.mark.slow
def test_jev_is_reported_beside_local_with_its_cost(tmp_path, system_one):
    env = {"TYPESAFE_BASE_URL": system_one.url, "TYPESAFE_API_KEY": KEY}
    cases = [{"question": "How many cities are there?", "rows": [[5]]}] * 2
    flags = "--graph", "sample:makers", "--decider", "jev", "--price", 2
    jev, local = json.loads(evaluated(tmp_path, cases, *flags, "--json", env=env).stdout)["deciders"].values()
    assert jev["model_requests"] == len(system_one.requests) / 2 > 0
    assert jev["cost"] == pytest.approx(jev["input_tokens"] * 2e-6) != 0
    assert (local["right"], local["model_requests"], local["cost"]) == (1, 0, 0)
    rows = [
        line.split()[0] for line in evaluated(tmp_path, cases, *flags, env=env).stdout.splitlines() if "$0." in line
    ]
    assert rows == ["jev", "local"]
