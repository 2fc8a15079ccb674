import json
import signal
import subprocess
import sys

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from jev_graph import AsyncClient, Client, UnavailableError
from tests.support.graphs import DEMO_QUESTION, texts
from tests.support.processes import eventually, free_port, program, run, serve

AS_ON_WINDOWS = """
import asyncio, contextlib, importlib, signal, sys
from unittest.mock import patch
from service_runtime.serving import server
from service_runtime import settings

sys.modules["uvloop"] = asyncio.SelectorEventLoop.add_signal_handler = None
with patch("sys.platform", "win32"):
    importlib.reload(server)

@contextlib.asynccontextmanager
async def serving():
    loop = asyncio.get_running_loop()
    print(type(loop).__module__.split(".")[0])
    loop.call_soon(signal.raise_signal, int(sys.argv[1]))
    yield
    print("drained")

server.run_server("test", serving(), settings.LogSettings())
"""


@pytest.fixture(scope="module")
def services():
    config = {"graphs": {"makers": {"source": "sample:makers"}}}
    with serve("graph", config=config) as graph, serve("explorer", "--graph-service", graph.address) as explorer:
        yield graph, explorer


async def test_the_async_client_gets_an_answer_and_the_server_logs_the_run(services):
    async with AsyncClient(services[1].address) as client:
        result = await client.explore(DEMO_QUESTION)
    assert texts(result) == ["Aldmoor Polytechnic"]
    (line,) = eventually(lambda: [line for line in services[1].logs() if line.get("run_id") == result.run_id])
    assert (line["event"], line["rounds"]) == ("run finished", result.stats.rounds)


def test_the_command_asks_a_running_explorer(services):
    done = run("explore", DEMO_QUESTION, "--explorer", services[1].address, "--graph", "makers", "--json", "--quiet")
    assert (json.loads(done.stdout)["answers"][0]["node_id"], done.stderr) == ("aldmoor", "")


def test_grpcurl_streams_the_events_through_reflection(services):
    request = json.dumps({"question": DEMO_QUESTION})
    command = [
        program("grpcurl"),
        "-plaintext",
        "-d",
        request,
        services[1].address,
        "jev_graph.v1.ExplorerService/Explore",
    ]
    output = subprocess.check_output(command, text=True)
    events = [reply["event"] for reply in json.loads("[" + output.replace("}\n{", "},{") + "]")]
    assert "run_started" in events[0]
    assert events[-2]["result"]["answers"][0]["text"] == "Aldmoor Polytechnic"
    assert "run_finished" in events[-1]


def test_both_servers_answer_health_checks(services):
    for server, name in zip(services, ("GraphService", "ExplorerService"), strict=True):
        server.wait_ready()
        with grpc.insecure_channel(server.address) as channel:
            reply = health_pb2_grpc.HealthStub(channel).Check(
                health_pb2.HealthCheckRequest(service=f"jev_graph.v1.{name}")
            )
        assert reply.status == health_pb2.HealthCheckResponse.SERVING


def test_a_port_in_use_is_an_error(services):
    done = run("serve", "graph", "--graph", "sample:makers", "--listen", services[0].address)
    assert done.returncode == 1
    assert "the port is in use" in done.stderr


def test_an_unreachable_graph_service_is_unavailable_and_sigterm_exits_0():
    with serve("explorer", "--graph-service", f"127.0.0.1:{free_port()}", "--decider", "rules") as explorer:
        with (
            Client(explorer.address) as client,
            pytest.raises(UnavailableError, match="cannot reach the graph service"),
        ):
            client.explore("anything")
        explorer.process.terminate()
        assert explorer.process.wait(30) == 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["SIGINT", "SIGTERM"])
def test_a_server_drains_on_a_signal_without_uvloop_or_the_loops_signal_handlers_as_on_windows(number):
    command = [sys.executable, "-c", AS_ON_WINDOWS, str(number.value)]
    assert subprocess.check_output(command, text=True, timeout=60).split() == ["asyncio", "drained"]
