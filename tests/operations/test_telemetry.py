from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2, trace_service_pb2_grpc

from jev_graph import Result
from jev_graph.v1 import explorer_pb2, explorer_pb2_grpc
from tests.support.processes import eventually, serve
from tests.support.system_one import KEY, SystemOne, knows_path

TRACE = "4bf92f3577b34da6a3ce929d0e0e4736"
PARENT = "00f067aa0ba902b7"


class Collector(trace_service_pb2_grpc.TraceServiceServicer):
    def __init__(self):
        self.spans = []

    def Export(self, request, context):
        for batch in request.resource_spans:
            (service,) = (a.value.string_value for a in batch.resource.attributes if a.key == "service.name")
            self.spans += [(service, span) for scope in batch.scope_spans for span in scope.spans]
        return trace_service_pb2.ExportTraceServiceResponse()


@pytest.fixture(scope="module")
def observed():
    """One run through both services and Jev."""
    collector, server = Collector(), grpc.server(ThreadPoolExecutor(1))
    trace_service_pb2_grpc.add_TraceServiceServicer_to_server(collector, server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    env = {"OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{port}", "OTEL_BSP_SCHEDULE_DELAY": "50"}
    with (
        SystemOne(knows_path("Quillon Audio", "<-FOUNDED-")) as jev,
        serve("graph", "--graph", "sample:makers", env=env) as graph,
        serve("explorer", "--graph-service", graph.address, config=jev.config(), env=env) as explorer,
        grpc.insecure_channel(explorer.address) as channel,
    ):
        responses = explorer_pb2_grpc.ExplorerServiceStub(channel).Explore(
            explorer_pb2.ExploreRequest(question="Who founded Quillon Audio?"),
            metadata=[("traceparent", f"00-{TRACE}-{PARENT}-01")],
        )
        yield Result.from_events(r.event for r in responses), graph, explorer, jev, collector
    server.stop(None).wait()


def test_one_trace_spans_both_services_and_the_jev_call(observed):
    *_, jev, collector = observed
    wanted = {
        ("jev-graph-explorer", "jev_graph.v1.ExplorerService/Explore"),
        ("jev-graph-explorer", "POST systemone"),
        ("jev-graph-graph", "jev_graph.v1.GraphService/GetNeighbors"),
        ("jev-graph-graph", "store.read_edges"),
    }
    eventually(lambda: wanted <= {(service, span.name) for service, span in collector.spans})
    spans = [span for _, span in collector.spans]
    assert {span.trace_id.hex() for span in spans} == {TRACE}
    eventually(
        lambda: (
            {span.parent_span_id.hex() for _, span in collector.spans}
            - {span.span_id.hex() for _, span in collector.spans}
            == {PARENT}
        )
    )
    assert all(TRACE in headers["traceparent"] for headers in jev.headers)
    assert "Quillon" not in str(spans)


def test_the_log_has_the_run_id_and_the_trace_id_but_no_question_or_key(observed):
    result, _, explorer, *_ = observed
    (line,) = eventually(lambda: [line for line in explorer.logs() if line["event"] == "run finished"])
    assert (line["run_id"], line["trace_id"], line["stop_reason"]) == (result.run_id, TRACE, "sufficient")
    assert "Quillon" not in explorer.output()
    assert KEY not in explorer.output()


def test_metrics_agree_with_the_result(observed):
    result, graph, explorer, *_ = observed
    eventually(lambda: explorer.metric("jev_graph_rpcs_total", method="Explore", outcome="OK"))
    assert explorer.metric("jev_graph_runs_total", decider="jev", stop_reason="sufficient") == 1
    assert explorer.metric("jev_graph_rounds_sum") == result.stats.rounds == 2
    assert [explorer.metric("jev_graph_actions_total", action=action) for action in ("continue", "stop")] == [1, 1]
    assert explorer.metric("jev_graph_model_seconds_count") == explorer.metric("jev_graph_model_requests_total") == 2
    assert explorer.metric("jev_graph_input_tokens_total") == result.stats.input_tokens > 0
    assert explorer.metric("jev_graph_scores_bucket", kind="continue", le="0.1") == 1
    assert explorer.metric("jev_graph_runs_in_flight") == 0
    assert graph.metric("jev_graph_store_seconds_count", call="read_edges") > 0
