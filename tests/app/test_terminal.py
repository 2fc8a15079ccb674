"""The prompt and the REPL, on a pseudo-terminal."""

import io
import json
import os
import shutil
import sqlite3
from contextlib import closing, contextmanager

import pexpect
import pytest

from jev_graph import Edge, Node
from tests.support.graphs import edges, write_graph
from tests.support.namesakes import QUESTION, SALARIES, option_for, write_namesakes
from tests.support.processes import COMMAND, ROOT, invoke

pytestmark = pytest.mark.slow

HOSTILE = "C\x1b]0;owned\x07\x1b[2J\n红"
PROMPT = r"\? for help: "


@pytest.fixture
def graph(tmp_path):
    records = edges("Root|likes|Ann", "Root|likes|Bob", "Ann|owns|Hat", "Bob|owns|Boat")
    return write_graph(tmp_path / "g.json", [*records, Node("c", name=HOSTILE), Edge("", "hates\x1b[31m", "Root", "c")])


@contextmanager
def terminal(folder, *arguments):
    environment = {**os.environ, "XDG_STATE_HOME": str(folder), "TERM": "dumb"}
    command = [*COMMAND[1:], *map(str, arguments)]
    with pexpect.spawn(COMMAND[0], command, cwd=folder, env=environment, encoding="utf-8", timeout=60) as child:
        child.logfile_read = io.StringIO()
        yield child
    screen = child.logfile_read.getvalue()
    assert not any(text in screen for text in ("Traceback", "\x1b]", "\x1b[2J", "\x1b[31m"))


def reply(child, prompt, line):
    child.expect(prompt)
    child.sendline(line)


def ended(child):
    child.expect(pexpect.EOF)
    child.close()
    return child.exitstatus


def test_a_person_edits_the_relations_and_nodes(graph, tmp_path):
    with terminal(tmp_path, "explore", "Root", "--graph", graph, "--probe", 0.9, "--pause", "always") as child:
        child.expect(r"2\. 0.90  Root -likes-> \(2 edges")
        reply(child, PROMPT, "7")
        child.expect("7 is not a step from 1 to 2")
        reply(child, PROMPT, "2")
        child.expect(r"(\d)\. 0.90  Root -likes-> -owns->")
        step = child.match[1]
        reply(child, PROMPT, f"n {step}")
        child.expect(r"2\. Bob")
        reply(child, PROMPT, f"{step}:2")
        reply(child, PROMPT, "s")
        assert ended(child) == 0
        assert "Root -likes-> Bob -owns-> Boat" in child.before
        assert "Hat" not in child.before


def test_a_doubt_prompts_by_default_and_ctrl_c_prints_what_was_found(graph, tmp_path):
    with terminal(tmp_path, "explore", "Root", "--graph", graph, "--probe", 0.5) as child:
        child.expect("Paused in round 1: the continue score 0.50 is ambiguous")
        reply(child, PROMPT, "1 2")
        child.expect(PROMPT)
        child.sendintr()
        assert ended(child) == 130
        assert all(text in child.before for text in ("Ann", r"C\u001b]0;owned", "红", "Stopped: interrupted"))


def test_yes_answers_the_prompt_and_a_pause_runs_out(graph, tmp_path):
    explore = ("explore", "Root", "--graph", graph, "--probe", 0.5, "--pause", "always")
    with terminal(tmp_path, *explore, "--yes") as child:
        assert (ended(child), "Stopped: empty_expand" in child.before) == (0, True)
    (tmp_path / "c.yaml").write_text("exploration: {pause_seconds: 0.3}")
    with terminal(tmp_path, "--config", "c.yaml", *explore) as child:
        assert (ended(child), "Stopped: interrupted" in child.before) == (0, True)


