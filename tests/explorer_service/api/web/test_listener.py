import json
import signal
import socket
import ssl
from contextlib import ExitStack, closing

import httpx
import pytest

from jev_graph import Client, ResourceExhaustedError
from tests.explorer_service.api.web.listener import (
    ENDLESS,
    MAKERS_TOKEN,
    QUESTION,
    TOKEN,
    bearer,
    in_flight,
    listening,
    messages,
    result_of,
    ui,
)
from tests.support.certificates import Authority
from tests.support.graphs import stable, texts
from tests.support.processes import eventually, run

pytestmark = pytest.mark.slow

PATH = "/v1/explore"
JSON = {"Content-Type": "application/json"}


@pytest.fixture
def http(explorer):
    with httpx.Client(base_url=f"http://{explorer.http}", headers=bearer(TOKEN), timeout=60) as client:
        yield client
    eventually(lambda: not in_flight(explorer))


def refused(response):
    return response.status_code, response.json()["error"]["reason"]


def half_sent(explorer, length):
    """A connection that has sent a request's headers and none of its body."""
    host, port = explorer.http.split(":")
    connection = socket.create_connection((host, int(port)), timeout=60)
    headers = {"Host": explorer.http, "Content-Length": length, **JSON, **bearer(TOKEN)}
    lines = [f"POST {PATH} HTTP/1.1", *(f"{name}: {value}" for name, value in headers.items()), "", ""]
    connection.sendall("\r\n".join(lines).encode())
    return connection


def test_the_stream_holds_the_events_that_grpc_gives(http, explorer):
    received = list(messages(http.post(PATH, json=QUESTION)))
    with Client(explorer.address, token=TOKEN) as client:
        expected = client.explore(**QUESTION)
    assert [name for name, _ in received] == [event.WhichOneof("kind") for event in expected.events]
    assert stable(result_of(received).to_dict()) == stable(expected.to_dict())
    assert expected.answers
    eventually(lambda: explorer.metric("jev_graph_rpcs_total", method=f"POST {PATH}"))


def test_an_error_in_a_run_is_its_last_event(http):
    *_, (name, data) = messages(http.post(PATH, json={**QUESTION, "question": "zzzz"}))
    assert (name, data["error"]["code"], data["error"]["reason"]) == ("error", "NOT_FOUND", "NO_SEED")


def test_tokens_and_their_graphs_apply(http, explorer):
    missing = httpx.post(f"http://{explorer.http}{PATH}?token={TOKEN}", json=QUESTION)
    assert (*refused(missing), missing.headers["www-authenticate"]) == (401, "UNAUTHENTICATED", "Bearer")
    assert refused(http.post(PATH, json=QUESTION, headers=bearer(TOKEN + "x"))) == (401, "UNAUTHENTICATED")
    assert refused(http.post(PATH, json=ENDLESS, headers=bearer(MAKERS_TOKEN))) == (403, "PERMISSION_DENIED")
    only_its_own = http.post(PATH, json={**QUESTION, "graph": ""}, headers=bearer(MAKERS_TOKEN))
    assert result_of(messages(only_its_own)).answers
    assert not any(secret in explorer.output() for secret in (TOKEN, MAKERS_TOKEN, "Quillon"))


@pytest.mark.parametrize(
    ("headers", "status", "reason"),
    [
        ({"Origin": "https://other.example"}, 403, "CROSS_ORIGIN"),
        ({"Origin": "http://127.0.0.1:1"}, 403, "CROSS_ORIGIN"),
        ({"Origin": "null"}, 403, "CROSS_ORIGIN"),
        ({"Sec-Fetch-Site": "same-site"}, 403, "CROSS_ORIGIN"),
        ({"Host": "other.example", "Origin": "http://other.example"}, 403, "UNKNOWN_HOST"),
        ({"Host": "127.0.0.1.other.example:80", "Sec-Fetch-Site": "same-origin"}, 403, "UNKNOWN_HOST"),
        ({"Content-Type": "text/plain; application/json"}, 415, "UNSUPPORTED_MEDIA_TYPE"),
    ],
)
def test_what_another_sites_page_would_send_is_refused(http, headers, status, reason):
    assert refused(http.post(PATH, json=QUESTION, headers=headers)) == (status, reason)


