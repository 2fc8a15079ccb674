"""How doubts are printed, and what a pick sends. The explorer here is scripted."""

import json
import shlex

import pytest

from jev_graph import Event, Result
from jev_graph_app.cli.questions.asking import Asker
from jev_graph_app.cli.questions.result_output import result_lines
from jev_graph_app.cli.questions.shell import Shell

HOSTILE = "x\x1b[2J\n 9. forged\u202e"
DOUBTS = [
    {"text": "sales", "options": [{"id": "1-2+a~b", "text": "the count"}, {"id": "1-2+b", "text": "the total"}]},
    {"text": HOSTILE, "options": [{"id": f"$(x) {HOSTILE}", "text": HOSTILE}]},
]


def events(reading, doubts=()):
    outcome = "OUTCOME_UNSURE" if doubts else "OUTCOME_NONE"
    part = {"reading": {"text": reading}, "doubts": doubts}
    return [Event(result=part), Event(run_finished={"outcome": outcome, "stop_reason": "STOP_REASON_SUFFICIENT"})]


class Scripted:
    """A question that speaks of sales needs two picks."""

    def __init__(self):
        self.asked = []

    def stream(self, question, previous=None, choices=(), **options):
        self.asked.append((question, previous and previous.text, [*choices], options))
        yield from events(question, DOUBTS if "sales" in question and len(choices) < 2 else ())

    def explore(self, question, **options):
        return Result.from_events(self.stream(question, **options))


def test_options_are_numbered_across_doubts_with_flags_that_a_shell_takes():
    lines = [*result_lines(Result.from_events(events("guess", DOUBTS)), ["0-1?"])][-6:]
    assert lines[:2] == ['What is meant by "sales"?', "  1. the count  [--choose '1-2+a~b']"]
    assert lines[4].startswith("  3. x\\u001b")
    assert len(shlex.split(lines[4].rpartition("  [")[2].removesuffix("]"))) == 2
    assert lines[5] == "To pick one, ask again with its --choose, after --choose '0-1?'."
    assert all(line.isprintable() for line in lines)


def test_the_text_for_a_chat_model_gives_each_option_with_its_id():
    lines = Result.from_events(events("guess", DOUBTS)).export("text").splitlines()
    start = lines.index('- "sales" could mean:')
    assert lines[start + 1 : start + 3] == ["  - the count [choice 1-2+a~b]", "  - the total [choice 1-2+b]"]
    assert (len(lines), all(line.isprintable() for line in lines)) == (start + 5, True)


def test_a_pick_in_the_repl_keeps_the_follow_ups_context_and_the_earlier_picks(monkeypatch, capsys, tmp_path):
    typed, client = iter(["orders", "and sales?", "4", "2", ":last", "1", "994", ":quit"]), Scripted()
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    monkeypatch.setattr("builtins.input", lambda _: next(typed))
    Shell(Asker(client, {}, in_repl=True), None, None).run()
    assert [asked[:3] for asked in client.asked] == [
        ("orders", None, []),
        ("and sales?", "orders", []),
        ("and sales?", "orders", ["1-2+b"]),
        ("and sales?", "orders", ["1-2+b", "1-2+a~b"]),
        ("994", "and sales?", []),
    ]
    output, errors = capsys.readouterr()
    assert "4 is not an option from 1 to 3" in errors
    assert (output.count("Type a number"), "--choose" in output) == (3, False)


@pytest.mark.parametrize("own", [{"choices": "1-2"}, {"choices": [1]}, {"now": 2024}, {"time_zone": ["UTC"]}])
def test_a_line_of_a_batch_has_its_own_options_and_a_bad_one_fails_alone(own, capsys):
    lines, client = [own, {"now": "2024-01-01", "choices": ["a"]}, {"now": None}], Scripted()
    numbered = [(number, json.dumps({"question": "sales", **line})) for number, line in enumerate(lines, 1)]
    assert Asker(client, {"now": "2025-01-01"}).ask_all(numbered) == 0
    assert [asked[2:] for asked in client.asked] == [(["a"], {"now": "2024-01-01"}), ([], {"now": "2025-01-01"})]
    failed, unsure, _ = map(json.loads, capsys.readouterr().out.splitlines())
    assert failed["error"]["message"].startswith(f'line 1: "{next(iter(own))}"')
    assert unsure["doubts"][0] == {**DOUBTS[0], "start": 0, "end": 0}