def test_the_repl_runs_its_commands_and_remembers_its_history(graph, tmp_path):
    repl = ("repl", "--graph", graph, "--decider", "rules", "--max-nodes", 7)
    with terminal(tmp_path, *repl) as child:
        for line, expected in [
            (":last", "no result yet"),
            (":help", ":export +.formats."),
            ("zzzz", "NO_SEED"),
            ("Who does Root hate?", r"1\. C\\u001b"),
            (":last", r"1\. C\\u001b"),
            (":metrics", "stop_reasons: sufficient 1"),
            (":config", "max_nodes: 7"),
            (":export graphml, text", r"Wrote out/\w+\.txt"),
            (":export gml", "did you mean 'graphml'"),
            (":quti", "did you mean ':quit'"),
        ]:
            reply(child, "jev> ", line)
            child.expect(expected)
        child.expect("jev> ")
        child.send("half a question")
        child.expect("half a question")
        child.sendintr()
        reply(child, "jev> ", "What does Bob own?")
        reply(child, "jev> ", ":quit")
        assert ended(child) == 0
    assert sorted(file.suffix for file in (tmp_path / "out").iterdir()) == [".graphml", ".txt"]
    with terminal(tmp_path, *repl) as child:
        reply(child, "jev> ", "\x10\x10")
        child.expect(r"1\. Boat")
        child.expect("jev> ")
        child.sendeof()
        assert ended(child) == 0


def test_formats_are_checked_before_the_run_and_written_after_it(graph, tmp_path):
    explore = ("explore", "Root", "--graph", graph, "--decider", "rules", "--out", tmp_path / "x", "--formats")
    assert invoke(*explore, "json,dot").returncode == 2
    assert invoke(*explore, "json,graphml,mermaid,cypher,text,html").returncode == 0
    assert len({file.suffix for file in (tmp_path / "x").iterdir()}) == 6


def test_a_person_picks_a_reading(tmp_path):
    with terminal(
        tmp_path, "explore", "How many cities are there?", "--graph", "sample:makers", "--pause", "always"
    ) as child:
        child.expect(r"r 1\. \d\.\d\d  number of cities")
        reply(child, PROMPT, "r 9")
        child.expect("9 is not one of the")
        reply(child, PROMPT, "r 1")
        assert ended(child) == 0
        assert "Answer: 5 (1.00)" in child.before


def test_a_person_settles_a_doubt_by_number(tmp_path):
    with terminal(tmp_path, "explore", QUESTION, "--graph", write_namesakes(tmp_path), "--formats", "json") as child:
        child.expect(r"(\d)\. Kim Berg \([^)]*Oslo")
        number = child.match[1]
        reply(child, r"Enter for none\): ", "9")
        child.expect("9 is not an option")
        reply(child, r"Enter for none\): ", number)
        assert ended(child) == 0
    (export,) = (tmp_path / "out").iterdir()
    assert json.loads(export.read_text())["table"]["rows"] == [[SALARIES["Oslo"]]]


def test_a_program_settles_a_doubt_with_choose_or_in_a_batch(tmp_path):
    graph = "--graph", write_namesakes(tmp_path)
    choice = option_for("Oslo", json.loads(invoke("explore", QUESTION, *graph, "--json").stdout)["doubts"])
    assert f"[--choose {choice}]" in invoke("explore", QUESTION, *graph).stdout
    assert str(SALARIES["Oslo"]) in invoke("explore", QUESTION, *graph, "--choose", choice).stdout
    lines = [{"question": QUESTION}, {"question": QUESTION, "choices": [choice]}]
    (tmp_path / "q.jsonl").write_text("\n".join(map(json.dumps, lines)))
    unsure, settled = map(json.loads, invoke("explore", "--batch", tmp_path / "q.jsonl", *graph).stdout.splitlines())
    assert (option_for("Oslo", unsure["doubts"]), unsure["table"]["rows"]) == (choice, [])
    assert (settled["doubts"], settled["table"]["rows"]) == ([], [[SALARIES["Oslo"]]])


def test_explain_gives_a_statement_that_the_database_runs(tmp_path):
    shop = shutil.copy(ROOT / "clients/app/jev_graph_app/samples/shop.sqlite", tmp_path)
    explore = "explore", "How many suppliers are there?", "--graph", shop, "--explain"
    statement = json.loads(invoke(*explore, "--json").stdout)["statement"]
    with closing(sqlite3.connect(shop)) as database:
        assert database.execute(statement).fetchall() == [(4,)]
    assert statement in invoke(*explore).stdout