def test_the_listeners_own_page_is_let_in_and_no_other_is_given_leave(http):
    for headers in (
        {"Host": "localhost:8080", "Origin": "http://localhost:8080"},
        {"Host": "[::1]:8080", "Origin": "http://[::1]:8080"},
        {"Origin": "https://proxy.example", "Sec-Fetch-Site": "same-origin"},
    ):
        assert http.post(PATH, json=QUESTION, headers=headers).status_code == 200
    preflight = http.options(PATH, headers={"Origin": "https://other.example", "Access-Control-Request-Method": "POST"})
    assert (preflight.status_code, preflight.headers.get("access-control-allow-origin")) == (403, None)
    assert http.get("/").headers["content-security-policy"] == "frame-ancestors 'none'"
    assert refused(http.get(PATH)) == (405, "NO_SUCH_ROUTE")
    assert refused(http.get("/nothing")) == (404, "NO_SUCH_ROUTE")


BAD_BODIES = {
    "no question": (b"{}", "EMPTY_QUESTION", "empty"),
    "long question": (json.dumps({"question": "x" * 8_193}), "LIMIT_EXCEEDED", "max_question_bytes"),
    "large budget": (b'{"question": "x", "budget": {"max_nodes": 5001}}', "LIMIT_EXCEEDED", "max_nodes"),
    "negative budget": (b'{"question": "x", "budget": {"max_nodes": -1}}', "MALFORMED_REQUEST", "max_nodes"),
    "endless number": (b'{"question": "x", "budget": {"max_nodes": 1e999}}', "MALFORMED_REQUEST", "ExploreRequest"),
    "unknown field": (b'{"query": "x"}', "MALFORMED_REQUEST", "query"),
    "wrong type": (b'{"question": "x", "budget": 3}', "MALFORMED_REQUEST", "budget"),
    "not an object": (b"[]", "MALFORMED_REQUEST", "JSON object"),
    "cut off": (b'{"question": "x', "MALFORMED_REQUEST", "Unterminated"),
    "not UTF-8": (b'{"question": "\xff"}', "MALFORMED_REQUEST", "utf-8"),
    "half a pair": (b'{"question": "\\ud800"}', "MALFORMED_REQUEST", "surrogate"),
    "half a pair in a key": (b'{"\\ud800": 1}', "MALFORMED_REQUEST", "ExploreRequest"),
    "deep": (b'{"budget": ' + b"[" * 100_000, "MALFORMED_REQUEST", "recursion"),
}


@pytest.mark.parametrize("case", BAD_BODIES)
def test_a_bad_body_is_refused_with_its_cause(http, case):
    body, reason, cause = BAD_BODIES[case]
    response = http.post(PATH, content=body, headers=JSON)
    assert refused(response) == (400, reason)
    assert cause in response.json()["error"]["message"]


def test_a_large_body_is_refused_whether_or_not_its_size_is_declared(http, explorer):
    with half_sent(explorer, 1 << 30) as connection:
        assert connection.recv(100).startswith(b"HTTP/1.1 413")
    assert refused(http.post(PATH, content=iter([b" " * 65_536] * 17), headers=JSON)) == (413, "REQUEST_TOO_LARGE")


def test_bodies_that_never_come_count_as_requests_until_they_time_out(http, explorer):
    with ExitStack() as stack:
        connections = [stack.enter_context(half_sent(explorer, 10)) for _ in range(5)]
        assert sorted(each.recv(100)[9:12] for each in connections) == [b"408"] * 4 + [b"429"]
    assert http.post(PATH, json=QUESTION).status_code == 200


