import json

import openai
import pytest

from jev_graph import FailedPreconditionError, InvalidArgumentError, UnavailableError
from jev_graph.workflow import StateField, WorkflowClient
from tests.support.chat import KEY, ChatServer, calls, check_schema, says
from tests.support.system_one import Fault
from tests.workflows.desk import REPAIR, SOP, TOOLS, generator, saying, split

EQUIPMENT = {"tools": TOOLS, "memories": {"catalogue": "Products."}}
BAD_REPLIES = {
    "malformed": ('{"entry_point": "triage", "nodes": [', "not valid JSON"),
    "prose": ("Sure, I can do that.", "not a JSON object"),
    "an open fence": ("```json\n" + split(), "fence is not closed"),
    "cut off": (says(split(), "length"), "cut off"),
    "filtered": (says(split(), "content_filter"), "declined"),
    "empty": (says(None), "empty"),
    "thoughts alone": ("<think>" + split(), "empty"),
    "an unknown entry": (split(entry_point="triag"), "did you mean 'triage'"),
    "a reserved name": (split("user"), "reserved"),
    "an unknown passage": (split(global_passages=[99]), "from 1 to 9"),
}


def stages(folder):
    return json.loads((folder / ".jev-graph-stages.json").read_text())["stages"]


def test_the_scripted_server_is_read_by_openais_own_client(chat):
    chat.replies.append(calls(("f", {"a": 1})))
    with openai.OpenAI(base_url=f"{chat.url}/v1", api_key=KEY, _strict_response_validation=True) as sdk:
        reply = sdk.chat.completions.create(model="m", messages=[{"role": "user", "content": "hi"}])
    assert reply.choices[0].message.tool_calls[0].function.arguments == '{"a": 1}'


def test_a_generated_workflow_holds_the_sops_own_words_and_runs(client, chat):
    chat.judge = generator
    generated = client.generate(SOP, **EQUIPMENT, global_instruction="Sign as Sam.", state=[StateField("ticket")])
    triage, repair, answer = generated.workflow.nodes
    assert generated.workflow.global_instruction == "Be brief and polite. Never promise a date.\n\nSign as Sam."
    assert repair.instruction in SOP
    assert (triage.type, repair.tools, answer.memories) == ("connect", [t.__name__ for t in TOOLS], ["catalogue"])
    assert (generated.uncovered, generated.usage.chat_requests, generated.usage.chat_input_tokens) == ([], 4, 40)
    chat.replies += REPAIR
    outcome = client.run(generated.workflow, "My drone is broken.", tools=TOOLS, user=saying("KD-1001"))
    assert (outcome.stop_reason, outcome.state) == ("completed", {"ticket": "R-KD-1001"})
    for request in chat.requests:
        check_schema(request)


def test_nodes_are_completed_at_once_and_each_use_has_its_own_model(connect, chat):
    chat.judge = generator
    with ChatServer(generator, latency=0.3) as other:
        connect(generate={"model": "big"}, complete=other.settings()).generate(SOP, **EQUIPMENT)
        assert ([request["model"] for request in chat.requests], other.most_open_calls) == (["big"], 3)
        with pytest.raises(FailedPreconditionError, match="401"):
            connect(complete={"base_url": f"{other.url}/v1"}).generate(SOP, **EQUIPMENT)
        assert "authorization" not in other.headers[-1]


def test_mode_all_gives_every_node_everything_with_no_second_stage(client, chat):
    chat.replies.append(split())
    nodes = client.generate(SOP, **EQUIPMENT, tool_mode="all", memory_mode="all").workflow.nodes
    assert {(len(node.tools), len(node.memories)) for node in nodes} == {(2, 1)}


def test_a_lost_or_altered_passage_is_reported(client, chat):
    altered = "2. If the warranty has ended, say that a repair costs 4.0 euros, and ask whether to go on."
    kept = "ask for the serial number and look up its warranty"
    chat.replies.append(split().replace('"passages": ["5-7"]', f'"instruction": "{kept}. {altered}"'))
    assert [passage.line for passage in client.generate(SOP).uncovered] == [10, 11]


@pytest.mark.parametrize("wrapped", ["```json\n{}\n```", "Here it is:\n```\n{}\n```\nEnjoy.", "<think>Hm.</think>{}"])
def test_a_fenced_reply_is_read_and_only_its_content_is_kept(client, chat, tmp_path, wrapped):
    chat.replies.append(wrapped.format(split()))
    assert len(client.generate(SOP, cache=tmp_path).workflow.nodes) == 3
    assert json.loads(stages(tmp_path)[0]["reply"])["entry_point"] == "triage"


