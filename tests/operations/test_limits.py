import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from jev_graph import AsyncClient, Client, Edge, Node, ResourceExhaustedError, Result
from jev_graph._errors import from_rpc_error
from jev_graph.v1 import explorer_pb2, explorer_pb2_grpc, graph_pb2, write_pb2
from tests.support.graphs import texts, write_graph
from tests.support.processes import ROOT, eventually, serve
from tests.support.system_one import KEY, SystemOne

LEAVES = 4_999


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    records = [Node("Hub", properties={"text": "h" * (1 << 20)})]
    for number in range(LEAVES):
        records += [Node(f"n{number}", properties={"n": ["x" * 3_000]}), Edge("", "has", "Hub", f"n{number}")]
    graphs = {
        "large": {"source": str(write_graph(folder / "large.json", records)), "naming": {"text_properties": []}},
        "endless": {"adapter": "tests.support.endless_store:create"},
        "makers": {"source": "sample:makers"},
        "notes": {"source": str(folder / "notes.db"), "writable": True},
    }
    with serve("graph", config={"graphs": graphs}, env={"PYTHONPATH": str(ROOT)}) as server:
        yield server


@pytest.fixture(scope="module")
def jev():
    with SystemOne() as server:
        yield server


@pytest.fixture(scope="module")
def explorer(graph, jev):
    config = {
        **jev.config(max_concurrency=3),
        "decider": "probe",
        "exploration": {"group_cap": 5_000},
        "limits": {"max_explorations": 8, "reading_seconds": 2},
    }
    with serve("explorer", "--graph-service", graph.address, config=config) as server:
        yield server


@pytest.fixture
def client(explorer):
    with Client(explorer.address) as client:
        yield client
    eventually(lambda: not in_flight(explorer))


def in_flight(explorer):
    return explorer.metric("jev_graph_runs_in_flight")


def test_a_cancel_stops_the_stores_query(client, graph):
    with closing(client.stream("Alpha", graph="endless", timeout_seconds=300)) as stream:
        next(event for event in stream if event.decision_received.round == 2)
        spent = graph.metric("process_cpu_seconds_total")
        eventually(lambda: graph.metric("process_cpu_seconds_total") > spent + 0.3)
    assert "Epsilon" in texts(client.explore("Delta", graph="endless", max_depth=1))


def test_a_short_grpc_deadline_gives_a_partial_result_and_stops_the_query(client, explorer):
    with grpc.insecure_channel(explorer.address) as channel:
        request = explorer_pb2.ExploreRequest(question="Alpha", graph="endless")
        responses = explorer_pb2_grpc.ExplorerServiceStub(channel).Explore(request, timeout=3)
        result = Result.from_events(response.event for response in responses)
    assert (result.stop_reason, result.truncated, texts(result)) == ("deadline", True, ["Beta"])
    assert "Epsilon" in texts(client.explore("Delta", graph="endless", max_depth=1))


async def test_a_cancel_ends_the_call_to_jev(graph):
    asked, hung_up = asyncio.Event(), asyncio.Event()

    async def never_answer(reader, writer):
        asked.set()
        await reader.read()
        writer.close()
        hung_up.set()

    async with await asyncio.start_server(never_answer, "127.0.0.1", 0) as model:
        url = f"http://127.0.0.1:{model.sockets[0].getsockname()[1]}"
        config = {"jev": {"base_url": url, "api_key": KEY, "timeout_seconds": 300, "total_timeout_seconds": 300}}
        with serve("explorer", "--graph-service", graph.address, config=config) as explorer:
            async with AsyncClient(explorer.address) as client, asyncio.timeout(60):
                running = asyncio.create_task(client.explore("Quillon Audio", graph="makers", timeout_seconds=300))
                await asked.wait()
                running.cancel()
                await hung_up.wait()
            eventually(lambda: not in_flight(explorer))


LARGEST = {"graph": "large", "max_nodes": 5_000, "max_visited": 100_000, "max_depth": 1}


@pytest.mark.slow
def test_a_largest_result_reaches_a_default_client(client):
    events = list(client.stream("Hub", **LARGEST))
    result = Result.from_events(events)
    assert sum(event.ByteSize() for event in events) > 16 << 20
    assert (len(result.nodes), len(result.answers), result.truncated) == (5_000, LEAVES, False)