def test_both_listeners_share_the_limit_on_explorations(http, explorer):
    with Client(explorer.address, token=TOKEN) as client, closing(client.stream("Alpha", graph="endless")) as stream:
        next(stream)
        with http.stream("POST", PATH, json=ENDLESS):
            assert refused(http.post(PATH, json=QUESTION)) == (429, "OVERLOADED")
            with pytest.raises(ResourceExhaustedError, match="max_explorations"):
                client.explore(**QUESTION)


def test_a_disconnect_ends_the_run_and_the_stores_query(http, explorer):
    with http.stream("POST", PATH, json=ENDLESS) as response:
        received = messages(response)
        next(data for name, data in received if name == "decision_received" and data[name]["round"] == 2)
        assert in_flight(explorer) == 1
    eventually(lambda: not in_flight(explorer))
    after = http.post(PATH, json={"question": "Delta", "graph": "endless", "budget": {"max_depth": 1}})
    assert "Epsilon" in texts(result_of(messages(after)))
    assert "Traceback" not in explorer.output()


def test_a_caller_that_stops_reading_is_dropped(http, explorer):
    request = {"question": "Hub", "graph": "large", "budget": {"max_depth": 1, "timeout_seconds": 10}}
    with http.stream("POST", PATH, json=request):
        eventually(lambda: "the caller stopped reading" in explorer.output())
        eventually(lambda: not in_flight(explorer))
    assert all(line.startswith("{") for line in explorer.output().splitlines())


def accepts(address):
    host, port = address.split(":")
    with socket.socket() as probe:
        return probe.connect_ex((host, int(port))) == 0


def test_a_drain_refuses_new_calls_and_gives_an_open_one_its_result(graph):
    with (
        listening(graph, explorer_service={"shutdown_grace_seconds": 6}) as explorer,
        httpx.stream("POST", f"http://{explorer.http}{PATH}", json=ENDLESS, timeout=60) as response,
    ):
        explorer.process.terminate()
        eventually(lambda: not accepts(explorer.http))
        result = result_of(messages(response))
        assert (result.stop_reason, texts(result)) == ("interrupted", ["Beta"])
        assert explorer.process.wait(60) == 0


def test_mutual_tls_applies(graph, tmp_path):
    authority = Authority(tmp_path)
    tls = {**authority.identity, "client_ca_file": authority.ca_file}
    with listening(graph, explorer_service={"tls": tls}) as explorer:
        context = ssl.create_default_context(cafile=authority.ca_file)
        for scheme in ("http", "https"):
            with pytest.raises(httpx.TransportError):
                httpx.post(f"{scheme}://{explorer.http}{PATH}", json=QUESTION, verify=context)
        context.load_cert_chain(authority.cert_file, authority.key_file)
        with httpx.Client(verify=context) as client:
            assert result_of(messages(client.post(f"https://{explorer.http}{PATH}", json=QUESTION))).answers


def test_a_listener_that_cannot_or_must_not_start_says_why(graph, explorer):
    command = "serve", "explorer", "--decider", "rules", "--graph-service", graph.address, "--listen", "127.0.0.1:0"
    for address, cause in (("0.0.0.0:0", "--allow-unauthenticated"), (explorer.http, "in use"), ("80", "HOST:PORT")):
        done = run(*command, "--http-listen", address)
        assert (done.returncode, cause in done.stderr) == (1, True), done.stderr


def test_ui_answers_only_to_the_token_in_its_address():
    with ui("--graph", "sample:makers", "--decider", "rules") as (process, url):
        base, token = url.split("/#token=")
        question = {"question": QUESTION["question"]}
        assert base.startswith("http://127.0.0.1:")
        assert token not in httpx.get(base).text
        assert refused(httpx.post(base + PATH, json=question)) == (401, "UNAUTHENTICATED")
        assert result_of(messages(httpx.post(base + PATH, json=question, headers=bearer(token)))).answers
        process.send_signal(signal.SIGINT)
        errors = process.communicate(timeout=60)[1]
        assert (process.returncode, len(errors.splitlines()), token in errors) == (0, 1, False)
