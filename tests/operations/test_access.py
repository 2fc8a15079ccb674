import json
import subprocess

import grpc
import pytest
from google.protobuf import descriptor_pool, message_factory
from grpc_health.v1 import health_pb2, health_pb2_grpc

from jev_graph import Client, PermissionDeniedError, Tls, UnavailableError
from jev_graph.v1 import graph_pb2, graph_pb2_grpc, write_pb2, write_pb2_grpc
from jev_graph.workflow.v1 import service_pb2  # noqa: F401
from tests.support.certificates import Authority
from tests.support.graphs import texts
from tests.support.processes import program, run, serve

QUESTION = "Who founded Quillon Audio?"
OLD, NEW, SOCIAL, WRITER, ELSEWHERE, OWN = (f"{name}-0123456789abcdef" for name in "abcdef")
AUTH = {
    "tokens": [
        {"name": "old", "token": OLD, "graphs": ["makers"]},
        {"name": "new", "token": NEW, "graphs": ["makers"]},
        {"token": SOCIAL, "graphs": ["social"]},
        {"token": WRITER, "graphs": ["notes"], "access": ["write"]},
        {"token": ELSEWHERE, "graphs": ["elsewhere"], "access": ["read", "write"]},
    ]
}
SAMPLES = {name: {"source": f"sample:{name}"} for name in ("makers", "social")}


@pytest.fixture(scope="module")
def services(tmp_path_factory):
    notes = {"source": str(tmp_path_factory.mktemp("notes") / "notes.db"), "writable": True}
    config = {"auth": AUTH, "graphs": {**SAMPLES, "notes": notes}, "decider": "rules", "log": {"level": "debug"}}
    with (
        serve("graph", config=config) as graph,
        serve("explorer", "--graph-service", graph.address, config=config) as explorer,
    ):
        yield graph, explorer


def methods(server):
    """Every RPC of ours that the server has, so that a new one is checked too."""
    (names,) = (line["services"] for line in server.logs() if line["event"] == "listening")
    return [method for name in names for method in descriptor_pool.Default().FindServiceByName(name).methods]


def aimed_at(descriptor, graph):
    """A request that names the graph wherever it can, and is otherwise just valid."""
    request = message_factory.GetMessageClass(descriptor)()
    for name, value in {"graph": graph, "text": "x", "question": "x"}.items():
        if name in descriptor.fields_by_name:
            setattr(request, name, value)
    for name in {"start", "request", "base", "workflow"} & set(descriptor.fields_by_name):
        getattr(request, name).CopyFrom(aimed_at(descriptor.fields_by_name[name].message_type, graph))
    if descriptor.name == "Workflow":
        request.memories.add(name=graph)
    return request


def status_of(server, method, token):
    metadata = [("authorization", f"Bearer {token}")] if token else []
    request = aimed_at(method.input_type, "makers").SerializeToString()
    with grpc.insecure_channel(server.address) as channel:
        call = channel.stream_stream(f"/{method.containing_service.full_name}/{method.name}")
        try:
            list(call(iter([request]), metadata=metadata, timeout=30))
        except grpc.RpcError as error:
            return error.code()
    return grpc.StatusCode.OK


@pytest.mark.parametrize(
    ("token", "code"),
    [
        ("", grpc.StatusCode.UNAUTHENTICATED),
        (OLD[:-1] + "x", grpc.StatusCode.UNAUTHENTICATED),
        (ELSEWHERE, grpc.StatusCode.PERMISSION_DENIED),
    ],
    ids=["missing", "wrong", "for another graph"],
)
def test_every_rpc_refuses_a_token_that_is(services, token, code):
    outcomes = {method.name: status_of(server, method, token) for server in services for method in methods(server)}
    assert {"Explore", "Write", "GetNeighbors", "ListGraphs", "Steer", "Generate", "Run"} < outcomes.keys()
    assert outcomes == dict.fromkeys(outcomes, code)


@pytest.mark.parametrize("token", [OLD, NEW])
def test_both_tokens_of_a_rotation_get_their_only_graph(services, token):
    with Client(services[1].address, token=token) as client:
        assert texts(client.explore(QUESTION))[0] == "Chiara Voss"


def test_a_caller_learns_nothing_of_other_graphs(services):
    with grpc.insecure_channel(services[0].address) as channel:
        listed = graph_pb2_grpc.GraphServiceStub(channel).ListGraphs(
            graph_pb2.ListGraphsRequest(), metadata=[("authorization", f"Bearer {SOCIAL}")]
        )
    assert [graph.name for graph in listed.graphs] == ["social"]
    with Client(services[1].address, token=SOCIAL) as client:
        for name in ("makers", "no such graph"):
            with pytest.raises(PermissionDeniedError, match="the token is not for the graph"):
                client.explore(QUESTION, graph=name)


