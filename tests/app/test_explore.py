import json
import os
import signal
import subprocess

import pytest
from huggingface_hub import constants

from jev_graph import Edge, Node
from tests.support.graphs import DEMO_QUESTION, stable, write_graph
from tests.support.processes import COMMAND, eventually, free_port, invoke, run
from tests.support.system_one import KEY, Fault, knows_path, only_walks


def test_rounds_go_to_stderr_and_answers_with_paths_to_stdout():
    done = run("explore", *DEMO_QUESTION.split(), "--graph", "sample:makers")
    assert done.returncode == 0
    assert "Seeds: Kestrel Drone" in done.stderr
    assert "Round 3" in done.stderr
    assert "-MADE_BY-> Boreal Instruments <-FOUNDED- Ada Lindqvist -STUDIED_AT-> Aldmoor Polytechnic" in done.stdout


@pytest.mark.slow
def test_a_batch_keeps_its_order_goes_on_after_failures_and_ignores_the_hash_seed(tmp_path):
    questions = [
        DEMO_QUESTION,
        "",
        "Who lives in London and studied at Aldmoor Polytechnic?",
        "price of a bike",
        "Boreal",
    ]
    lines = [json.dumps({"question": question}) for question in questions]
    (tmp_path / "q.jsonl").write_text("\ufeff" + "\r\n".join([*lines, "", "{oops"]))
    outputs = []
    for seed in ("1", "2", "3"):
        done = run("explore", "--batch", tmp_path / "q.jsonl", "--graph", "sample:makers", env={"PYTHONHASHSEED": seed})
        outputs.append(
            [line if "error" in line else stable(line) for line in map(json.loads, done.stdout.splitlines())]
        )
    assert json.dumps(outputs[0]) == json.dumps(outputs[1]) == json.dumps(outputs[2])
    seen = [line["error"]["reason"] if "error" in line else line["question"] for line in outputs[0]]
    assert seen == [questions[0], "EMPTY_QUESTION", *questions[2:], "BAD_QUESTION_FILE"]
    assert {"seeds", "answers", "nodes", "edges", "stop_reason", "truncated", "stats"} <= outputs[0][0].keys()


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        (["", "--graph", "sample:makers", "--probe", "1"], 1, "the question is empty"),
        (["xyzzy", "--graph", "sample:makers", "--probe", "1"], 1, "the nearest names are"),
        (["q", "--graph", "sample:socail"], 1, "did you mean 'social'"),
        (["q", "--graph", "absent.json"], 1, "no graph file or folder absent.json"),
        (["q", "--graph", "broken.tsv"], 1, "broken.tsv, line 2"),
        (["Boreal", "--graph", "sample:makers", "--probe", "1", "--relation", "FOUNDER"], 1, "did you mean 'FOUNDED'"),
        (["q", "--explorer", f"127.0.0.1:{free_port()}"], 1, "cannot reach the explorer"),
        (["q"], 2, "--graph or --explorer"),
        (["--graph", "sample:makers"], 2, "QUESTION"),
        (["q", "--explorer", "127.0.0.1:1", "--jev-log", "x"], 2, "serve explorer"),
    ],
    ids=range(10),
)
def test_errors_are_one_clear_message(tmp_path, arguments, status, said):
    (tmp_path / "broken.tsv").write_text("a\tr\tb\nnonsense\n")
    done = invoke("explore", *arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (status, "")
    assert said in done.stderr


def test_names_cannot_drive_the_terminal(tmp_path):
    name = "\x1b[2J\x9b[bold]\nforged\u202e"
    graph = write_graph(tmp_path / "g.json", [Node("n", name=name), Edge("", "\x1b]0;r", "Hub", "n")])
    for flags in ([], ["--json"]):
        done = run("explore", "Hub", "--graph", graph, "--probe", "0.9", "--max-depth", "1", *flags)
        assert not {"\x1b", "\x9b", "\u202e"} & {*done.stdout, *done.stderr}
    assert json.loads(done.stdout)["answers"][0]["text"] == name


def test_calls_to_jev_are_logged_by_default(system_one, tmp_path):
    system_one.judge = knows_path("Kestrel Drone", "-MADE_BY->")
    env = {"TYPESAFE_BASE_URL": system_one.url, "TYPESAFE_API_KEY": KEY}
    arguments = ("explore", "Who makes the Kestrel Drone?", "--graph", "sample:makers", "--json")
    assert json.loads(invoke(*arguments, "--no-jev-log", env=env, cwd=tmp_path).stdout)["stats"]["decider"] == "jev"
    assert not list(tmp_path.iterdir())
    invoke(*arguments, env=env, cwd=tmp_path)
    assert len((tmp_path / "logs/jev_calls.log").read_text().splitlines()) == 2


def test_ctrl_c_prints_what_was_found_and_exits_130(system_one):
    system_one.judge = only_walks
    system_one.faults.extend([None, Fault(delay=60)])
    env = {**os.environ, "TYPESAFE_BASE_URL": system_one.url, "TYPESAFE_API_KEY": KEY}
    command = [*COMMAND, "explore", "Kestrel Drone", "--graph", "sample:makers", "--no-jev-log"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=env) as process:
        eventually(lambda: "-MADE_BY->" in process.stderr.readline())
        process.send_signal(signal.SIGINT)
        output, errors = process.communicate(timeout=30)
    assert process.returncode == 130
    assert "Boreal Instruments" in output
    assert "Traceback" not in errors


def test_the_encoders_runtime_keeps_no_telemetry(tmp_path):
    hub = {"HF_HUB_CACHE": constants.HF_HUB_CACHE, "HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    done = run("explore", DEMO_QUESTION, "--graph", "sample:makers", "--json", env=hub)
    assert json.loads(done.stdout)["stats"]["degraded_decisions"] == 0
    assert not list(tmp_path.rglob("Microsoft"))
