import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import grpc
import grpc_testing
import pytest

import jev_graph
from jev_graph import AsyncClient, Client, UnavailableError
from jev_graph.v1 import explorer_pb2
from tests.support.processes import free_port

SERVICE = explorer_pb2.DESCRIPTOR.services_by_name["ExplorerService"]


@pytest.mark.parametrize("code", [grpc.StatusCode.OK, grpc.StatusCode.UNAVAILABLE])
def test_the_client_sends_its_options_and_reads_the_stream(code):
    channel = grpc_testing.channel([SERVICE], grpc_testing.strict_real_time())
    with ThreadPoolExecutor(1) as pool:
        outcome = pool.submit(Client(channel).explore, "why?", graph="g", max_nodes=7, relations=["r"])
        _, request, rpc = channel.take_unary_stream(SERVICE.methods_by_name["Explore"])
        rpc.send_initial_metadata(())
        # A stop reason from a newer server must not break an older client.
        rpc.send_response(
            explorer_pb2.ExploreResponse(event={"run_finished": {"stop_reason": 99, "stats": {"rounds": 2}}})
        )
        rpc.terminate((), code, "gone")
    assert request == explorer_pb2.ExploreRequest(
        question="why?", graph="g", budget={"max_nodes": 7}, filter={"relations": ["r"]}
    )
    if code == grpc.StatusCode.OK:
        assert (outcome.result().stop_reason, outcome.result().stats.rounds) == ("unspecified", 2)
    else:
        assert isinstance(outcome.exception(), UnavailableError)


async def test_an_unreachable_explorer_is_named():
    address = f"127.0.0.1:{free_port()}"
    async with AsyncClient(address) as client:
        with pytest.raises(UnavailableError, match=f"cannot reach the explorer at {address}"):
            await client.explore("why?")


def test_importing_the_client_loads_nothing_heavy():
    code = "import sys, jev_graph; print(*{name.split('.')[0] for name in sys.modules})"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not loaded & {"numpy", "pydantic", "httpx", "rich", "onnxruntime", "structlog", "graph_service"}
    assert all(hasattr(jev_graph, name) for name in jev_graph.__all__)
