"""What particular chat servers need."""

import json

import pytest

from jev_graph import FailedPreconditionError
from jev_graph.workflow import Node, Transcript, Workflow
from tests.support.chat import calls
from tests.workflows.desk import SOP, TOOLS, generator

ONE = Workflow(
    entry_point="desk", nodes=[Node("desk", tools=["look_up_warranty"], routes={"user": "Asked.", "end": "Done."})]
)


def test_thoughts_and_signatures_go_back_with_their_calls_even_after_a_resume(client, chat, tmp_path):
    reply, signature = calls(("look_up_warranty", {"serial": "KD-1001"})), {"google": {"thought_signature": "EjQK"}}
    reply["message"]["reasoning_content"] = "Look it up."
    reply["message"]["tool_calls"][0]["extra_content"] = signature
    chat.replies += [reply, "More? ::TO::user::", "Bye. ::TO::end::"]
    client.run(ONE, "Hello", tools=TOOLS).transcript.save(tmp_path / "run.json")
    client.run(ONE, "No.", tools=TOOLS, transcript=Transcript.load(tmp_path / "run.json"))
    for request in chat.requests[1:]:
        sent = request["messages"][2]
        assert (sent["reasoning_content"], sent["tool_calls"][0]["extra_content"]) == ("Look it up.", signature)


def test_thinking_with_only_its_closing_tag_is_not_said(client, chat):
    chat.replies.append("They want ::TO::user:: maybe.\n</think>\nBye. ::TO::end::")
    assert client.run(ONE, "Hello", tools=TOOLS).text == "Bye."


@pytest.mark.parametrize("accepted", ["none", None])
def test_reasoning_effort_gives_way_to_tools(connect, chat, accepted):
    refusal = "Function tools with reasoning_effort are not supported in /v1/chat/completions."
    chat.refusal = lambda request: request.get("reasoning_effort") != accepted and refusal
    chat.judge = lambda _: "Bye. ::TO::end::"
    client = connect(chat=chat.settings(parameters={"reasoning_effort": "high"}))
    assert [client.run(ONE, "Hi", tools=TOOLS).usage.chat_requests for _ in range(2)] == [2 if accepted else 3, 1]


def test_a_server_that_takes_no_schema_is_asked_without(client, chat):
    chat.refusal = lambda request: "response_format" in request and "This response_format type is unavailable now"
    chat.judge = generator
    assert len(client.generate(SOP).workflow.nodes) == 3


def test_a_prompt_that_was_silently_cut_is_an_error(client, chat):
    chat.judge, chat.prompt_tokens = lambda _: "Bye. ::TO::end::", 2_050
    assert client.run(ONE, "word " * 1_500, tools=TOOLS).succeeded
    with pytest.raises(FailedPreconditionError, match="OLLAMA_CONTEXT_LENGTH"):
        client.run(ONE, "word " * 5_000, tools=TOOLS)


def test_a_guided_run_calls_and_routes_by_json_under_a_schema(connect, chat):
    turns = [
        {"name": "look_up_warranty", "arguments": {"serial": "KD-1001"}},
        "Hm",
        {"name": "user.tell", "arguments": {"say": "Covered.", "next": "end"}},
    ]
    chat.replies += map(json.dumps, turns)
    outcome = connect(guided=True).run(ONE, "It is KD-1001.", tools=TOOLS)
    assert (outcome.stop_reason, outcome.text) == ("completed", "Covered.")
    request = chat.requests[1]
    assert (json.loads(request["messages"][2]["content"]), "tools" in request) == (turns[0], False)
    assert '"months_left":14' in request["messages"][3]["content"]
    assert request["response_format"]["json_schema"]["schema"]["anyOf"][0]["properties"]["arguments"]["properties"][
        "next"
    ] == {"enum": ["user", "end"]}


def test_a_guided_model_that_makes_a_value_up_asks_for_it_instead(connect, chat):
    turns = [{"name": "look_up_warranty", "arguments": {"serial": "X-1"}}]
    chat.replies += map(json.dumps, turns)
    outcome = connect(guided=True).run(ONE, "It broke.", tools=TOOLS)
    assert (outcome.stop_reason, [step.tool_calls for step in outcome.transcript.steps]) == ("waiting", [[], []])
    assert outcome.text == "What is the serial?"


@pytest.mark.slow
def test_the_local_router_waits_after_a_question_and_ends_after_a_goodbye(client, chat):
    chat.replies += ["Which product is it?", "You are welcome."]
    routes = {"user": "The assistant needs the serial number.", "end": "The repair has been booked."}
    workflow = Workflow(entry_point="desk", router="local", nodes=[Node("desk", routes=routes)])
    outcome = client.run(workflow, "Hello", user=lambda _: "Never mind, that's all.")
    assert [step.target for step in outcome.transcript.steps] == ["desk", "user", "desk", "end"]