@pytest.mark.parametrize(("reply", "problem"), BAD_REPLIES.values(), ids=BAD_REPLIES)
def test_a_bad_reply_is_retried_with_its_error_and_never_cached(client, chat, tmp_path, reply, problem):
    chat.replies += [reply] * 7 + [split()]
    with pytest.raises(UnavailableError, match=problem) as raised:
        client.generate(SOP, cache=tmp_path)
    assert (raised.value.reason, len(chat.requests), stages(tmp_path)) == ("CHAT_BAD_REPLY", 6, [])
    assert client.generate(SOP, cache=tmp_path).usage.chat_requests == 2
    assert problem in chat.requests[-1]["messages"][-1]["content"]


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        (Fault(429, {"error": {"message": f"slow down, {KEY}"}}, {"retry-after": "0"}), "429: slow down, ***"),
        (Fault(delay=30), "did not answer within"),
        (Fault(0), "cannot reach"),
        (Fault(200, "<html>"), "gave no chat completion"),
        (Fault(200, {"choices": []}), "gave no chat completion"),
    ],
)
def test_a_passing_fault_is_retried_and_a_lasting_one_is_named(connect, chat, tmp_path, fault, said):
    chat.judge, client = generator, connect(chat=chat.settings(retries=1, timeout_seconds=0.5 if fault.delay else 30))
    chat.faults += [fault] * 3
    with pytest.raises(UnavailableError) as raised:
        client.generate(SOP, cache=tmp_path)
    assert (raised.value.reason, said in raised.value.message, stages(tmp_path)) == ("CHAT_UNAVAILABLE", True, [])
    assert client.generate(SOP).usage.chat_requests == 2


def test_only_stages_whose_inputs_changed_are_asked_for_again(connect, client, chat, tmp_path):
    chat.judge = generator

    def requests(sop, asking=client):
        return asking.generate(sop, **EQUIPMENT, cache=tmp_path).usage.chat_requests

    edited = SOP.replace("40 euros", "50 euros")
    assert [requests(SOP), requests(SOP), requests(edited)] == [4, 0, 2]
    assert "50 euros" in client.generate(edited, **EQUIPMENT, cache=tmp_path).workflow.nodes[1].instruction
    assert requests(SOP, connect(complete={"model": "another"})) == 3


def test_one_nodes_failure_keeps_the_other_stages(client, chat, tmp_path):
    chat.judge = lambda request: '{"tools": ["hammer"]}' if "name: repair" in str(request) else generator(request)
    with pytest.raises(UnavailableError, match=r"node 'repair'.*unknown tool 'hammer'"):
        client.generate(SOP, **EQUIPMENT, cache=tmp_path, retries=0)
    chat.judge = generator
    assert client.generate(SOP, **EQUIPMENT, cache=tmp_path).usage.chat_requests == 1


def test_both_prompts_can_be_replaced_and_a_reply_may_be_evofabrics_yaml(client, chat):
    node = "- {name: a, instruction: Greet., next_node_routing_rule: {end: Done.}}"
    chat.replies += [f"entry_point: a\nnodes:\n{node}", "name: a\nnext_node_routing_rule: {user: Unsure., end: Never.}"]
    generated = client.generate("Greet {tools}.", split_prompt='{"x"} {sop}', complete_prompt="Equip {node}")
    assert chat.requests[0]["messages"] == [{"role": "user", "content": '{"x"} Greet {tools}.'}]
    assert generated.workflow.nodes[0].routes == {"end": "Done.", "user": "Unsure."}


@pytest.mark.parametrize(
    ("sop", "options", "problem"),
    [(" \n", {}, "empty"), ("x" * 200_000, {}, "over the limit"), ("x", {"split_prompt": "Go."}, "must hold")],
    ids=["empty", "large", "prompt"],
)
def test_a_bad_request_costs_no_call(client, chat, sop, options, problem):
    with pytest.raises(InvalidArgumentError, match=problem):
        client.generate(sop, **options)
    assert not chat.requests


def test_with_no_chat_model_both_calls_say_so(makers, desk):
    client = WorkflowClient(makers)
    for attempt in (lambda: client.generate(SOP), lambda: client.run(desk, tools=TOOLS)):
        with pytest.raises(FailedPreconditionError, match="no chat model is configured"):
            attempt()