def test_reading_and_writing_are_allowed_apart(services):
    request = write_pb2.WriteRequest(graph="notes", upsert_nodes=[{"id": "n"}])
    with grpc.insecure_channel(services[0].address) as channel:
        write = write_pb2_grpc.GraphWriteServiceStub(channel).Write
        assert write(request, metadata=[("authorization", f"Bearer {WRITER}")]).nodes_added == 1
        with pytest.raises(grpc.RpcError, match="does not allow write access"):
            write(write_pb2.WriteRequest(graph="makers"), metadata=[("authorization", f"Bearer {OLD}")])
    with Client(services[1].address, token=WRITER) as client, pytest.raises(PermissionDeniedError, match="read access"):
        client.explore("n", graph="notes")


def test_health_needs_no_token_and_no_token_is_logged(services):
    for server in services:
        server.wait_ready()
        with grpc.insecure_channel(server.address) as channel:
            reply = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
        assert reply.status == reply.SERVING
        assert "0123456789abcde" not in server.output() + server.get("/metrics").text


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("tls"))


@pytest.fixture(scope="module")
def secured(authority):
    """Mutual TLS on both hops, and an explorer whose own token is for every graph."""
    tls = {**authority.identity, "client_ca_file": authority.ca_file}
    behind = {"auth": {"tokens": [{"token": OWN, "graphs": ["*"]}]}, "graphs": SAMPLES, "graph_service": {"tls": tls}}
    hop = {"tls": tls, "graph_tls": {**authority.identity, "ca_file": authority.ca_file}, "graph_token": OWN}
    front = {"auth": AUTH, "decider": "rules", "explorer_service": hop}
    with (
        serve("graph", config=behind) as graph,
        serve("explorer", "--graph-service", graph.address, config=front) as explorer,
    ):
        explorer.wait_ready()
        yield explorer


def test_the_explorers_own_token_gives_a_caller_nothing_more(secured, authority):
    tls = Tls(authority.ca_file, **authority.identity)
    with Client(secured.address, token=OLD, tls=tls) as client:
        assert texts(client.explore(QUESTION))[0] == "Chiara Voss"
        with pytest.raises(PermissionDeniedError):
            client.explore("马拉松", graph="social")
    with Client(secured.address, token=ELSEWHERE, tls=tls) as client, pytest.raises(PermissionDeniedError):
        client.explore(QUESTION)


def test_mutual_tls_refuses_strangers_on_either_side(secured, authority, tmp_path):
    other = Authority(tmp_path)
    for tls in (
        None,
        Tls(authority.ca_file),
        Tls(authority.ca_file, **other.identity),
        Tls(other.ca_file, **authority.identity),
    ):
        with Client(secured.address, token=OLD, tls=tls) as client, pytest.raises(UnavailableError):
            client.explore(QUESTION)


def test_the_command_and_grpcurl_reach_a_secured_explorer(secured, authority, tmp_path):
    (tmp_path / "c.yaml").write_text(json.dumps({"client": {"tls": authority.identity}}))
    env = {"JEV_GRAPH_TOKEN": NEW, "JEV_GRAPH_CA": authority.ca_file}
    done = run("--config", tmp_path / "c.yaml", "explore", QUESTION, "--explorer", secured.address, env=env)
    assert "1. Chiara Voss" in done.stdout
    files = ["-cacert", authority.ca_file, "-cert", authority.cert_file, "-key", authority.key_file]
    call = ["-H", f"authorization: Bearer {NEW}", secured.address, "grpc.health.v1.Health/Check"]
    assert "SERVING" in subprocess.check_output([program("grpcurl"), *files, *call], text=True)


@pytest.mark.parametrize(
    ("config", "listen", "problem"),
    [
        ({}, "0.0.0.0:0", "--allow-unauthenticated"),
        ({"auth": {"tokens": [{"token": "env?:NOT_SET", "graphs": ["*"]}]}}, "127.0.0.1:0", "none is set"),
        ({"auth": {"tokens": [{"token": "hunter2", "graphs": ["*"]}]}}, "127.0.0.1:0", "at least 16 characters"),
        ({"graph_service": {"tls": {"cert_file": __file__, "key_file": __file__}}}, "127.0.0.1:0", "not a PEM"),
    ],
)
def test_an_unsafe_server_does_not_start(tmp_path, config, listen, problem):
    (tmp_path / "c.yaml").write_text(json.dumps(config))
    done = run("--config", tmp_path / "c.yaml", "serve", "graph", "--graph", "sample:makers", "--listen", listen)
    assert done.returncode == 1
    assert problem in done.stderr
    assert "hunter2" not in done.stderr
