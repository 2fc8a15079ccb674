"""fit, eval and calibrate, on a graph whose relation names say nothing."""

import json
from random import Random

import pytest
import yaml

from jev_graph import InvalidArgumentError, NotFoundError
from jev_graph_app import Session, explore
from jev_graph_app._config import load_config
from tests.support.graphs import edges, store, texts, write_graph
from tests.support.processes import invoke, run
from tests.support.system_one import KEY, knows_path

pytestmark = pytest.mark.slow

SHIPS = [f"Vessel {n}" for n in range(100, 140)]
FACTS = {
    **{(ship, "P1"): f"Skipper {n}" for n, ship in enumerate(SHIPS, 200)},
    **{(ship, "P2"): f"Harbour {n % 20 + 300}" for n, ship in enumerate(SHIPS)},
    **{(ship, "tonnage"): f"{n}000" for n, ship in enumerate(SHIPS, 5)},
    **{(f"Skipper {n}", "P3"): f"Village {n + 200}" for n in range(200, 240)},
    **{(f"Skipper {n}", "P4"): f"Academy {n % 20 + 500}" for n in range(200, 240)},
    **{(f"Skipper {n}", "salary"): f"{n}.5" for n in range(200, 240)},
}
WORDINGS = {
    "who commands {}": ["P1"],
    "where is {} moored": ["P2"],
    "where was the commander of {} born": ["P1", "P3"],
    "where did the commander of {} train": ["P1", "P4"],
}
RECORDS = edges(*(f"{src}|{relation}|{dst}" for (src, relation), dst in FACTS.items()))


def example(wording, ship):
    answer = ship
    for relation in WORDINGS[wording]:
        answer = FACTS[answer, relation]
    return {"question": wording.format(ship), "answers": [answer]}


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fit")
    graph, profile = write_graph(folder / "g.json", RECORDS), folder / "profile.json"
    rows = [example(wording, ship) for ship in SHIPS[:30] for wording in WORDINGS]
    examples = write_lines(folder / "e.jsonl", [*rows, {"question": "who commands Vessel 100", "answers": ["nobody"]}])
    done = invoke("fit", examples, "--graph", graph, "--out", profile, "--json")
    return graph, profile, examples, json.loads(done.stdout)


def test_fit_reports_its_held_out_score_and_what_it_could_not_explain(fitted):
    report = fitted[3]
    assert (report["examples"], report["unexplained"]) == (120, ["who commands Vessel 100"])
    assert report["fitted"]["hits1"] >= 0.9 > report["untrained"]["hits1"]


def test_the_same_examples_give_the_same_profile(fitted, tmp_path):
    graph, profile, examples, _ = fitted
    run("fit", examples, "--graph", graph, "--out", tmp_path / "again.json", env={"PYTHONHASHSEED": "7"})
    assert (tmp_path / "again.json").read_text() == profile.read_text()


def test_a_profile_answers_new_examples_and_steps_aside_for_unlike_questions(fitted):
    with Session(fitted[0], config={"profiles": {"fleet": str(fitted[1])}}) as session:
        for wording, path in WORDINGS.items():
            case = example(wording, SHIPS[-1])
            result = session.explore(case["question"], profile="fleet")
            assert (texts(result), result.warnings) == (case["answers"], [])
            assert result.stats.rounds <= len(path) + 1
        for question in ("what is the tonnage of Vessel 139", "the salary of the commander of Vessel 139"):
            assert texts(session.explore(question, profile="fleet")) == texts(session.explore(question)) != []
        with pytest.raises(NotFoundError, match="unknown profile"):
            session.explore("who commands Vessel 139", profile=str(fitted[1]))


def test_a_profile_warns_of_another_schema_or_encoder(fitted, tmp_path):
    (tmp_path / "p.json").write_text(json.dumps({**json.loads(fitted[1].read_text()), "encoder": "another"}))
    graph = store(*RECORDS, *edges("a|new_type|b"))
    encoder, schema = explore(
        "who commands Vessel 139", graph=graph, config={"profile": str(tmp_path / "p.json")}
    ).warnings
    assert "encoder another" in encoder
    assert "'new_type'" in schema


