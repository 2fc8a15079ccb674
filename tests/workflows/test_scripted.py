"""Workflows with no chat model."""

import subprocess

import pytest

from jev_graph import InvalidArgumentError
from jev_graph.workflow import Node, StateField, Transcript, Workflow, WorkflowClient, check, load, save
from jev_graph_app import Session
from tests.benchmarks.routing import own_cases, routed
from tests.support.processes import COMMAND, invoke
from tests.workflows.desk import EXAMPLE, TOOLS
from tests.workflows.test_run import prefers

REPAIR, QUESTION = "The customer's device is broken and needs a repair.", "The customer has a question about a product."


@pytest.fixture(scope="module")
def alone():
    with Session(config={"graphs": {"catalogue": {"source": "sample:makers"}}}) as session:
        yield WorkflowClient(session)


@pytest.fixture
def desk():
    return load(EXAMPLE / "scripted.yaml")


def talk(client, workflow, *replies, **options):
    left = iter(replies)
    return client.run(workflow, tools=TOOLS, user=lambda _: next(left, None), **options)


@pytest.mark.parametrize(
    ("replies", "last"),
    [
        ((REPAIR, "KD-1001"), "It is booked. Your ticket is R-KD-1001."),
        ((REPAIR, "{ticket}", "KD-1002", "Yes, please"), "It is booked. Your ticket is R-KD-1002."),
        ((REPAIR, "KD-1002", "I don't know", "nope"), "Very well. Goodbye."),
        ((QUESTION, "Who makes the Kestrel Drone?"), "The catalogue says: Boreal Instruments."),
        ((QUESTION, "Qwzx vrrk?"), "I am sorry, I cannot help with that."),
    ],
)
def test_the_example_says_calls_asks_and_branches(alone, desk, replies, last):
    outcome = talk(alone, desk, *replies)
    assert (outcome.stop_reason, outcome.text, outcome.usage.chat_requests) == ("completed", last, 0)


def test_a_users_text_is_never_a_template(alone, desk):
    assert "I cannot find {serial}." in [step.text for step in talk(alone, desk, REPAIR, "{serial}").transcript.steps]


def test_it_asks_again_only_so_often(alone, desk):
    outcome = talk(alone, desk, *["Not sure"] * 9)
    assert (outcome.stop_reason, "in 3 tries" in outcome.detail) == ("fallback", True)
    assert outcome.text == f"Sorry, I did not follow that. {desk.nodes[0].say}"


def test_it_resumes_at_each_wait_from_its_files(alone, desk, tmp_path):
    save(desk, tmp_path / "workflow.yaml")
    Transcript().save(tmp_path / "run.json")
    for message in ("", REPAIR, "KD-1002", "yes"):
        transcript = Transcript.load(tmp_path / "run.json")
        outcome = alone.run(load(tmp_path / "workflow.yaml"), message, tools=TOOLS, transcript=transcript)
        transcript.save(tmp_path / "run.json")
    assert (outcome.stop_reason, outcome.state["ticket"]) == ("completed", "R-KD-1002")


def branching(condition, **more):
    ends = [Node(name, say=name, routes={"end": ""}) for name in ("holds", "fails")]
    first = Node("test", say="Well.", routes={"holds": condition, "fails": "otherwise"}, **more)
    return Workflow(entry_point="test", nodes=[first, *ends], state=[StateField("age", "integer"), StateField("plan")])


@pytest.mark.parametrize(
    ("condition", "wanted"),
    [
        ('{age} >= 18 and {plan} == "GOLD and silver"', "holds"),
        ("{age} < 18", "fails"),
        ("{plan} contains 'gold'", "holds"),
        ("{plan} > 3", "fails"),
        ("{plan.kind} is empty", "holds"),
    ],
)
def test_a_route_may_test_the_state(alone, condition, wanted):
    assert alone.run(branching(condition), state={"age": 40, "plan": "Gold and silver"}).text == wanted


@pytest.mark.parametrize(
    ("rows", "kind", "said"), [(99, "array", "holds"), (2, "array", "fails"), (2, "string", "holds")]
)
def test_a_cut_answer_is_never_saved_as_a_whole_one(desk, rows, kind, said):
    workflow = branching("answered", ask="List the companies.", save="found", memories=["catalogue"])
    workflow.state, workflow.memories = [StateField("found", kind)], desk.memories
    with Session(
        config={"graphs": {"catalogue": {"source": "sample:makers"}}, "exploration": {"max_rows": rows}}
    ) as session:
        outcome = talk(WorkflowClient(session), workflow)
    assert (outcome.text, str(outcome.state.get("found")).endswith("and more")) == (said, kind == "string")


def test_a_reply_of_the_wrong_type_is_asked_for_again(alone):
    outcome = talk(alone, branching("{age} > 17", save="age"), "old enough", "18")
    assert (outcome.text, outcome.state) == ("holds", {"age": 18})


@pytest.mark.parametrize(
    ("workflow", "kind"),
    [
        (branching("{age} > __import__('os')"), "bad_script"),
        (branching("{age} > 1 and"), "bad_script"),
        (branching("{aeg} > 1"), "unknown_field"),
        (branching("yes", ask="Who?"), "bad_script"),
        (branching("failed", call="absent"), "unknown_tool"),
    ],
)
def test_check_names_a_wrong_script(workflow, kind):
    assert {problem.kind for problem in check(workflow)} == {kind}


def test_jev_may_route_a_scripted_node(connect, desk, system_one):
    desk.router = "jev"
    system_one.judge = prefers("serial")
    assert talk(connect(), desk, "It broke.").text == "What is its serial number?"
    assert "It broke." in str(system_one.requests[0])


def test_a_procedure_is_not_taken_for_a_workflow(tmp_path):
    (tmp_path / "notes.md").write_text("Refunds: ask first\n")
    for file in (EXAMPLE / "sop.md", tmp_path / "notes.md"):
        assert "workflow generate" in invoke("workflow", "check", file).stderr
    with pytest.raises(InvalidArgumentError, match="--outline"):
        load(EXAMPLE / "sop.md")


@pytest.mark.slow
def test_the_local_router_reads_replies_in_other_words(alone):
    cases = list(own_cases())[::3]
    taken = [(routed(alone, *case[:3]), case[3]) for case in cases]
    assert sum(got == wanted for got, wanted in taken) >= 0.7 * len(cases)
    assert sum(got not in ("", wanted) for got, wanted in taken) <= 1
    replies = {"It comes on and stays lit.": "yes", "The lamp stays dark.": "no", "Why do you ask?": ""}
    for reply, wanted in replies.items():
        assert routed(alone, "Does the lamp light up?", {"yes": "yes", "no": "The user says no."}, reply) == wanted


@pytest.mark.slow
def test_the_command_runs_the_example_with_no_key():
    command = [*COMMAND, "workflow", "run", EXAMPLE / "scripted.yaml", "--tools", EXAMPLE / "tools.py"]
    typed = "My drone stopped working\nKD-1002\nFine by me\n"
    done = subprocess.run([*command, "--graph", "catalogue=sample:makers"], input=typed, capture_output=True, text=True)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "It is booked. Your ticket is R-KD-1002.")
