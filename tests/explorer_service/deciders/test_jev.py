import json
import time
from email.utils import formatdate

import httpx
import pytest

from jev_graph import Edge, FailedPreconditionError, Node, Result, UnavailableError
from jev_graph_app import Session, explore
from tests.support.graphs import DEMO_QUESTION, assert_sound, edges, store, texts
from tests.support.processes import free_port
from tests.support.system_one import KEY, Fault, SystemOne, knows_path, only_walks

PATH = knows_path("Kestrel Drone", "-MADE_BY->", "<-FOUNDED-", "-STUDIED_AT->")
ONE_HOP = knows_path("Kestrel Drone", "-MADE_BY->")


def ask(server, judge=ONE_HOP, question="Who makes the Kestrel Drone?", options=None, **settings):
    server.judge = judge
    return explore(question, graph="sample:makers", config=server.config(**settings), **(options or {}))


def test_the_official_sdk_can_use_the_test_server(system_one):
    import typesafe_sdk as sdk

    system_one.judge = lambda state, question: 0.876 if question["type"] == "noul" else {"b": 0.7, "a": 0.3}
    with sdk.TypeSafeClient(api_key=KEY, base_url=system_one.url, compression=False) as client:
        questions = {
            "n": sdk.Noul(instructions="Is it?"),
            "c": sdk.Choice(instructions="Which?", criteria={"a": "x", "b": "y"}),
        }
        reply = client.system_one(state={"goal": "g"}, questions=questions)
    assert (reply.model, reply.answers["n"].noul, reply.answers["c"].choice) == ("jev-1.14.0", 0.88, "b")


@pytest.mark.parametrize("flavour", ["typesafe", "ollama"])
def test_a_model_that_knows_the_path_needs_one_request_a_round(flavour):
    with SystemOne(flavour=flavour) as server:
        result = ask(server, PATH, DEMO_QUESTION)
    assert texts(result) == ["Aldmoor Polytechnic"]
    assert (result.stop_reason, result.stats.decider, result.stats.degraded_decisions) == ("sufficient", "jev", 0)
    assert result.stats.rounds == result.stats.model_requests == len(server.requests) == 4
    assert result.stats.input_tokens > 0
    assert_sound(result)


@pytest.mark.parametrize(("flavour", "model"), [("typesafe", "jev-latest"), ("ollama", "nimble"), ("ollama", "tev1")])
@pytest.mark.slow
def test_a_node_with_500_relation_types_is_explored_whole(flavour, model):
    graph = store(*edges(*(f"Atlas|relation_{n:03}|leaf {n}" for n in range(500))))
    with SystemOne(knows_path("Atlas", "-relation_499->"), flavour) as server:
        with Session(graph, config=server.config(model=model)) as session:
            result = session.explore("what lies beyond Atlas?")
            refused = len(server.statuses) - server.statuses.count(200)
            again = session.explore("what lies beyond Atlas?")
        assert texts(result) == texts(again) == ["leaf 499"]
        assert (result.stats.degraded_decisions, result.stop_reason, result.truncated) == (0, "sufficient", False)
        assert refused <= 2
        assert len(server.statuses) - server.statuses.count(200) == refused, "the size that worked is remembered"
        assert all(len(json.dumps(r, separators=(",", ":"))) <= 65_536 for r in server.requests)


@pytest.mark.slow
def test_typesafes_token_limit_splits_a_request(system_one):
    system_one.judge = knows_path("Atlas", "-relation_7->")
    graph = store(*edges(*(f"Atlas|relation_{n}|leaf {n}" for n in range(1_150))))
    result = explore("beyond Atlas?", graph=graph, config=system_one.config(max_request_bytes=10**7))
    assert (system_one.statuses[0], texts(result), result.stats.degraded_decisions) == (400, ["leaf 7"], 0)


def test_a_property_can_be_the_answer(system_one):
    result = ask(system_one, knows_path("Kestrel Drone", "-MADE_BY->", answer_property="employees"))
    assert [(answer.property, answer.value, answer.text) for answer in result.answers] == [("employees", 420, "420")]


@pytest.mark.parametrize(
    ("question", "sent"),
    [
        ("Which city does Ada live in?", {"Leeds"}),
        ("What number of users is Ada?", set()),
        ("What is Ada's phone, and is she an engineer?", {"0113 496", "Engineer"}),
    ],
)
def test_a_value_is_sent_only_if_the_question_refers_to_it(system_one, question, sent):
    held = {"user_city": "Leeds", "salary": 81234, "phone_number": "0113 496", "role": "Engineer"}
    system_one.judge = knows_path("Ada", answer_property="salary")
    graph = store(Node("1", ("User",), "Ada", properties=held))
    result = explore(question, graph=graph, config=system_one.config(), min_confidence=0)
    assert {value for value in map(str, held.values()) if value in json.dumps(system_one.requests)} == sent
    assert texts(result) == ["81234"], "a property can be chosen by its key alone"


def set_answer(value):
    return Fault(edit=lambda reply: reply["answers"].update(q1=value))


