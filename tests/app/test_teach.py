import json

import pytest
import yaml

from tests.support.processes import invoke, run

pytestmark = pytest.mark.slow


@pytest.fixture
def graph(tmp_path):
    people = {"a": ("Ann Lee", "Oslo"), "b": ("Ann Lee", "Lima"), "c": ("Bo Chen", "Kyiv"), "d": ("Cy Dunn", "Rome")}
    people |= {"e": ("Di Egan", "Bern"), "f": ("Ed Fox", "Riga")}
    nodes = [
        {"id": key, "labels": ["Person"], "name": name, "properties": {"city": city}}
        for key, (name, city) in people.items()
    ]
    (tmp_path / "g.json").write_text(json.dumps({"nodes": nodes, "edges": [{"src": "a", "dst": "c", "type": "KNOWS"}]}))
    return "--graph", tmp_path / "g.json"


def answer(question, *flags):
    result = json.loads(invoke("explore", question, "--json", *flags).stdout)
    return result, result["table"]["rows"]


def test_a_picked_reading_is_taught_and_an_unpicked_one_only_if_confirmed(graph, tmp_path):
    question, out = "What is the city of Ann Lee?", tmp_path / "verified.yaml"
    refused = invoke("teach", question, *graph, "--out", out)
    assert (refused.returncode, "--choose" in refused.stdout, out.exists()) == (1, True, False)
    (lima,) = (each["id"] for each in answer(question, *graph)[0]["doubts"][0]["options"] if "Lima" in each["text"])
    assert invoke("teach", question, *graph, "--out", out, "--choose", lima, "--yes").returncode == 0
    result, rows = answer(question, *graph, "--definitions", out)
    assert (rows, "as taught" in result["reading"]["text"]) == ([["Lima"]], True)
    result, rows = answer("what is the city of Bo Chen", *graph, "--definitions", out)
    assert (rows, "as taught" in result["reading"]["text"]) == ([["Kyiv"]], True)


def test_the_repl_teaches_at_once_into_a_file_that_was_not_there(graph, tmp_path):
    out = tmp_path / "new" / "verified.yaml"
    lines = [":teach", "What is the city of Bo Chen?", ":teach Home turf of Bo Chen", "Home turf of Cy Dunn"]
    lines += ["And Di Egan?", ":teach"]
    done = run("repl", *graph, "--verified", out, "--quiet", "--min-confidence", "0", input="\n".join(lines))
    assert [each["question"] for each in yaml.safe_load(out.read_text())["questions"]] == ["Home turf of Bo Chen"]
    assert ("Rome" in done.stdout, "Bern" in done.stdout, done.stdout.count("as taught")) == (True, True, 2)
    assert "no answer to teach" in done.stderr
    assert "that was a follow-up" in done.stderr