def test_a_profile_chooses_the_candidates_sent_to_jev(fitted, system_one):
    config = {**system_one.config(max_steps_asked=1), "profile": str(fitted[1])}
    explore("where is Vessel 139 moored", graph=fitted[0], config=config, max_depth=1)
    asked = [question["instructions"] for question in system_one.requests[0]["questions"].values()]
    assert ["-P2->" in text for text in asked if "intermediate link" in text] == [True]


@pytest.mark.parametrize(
    ("change", "said"),
    [({"version": 4}, "profile format 4"), ({"format": "x"}, "not a whole profile"), ({"actions": []}, "damaged")],
)
def test_a_bad_profile_is_refused(fitted, tmp_path, change, said):
    (tmp_path / "p.json").write_text(json.dumps({**json.loads(fitted[1].read_text()), **change}))
    with pytest.raises(InvalidArgumentError, match=said):
        Session(fitted[0], config={"profile": str(tmp_path / "p.json")})


def test_eval_names_causes_and_its_decisions_calibrate_jev(fitted, system_one, tmp_path):
    system_one.judge = knows_path("Vessel 100", "-P1->")
    rows = [example(wording, "Vessel 100") for wording in list(WORDINGS)[:3]]
    rows += [{"question": "xyzzy", "answers": ["x"]}, {"question": "what is Vessel 100", "answers": "Vessel 100"}]
    env = {"TYPESAFE_BASE_URL": system_one.url, "TYPESAFE_API_KEY": KEY}
    flags = ("--graph", fitted[0], "--json", "--no-jev-log", "--decisions", tmp_path / "d.jsonl", "--min-confidence", 0)
    report = json.loads(invoke("eval", write_lines(tmp_path / "q.jsonl", rows), *flags, env=env).stdout)
    assert [f["cause"] for f in report["failures"]] == ["branch pruned", "stopped early", "seed wrong", "ranked low"]
    assert list(report["figures"]) == ["jev", "breadth-first", "pagerank"]
    assert report["figures"]["jev"]["hits1"] == 0.2 and 2 <= report["figures"]["jev"]["model_requests"] <= 3
    assert report["figures"]["breadth-first"]["recall"] == report["figures"]["pagerank"]["recall"] == 0.8
    kinds = json.loads(invoke("calibrate", tmp_path / "d.jsonl", "--json").stdout)["kinds"]
    assert list(kinds) == ["continue", "expand", "allow", "answer", "confidence"]
    assert [kinds["continue"]["current"][cell] for cell in ("true_yes", "false_yes", "false_no", "true_no")] == [
        3,
        1,
        2,
        2,
    ]


def test_calibrate_finds_the_threshold_and_band_and_prints_settings_that_load(tmp_path):
    random = Random(1)
    spans = {"continue": (0.2, 0.4), "expand": (0.7, 0.3), "allow": (0.8, 0.9)}
    rows = [
        {
            "kind": kind,
            "label": label,
            "score": random.uniform(lowest_yes, 1) if label else random.uniform(0, highest_no),
        }
        for kind, (highest_no, lowest_yes) in spans.items()
        for label in (True, False) * 300
    ]
    done = invoke("calibrate", write_lines(tmp_path / "d.jsonl", rows), "--plot", tmp_path / "curves.png")
    jev = load_config(yaml.safe_load(done.stdout.split("# Suggested settings")[1])).jev
    assert (jev.continue_threshold, jev.allow_threshold) == pytest.approx((0.3, 0.85), abs=0.02)
    assert jev.ambiguous_band == pytest.approx((0.37, 0.63), abs=0.04)
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("command", "row", "said"),
    [
        ("eval", {"question": "q"}, "line 1: answers"),
        ("fit", {"question": "who commands Vessel 100", "answers": ["nobody"]}, "no path or reading leads"),
        ("calibrate", {"kind": "allow", "score": 7, "label": True}, "line 1: score"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(fitted, tmp_path, command, row, said):
    flags = {"eval": ["--graph", fitted[0]], "fit": ["--graph", fitted[0], "--out", tmp_path / "p"], "calibrate": []}
    done = invoke(command, write_lines(tmp_path / "in.jsonl", [row]), *flags[command])
    assert (done.returncode, (tmp_path / "p").exists()) == (1, False)
    assert said in done.stderr