PASSING = {
    **{str(status): Fault(status, {"detail": "later"}) for status in (408, 429, 500, 502, 503, 504, 529)},
    "html from a proxy": Fault(502, "<html><body>Bad gateway</body></html>"),
    "html with 200": Fault(200, "<html>sign in</html>"),
    "dropped connection": Fault(0),
    "time-out": Fault(delay=30),
    "no answers": Fault(200, {"model": "m"}),
    "a missing answer": Fault(edit=lambda reply: reply["answers"].pop("q1")),
    "the wrong type": set_answer({"type": "choice", "noul": 0.5}),
    **{f"noul {v!r}": set_answer({"type": "noul", "noul": v}) for v in (float("nan"), 1.5, -0.1, "0.9", True, None)},
}


@pytest.mark.parametrize("fault", PASSING.values(), ids=PASSING)
def test_a_passing_fault_is_retried(system_one, fault):
    system_one.faults.append(fault)
    result = ask(system_one, timeout_seconds=1 if fault.delay else 10)
    assert (texts(result), result.stats.degraded_decisions) == (["Boreal Instruments"], 0)
    assert system_one.requests[0] == system_one.requests[1]
    assert result.stats.model_requests == 3


@pytest.mark.parametrize(
    "fault",
    [
        Fault(413, "<html>too large</html>"),
        Fault(400, {"detail": {"error_type": "max_tokens_exceeded"}}),
        Fault(400, {"error": {"message": 'upstream said {"error_type": "max_tokens_exceeded"}'}}),
        Fault(400, {"error": "prompt 0 has 9568 tokens; expected 1–8194 (input is never truncated)"}),
        Fault(422, {"error": {"code": "STATE_TRUNCATED", "message": "the state does not fit"}}),
        Fault(400, {"error": {"type": "exceed_context_size_error", "message": "the request is too long"}}),
        Fault(edit=lambda reply: reply["usage"].update(truncated=True)),
    ],
)
def test_a_refusal_for_size_makes_smaller_requests(system_one, fault):
    system_one.faults.append(fault)
    result = ask(system_one)
    assert (texts(result), result.stats.degraded_decisions) == (["Boreal Instruments"], 0)
    assert len(json.dumps(system_one.requests[1])) < len(json.dumps(system_one.requests[0]))


def test_a_reply_that_is_always_truncated_is_never_trusted(system_one):
    system_one.always = Fault(edit=lambda reply: reply["usage"].update(truncated=True))
    result = ask(system_one, knows_path("Kestrel Drone"), breaker_failures=1)
    decisions = [event.decision_received for event in result.events if event.HasField("decision_received")]
    assert {each.model for each in decisions} == {"rules"}


def test_a_server_that_refuses_every_size_degrades_only_those_rounds(system_one):
    system_one.judge, system_one.always = ONE_HOP, Fault(413)
    with Session("sample:makers", config=system_one.config(breaker_failures=99)) as session:
        assert session.explore("Who makes the Kestrel Drone?").stats.degraded_decisions > 0
        system_one.always = None
        assert session.explore("Who makes the Kestrel Drone?").stats.model_requests == 2


@pytest.mark.parametrize(
    ("status", "body", "reason", "said"),
    [
        (400, {"error": "bad state"}, "JEV_REJECTED", "bad state"),
        (404, {"error": {"message": "no such model"}}, "JEV_REJECTED", "no such model"),
        (422, {"detail": [{"msg": "field required"}]}, "JEV_REJECTED", "field required"),
        (501, {"error": "not a decision model"}, "JEV_REJECTED", "not a decision model"),
        (401, {"detail": f"bad key {KEY}"}, "JEV_UNAUTHENTICATED", "bad key ***"),
        (403, "<h1>Forbidden</h1>", "JEV_UNAUTHENTICATED", "Forbidden"),
        (402, {"detail": {"why": "no credit"}}, "JEV_NO_CREDIT", "no credit"),
    ],
)
def test_a_lasting_fault_fails_at_once_with_no_fallback(system_one, status, body, reason, said):
    system_one.always = Fault(status, body)
    with pytest.raises(FailedPreconditionError) as raised:
        ask(system_one)
    assert (raised.value.reason, len(system_one.requests)) == (reason, 1)
    assert said in raised.value.message


@pytest.mark.parametrize(
    ("headers", "least"),
    [
        (lambda: {"retry-after-ms": "300", "retry-after": "3000"}, 0.3),
        (lambda: {"retry-after": "0.3"}, 0.3),
        (lambda: {"retry-after": formatdate(time.time() + 2, usegmt=True)}, 0.3),
        (lambda: {"retry-after": ""}, 0.1),
    ],
)
def test_retry_after_is_honoured_and_a_blank_one_is_not_zero(system_one, headers, least):
    system_one.judge = ONE_HOP
    with Session("sample:makers", config=system_one.config(backoff_seconds=0.1)) as session:
        system_one.faults.append(Fault(429, headers=headers()))
        assert session.explore("Who makes the Kestrel Drone?").stats.degraded_decisions == 0
    assert system_one.times[1] - system_one.times[0] >= least


