"""fit, eval and calibrate on whole tables, with a schema that the shipped reader cannot guess."""

import json

import pytest

from explorer_service.evaluation.measures.marks import Mark, curve, whole
from jev_graph import Node
from jev_graph_app import explore
from tests.support.graphs import rows, write_graph
from tests.support.processes import invoke

# Each key has its own range, so that only one of them gives a count.
KILNS = [Node(f"k{n}", ("Kiln",), properties={"f1": 40 - n, "f2": 2 * n, "f3": 3 * n}) for n in range(40)]
WORDINGS = {"How many kilns are hotter than {}?": "f2", "How many kilns are wider than {}?": "f3"}


def example(wording, bound):
    count = sum(kiln.properties[WORDINGS[wording]] > bound for kiln in KILNS)
    return {"question": wording.format(bound), "rows": [[count]]}


def write_lines(path, lines):
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


@pytest.mark.slow
def test_fit_teaches_the_reader_from_rows_alone(tmp_path):
    graph, profile = write_graph(tmp_path / "g.json", KILNS), tmp_path / "profile.json"
    examples = write_lines(tmp_path / "e.jsonl", [example(each, n) for n in range(10, 70, 2) for each in WORDINGS])
    report = json.loads(invoke("fit", examples, "--graph", graph, "--out", profile, "--json").stdout)
    assert report["fitted"]["right"] >= 0.85 > report["untrained"]["right"]
    for case in (example(wording, 33) for wording in WORDINGS):
        result = explore(case["question"], graph=graph, config={"profile": str(profile)})
        assert rows(result) == {case["rows"][0][0]}


@pytest.mark.slow
def test_eval_scores_tables_and_missing_answers_and_calibrate_finds_a_threshold(tmp_path):
    cases = [
        {"question": "How many products does Boreal Instruments make?", "rows": [[2]]},
        {"question": "Who founded Quillon Audio?", "answers": ["Chiara Voss"]},
        {"question": "Who is Ada Lindqvist married to?", "answers": []},
        {"question": "How many cities are there?", "rows": [[99]]},
        {"question": "xyzzy", "rows": [[1]]},
    ]
    flags = ("--graph", "sample:makers", "--json", "--decisions", tmp_path / "d.jsonl", "--plot", tmp_path / "p.png")
    report = json.loads(invoke("eval", write_lines(tmp_path / "q.jsonl", cases), *flags).stdout)
    assert [report["whole"][name] for name in ("right", "declined", "wrong", "precision")] == pytest.approx(
        [0.6, 0.2, 0.2, 0.75]
    )
    assert [failure["cause"] for failure in report["failures"]] == ["misread", "not linked"]
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")
    suggested = json.loads(invoke("calibrate", tmp_path / "d.jsonl", "--precision", 0.6, "--json").stdout)
    assert suggested["kinds"]["confidence"]["suggested"]["precision"] >= 0.6
    assert 0 <= suggested["settings"]["reader"]["min_confidence"] < 1


def test_the_calibration_error_is_the_weighted_gap_of_ten_bins():
    marks = [Mark("right", True, 0.95), Mark("wrong", False, 0.95), Mark("declined", False, 0.2)]
    marks += [Mark("wrong", False, None)]
    assert whole(marks) == pytest.approx((0.25, 0.25, 0.5, 1 / 3, (0.9 + 0.2) / 3))
    assert [point[1:] for point in curve(marks) if point.threshold in (0.1, 0.5)] == [(0.75, 1 / 3), (0.5, 0.5)]