@pytest.mark.slow
def test_a_caller_that_stops_reading_is_dropped(client, explorer):
    # A run that its deadline cuts short sends too little to fill the buffers.
    with closing(client.stream("Hub", timeout_seconds=12, **LARGEST)) as stream:
        next(stream)
        eventually(lambda: "the caller stopped reading" in explorer.output())
        eventually(lambda: not in_flight(explorer), 5)


def test_overload_is_refused_while_health_answers(client, explorer):
    with ExitStack() as streams:
        for _ in range(8):
            next(streams.enter_context(closing(client.stream("Alpha", graph="endless"))))
        with pytest.raises(ResourceExhaustedError) as refusal:
            client.explore("Quillon Audio", graph="makers")
        assert (refusal.value.reason, refusal.value.metadata["value"]) == ("OVERLOADED", "8")
        with grpc.insecure_channel(explorer.address) as channel:
            reply = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
        assert (reply.status, in_flight(explorer)) == (reply.SERVING, 8)


def test_runs_share_the_limit_on_calls_to_jev(client, jev):
    jev.latency = 0.2
    with ThreadPoolExecutor(8) as callers:
        options = {"graph": "makers", "decider": "jev", "max_rounds": 1}
        results = list(callers.map(lambda _: client.explore("Quillon Audio", **options), range(8)))
    assert sum(result.stats.degraded_decisions for result in results) == 0
    assert 1 < jev.most_open_calls <= 3 < len(jev.requests)


def wrapped(number, content):
    length, size = bytearray(), len(content)
    while size > 127:
        length.append(size & 127 | 128)
        size >>= 7
    return bytes([number << 3 | 2, *length, size]) + content


def nested_write(levels):
    value = b""
    for _ in range(levels):
        value = wrapped(5, wrapped(1, value))
    node = wrapped(1, b"n") + wrapped(5, wrapped(1, b"key") + wrapped(2, value))
    return wrapped(1, b"notes") + wrapped(2, node)


EXPLORE, WRITE, NODES = "ExplorerService/Explore", "GraphWriteService/Write", "GraphService/GetNodes"
REFUSED = {
    "long question": (EXPLORE, explorer_pb2.ExploreRequest(question="x" * 8_193), "LIMIT_EXCEEDED"),
    "large budget": (EXPLORE, explorer_pb2.ExploreRequest(question="x", budget={"max_nodes": 5_001}), "LIMIT_EXCEEDED"),
    "huge request": (EXPLORE, explorer_pb2.ExploreRequest(question="x" * (5 << 20)), "RESOURCE_EXHAUSTED"),
    "cut-off request": (EXPLORE, b"\x0a\x7fab", "MALFORMED_REQUEST"),
    "not UTF-8": (EXPLORE, wrapped(1, b"\xff\xfe"), "MALFORMED_REQUEST"),
    "many items": (WRITE, write_pb2.WriteRequest(graph="notes", delete_node_ids=["n"] * 10_001), "LIMIT_EXCEEDED"),
    "large write": (
        WRITE,
        write_pb2.WriteRequest(graph="notes", delete_node_ids=["n" * 999] * 5_000),
        "LIMIT_EXCEEDED",
    ),
    "33 levels": (WRITE, nested_write(33), "BAD_RECORD"),
    "5,000 levels": (WRITE, nested_write(5_000), "MALFORMED_REQUEST"),
    "many ids": (NODES, graph_pb2.GetNodesRequest(graph="makers", ids=["n"] * 100_001), "LIMIT_EXCEEDED"),
    "forged token": (NODES, graph_pb2.GetNodesRequest(graph="makers", page_token="A" * 16 + "WzVd"), "BAD_PAGE_TOKEN"),
    "huge token": (NODES, graph_pb2.GetNodesRequest(graph="makers", page_token="W1tb" * 1_000_000), "BAD_PAGE_TOKEN"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_bad_request_is_refused_with_its_reason(graph, explorer, case):
    method, request, reason = REFUSED[case]
    data = request if isinstance(request, bytes) else request.SerializeToString()
    address = (explorer if method == EXPLORE else graph).address
    with grpc.insecure_channel(address) as channel, pytest.raises(grpc.RpcError) as refusal:
        list(channel.unary_stream(f"/jev_graph.v1.{method}")(data, timeout=30))
    assert from_rpc_error(refusal.value, "the server").reason == reason