def test_an_outage_falls_back_opens_the_breaker_and_recovers(system_one):
    system_one.judge, system_one.always = ONE_HOP, Fault(503, {"detail": "down"})
    with Session("sample:makers", config=system_one.config(breaker_failures=1, breaker_seconds=1.5)) as session:
        events = list(session.stream("Which company is the Kestrel Drone made by?"))
        result = Result.from_events(events)
        decisions = [event.decision_received for event in events if event.HasField("decision_received")]
        assert texts(result) == ["Boreal Instruments"]
        assert result.stats.degraded_decisions == len(decisions) > 1
        assert "503" in decisions[0].degraded_reason
        assert {decision.model for decision in decisions} == {"rules"}
        assert len(system_one.requests) == 3, "one call and two retries, and then the breaker is open"
        system_one.always = None
        time.sleep(1.5)
        assert session.explore("Who makes the Kestrel Drone?").stats.degraded_decisions == 0


def test_the_fallback_can_be_local_or_off(system_one):
    dead = f"http://127.0.0.1:{free_port()}"
    result = ask(system_one, question=DEMO_QUESTION, options={"min_confidence": 0}, base_url=dead, fallback="local")
    assert texts(result) == ["Aldmoor Polytechnic"]
    assert result.stats.degraded_decisions > 0
    with pytest.raises(UnavailableError, match="cannot reach Jev"):
        ask(system_one, base_url=dead, fallback="none")


def test_the_call_log_can_be_sent_again_and_holds_no_key(system_one, tmp_path):
    log = tmp_path / "deep" / "calls.log"
    system_one.faults.append(Fault(500, {"detail": f"echo {KEY}"}))
    result = ask(system_one, log=str(log), base_url=system_one.url + "/gateway/", api_key=KEY + "\n")
    assert KEY not in log.read_text()
    failed, *entries = map(json.loads, log.read_text().splitlines())
    assert (failed["response"]["status"], failed["run_id"], len(entries)) == (500, result.run_id, 2)
    for entry in entries:
        request = entry["request"]
        assert request["url"].endswith("/gateway/v1/systemone")
        headers = {name: value.replace("***", KEY) for name, value in request["headers"].items()}
        assert httpx.post(request["url"], json=request["body"], headers=headers).text == entry["response"]["body"]


@pytest.mark.parametrize("budget", [{"max_model_requests": 2}, {"max_input_tokens": 1_500}, {"max_input_tokens": 1}])
def test_model_budgets_hold_and_rules_ranks_the_last_hop(system_one, budget):
    result = ask(system_one, PATH, DEMO_QUESTION, options={**budget, "min_confidence": 0})
    assert (result.stop_reason, result.stats.degraded_decisions) == ("budget_exhausted", 1)
    assert len(system_one.requests) == result.stats.model_requests <= budget.get("max_model_requests", 3)
    assert result.stats.input_tokens <= budget.get("max_input_tokens", 10**6)
    assert result.answers


def test_a_slow_model_ends_the_run_at_its_deadline_with_what_was_found(system_one):
    system_one.faults.extend([None, Fault(delay=60)])
    result = ask(system_one, PATH, DEMO_QUESTION, options={"timeout_seconds": 1.5})
    assert (result.stop_reason, result.truncated) == ("deadline", True)
    assert "boreal" in {node.id for node in result.nodes}


def test_the_three_state_modes(system_one):
    graph = store(Node("Atlas"), *(Edge("", "holds", "Atlas", f"leaf {n:03}") for n in range(200)))
    states, system_one.judge = {}, only_walks
    for mode in ("full", "byte_budget", "summary"):
        explore("Atlas", graph=graph, config=system_one.config(state_mode=mode, state_bytes=500), max_depth=1)
        states[mode] = system_one.requests[-1]["state"]
    assert len(states["full"]["facts"]) == 200
    assert len(json.dumps(states["byte_budget"]["facts"], separators=(",", ":"))) <= 502
    assert len(states["byte_budget"]["facts"]) + states["byte_budget"]["facts_left_out"] == 200
    assert states["summary"]["facts"] == ['"Atlas" -holds-> "leaf 000", "leaf 001", "leaf 002" and 197 more']


def test_ollamas_count_of_the_state_for_each_question_does_not_spend_the_budget():
    tokens = {}
    for flavour in ("typesafe", "ollama"):
        with SystemOne(flavour=flavour) as server:
            tokens[flavour] = ask(server, PATH, DEMO_QUESTION).stats.input_tokens
    assert tokens["ollama"] == pytest.approx(tokens["typesafe"], rel=0.3)


@pytest.mark.parametrize("status", [400, 500])
@pytest.mark.parametrize("said", ["decision prompt exceeds the model context", "prompt requires 9000 context tokens"])
def test_ollamas_other_refusals_of_size_split_the_request(system_one, status, said):
    system_one.faults.append(Fault(status, {"error": said}))
    result = ask(system_one)
    assert (texts(result), result.stats.degraded_decisions) == (["Boreal Instruments"], 0)
    assert len(json.dumps(system_one.requests[1])) < len(json.dumps(system_one.requests[0]))
