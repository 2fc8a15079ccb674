import signal
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from jev_graph import Client, JevGraphError, Result, UnavailableError
from tests.support.graphs import texts
from tests.support.name_server import name_server
from tests.support.processes import eventually, free_port, run, serve
from tests.support.system_one import Fault

pytestmark = pytest.mark.slow

QUESTION = "Who founded Quillon Audio?"
MAKERS = ("graph", "--graph", "sample:makers")
RULES = ("explorer", "--decider", "rules", "--graph-service")


def outcome(client):
    try:
        result = client.explore(QUESTION)
    except JevGraphError as error:
        return error.reason
    return texts(result)[0] if result.stop_reason == "sufficient" else result.stop_reason


def lookups(server):
    return server.metric("jev_graph_rpcs_total", method="LookupSeeds")


@pytest.mark.parametrize(("fate", "explorations"), [(signal.SIGKILL, 2_000), (signal.SIGSTOP, 300)])
def test_no_exploration_fails_when_one_of_two_replicas_dies_or_freezes(fate, explorations):
    with (
        serve(*MAKERS) as doomed,
        serve(*MAKERS) as spared,
        serve(*RULES, f"ipv4:{doomed.address},{spared.address}") as explorer,
        Client(explorer.address) as client,
        ThreadPoolExecutor(32) as callers,
    ):
        runs = [callers.submit(outcome, client) for _ in range(explorations)]
        runs[explorations // 2].result()
        served = lookups(doomed)
        doomed.process.send_signal(fate)
        assert Counter(future.result() for future in runs) == {"Chiara Voss": explorations}
        assert 0 < served < explorations / 2 < lookups(spared)


def assert_outage_then_recovery(explorer, stop, start):
    with Client(explorer.address) as client:
        assert outcome(client) == "Chiara Voss"
        stop()
        # Long before the run's 30 seconds are up, or this would be a deadline.
        with pytest.raises(UnavailableError):
            client.explore(QUESTION)
        explorer.wait_ready(False)
        assert explorer.get("/healthz").is_success
        with grpc.insecure_channel(explorer.address) as channel:
            check = health_pb2_grpc.HealthStub(channel).Check
            replies = [check(health_pb2.HealthCheckRequest(service=name)) for name in ("", "liveness")]
        assert [reply.status for reply in replies] == [replies[0].NOT_SERVING, replies[0].SERVING]
        start()
        explorer.wait_ready()
        eventually(lambda: outcome(client) == "Chiara Voss")


def test_the_explorer_recovers_when_its_only_graph_service_restarts():
    address = f"127.0.0.1:{free_port()}"
    with serve(*MAKERS, listen=address) as graph, serve(*RULES, address) as explorer, ExitStack() as later:
        assert_outage_then_recovery(
            explorer, graph.process.kill, lambda: later.enter_context(serve(*MAKERS, listen=address))
        )


def test_both_services_recover_when_neo4j_restarts(neo4j, tmp_path):
    (tmp_path / "g.txt").write_text("Chiara Voss|founded|Quillon Audio\n")
    assert run("load", tmp_path / "g.txt", "--graph", neo4j.url, env=neo4j.env).returncode == 0
    with serve("graph", "--graph", neo4j.url, env=neo4j.env) as graph, serve(*RULES, graph.address) as explorer:
        assert_outage_then_recovery(explorer, neo4j.stop, neo4j.start)
        assert neo4j.env["NEO4J_PASSWORD"] not in graph.output()


def test_a_new_replica_gets_traffic_with_no_restart():
    port, addresses = free_port(), ["127.0.0.1"]
    config = {"graph_service": {"max_connection_age_seconds": 1}}
    with (
        name_server(addresses) as dns,
        serve(*MAKERS, listen=f"127.0.0.1:{port}", config=config),
        serve(*RULES, f"dns://{dns}/graph.test.:{port}") as explorer,
        Client(explorer.address) as client,
    ):
        outcomes = {outcome(client)}
        with serve(*MAKERS, listen=f"127.0.0.2:{port}", config=config) as newcomer:
            addresses.append("127.0.0.2")
            eventually(lambda: outcomes.add(outcome(client)) or lookups(newcomer))
    assert outcomes == {"Chiara Voss"}


def test_sigterm_ends_each_of_20_open_streams_with_a_result(system_one):
    system_one.latency = 60
    config = {**system_one.config(), "explorer_service": {"shutdown_grace_seconds": 4}}
    with (
        serve(*MAKERS) as graph,
        serve("explorer", "--graph-service", graph.address, config=config) as explorer,
        Client(explorer.address) as client,
        grpc.insecure_channel(explorer.address) as channel,
        ThreadPoolExecutor(20) as callers,
    ):
        explorer.wait_ready()
        watch = health_pb2_grpc.HealthStub(channel).Watch(health_pb2.HealthCheckRequest())
        assert next(watch).status == health_pb2.HealthCheckResponse.SERVING
        streams = [callers.submit(list, client.stream(QUESTION)) for _ in range(20)]
        eventually(lambda: system_one.open_calls == 20)
        explorer.process.terminate()
        assert [reply.status for reply in watch] == [health_pb2.HealthCheckResponse.NOT_SERVING]
        for events in (stream.result() for stream in streams):
            result = Result.from_events(events)
            assert events[-1].HasField("run_finished")
            assert (result.stop_reason, result.nodes[0].name) == ("interrupted", "Quillon Audio")
        graph.process.terminate()
        assert (explorer.process.wait(30), graph.process.wait(30)) == (0, 0)


def test_a_jev_outage_degrades_results_and_leaves_the_explorer_ready(system_one):
    system_one.always = Fault(503)
    with (
        serve(*MAKERS) as graph,
        serve("explorer", "--graph-service", graph.address, config=system_one.config()) as explorer,
        Client(explorer.address) as client,
    ):
        explorer.wait_ready()
        degraded = sum(client.explore(QUESTION).stats.degraded_decisions for _ in range(3))
        assert explorer.metric("jev_graph_degraded_decisions_total") == degraded >= 3
        assert explorer.get("/readyz").is_success
