import asyncio
import threading
import time

import grpc
import pytest
from google.rpc import error_details_pb2, status_pb2

from explorer_service.api.admission import Admission
from explorer_service.walk.clock import Clock
from jev_graph import Edge, Node, ResourceExhaustedError
from jev_graph.v1 import graph_pb2 as pb
from jev_graph.v1.explorer_pb2 import ExploreRequest
from jev_graph.v1.explorer_pb2_grpc import ExplorerServiceStub
from jev_graph_app import Session
from service_runtime.serving.pacing import checkpoint, in_thread
from tests.support.graph_server import pages, serving
from tests.support.graphs import store


async def test_only_the_runs_that_can_finish_are_admitted():
    admission, done = Admission(), asyncio.Event()

    async def run(seconds):
        async with admission.admitted(Clock(seconds)):
            await done.wait()

    held = [asyncio.create_task(run(600)) for _ in range(40)]
    await asyncio.sleep(0)
    with pytest.raises(ResourceExhaustedError) as refused:
        await run(admission.backlog_seconds)
    assert float(refused.value.metadata["retry_after_seconds"]) == pytest.approx(admission.backlog_seconds)
    done.set()
    await asyncio.gather(*held)
    await run(0.001)


def test_a_refusal_says_when_to_try_again_in_grpcs_own_ways():
    def ask_again(_):
        with grpc.insecure_channel(session._address) as channel, pytest.raises(grpc.RpcError) as refused:
            next(ExplorerServiceStub(channel).Explore(ExploreRequest(question="Boreal")))
        trailers.update(refused.value.trailing_metadata())
        return "stop"

    trailers = {}
    with Session("sample:makers", decider="rules", config={"limits": {"max_explorations": 1}}) as session:
        session.explore("Boreal", steer=ask_again, pause_on="every_round")
    hint = error_details_pb2.RetryInfo()
    assert any(each.Unpack(hint) for each in status_pb2.Status.FromString(trailers["grpc-status-details-bin"]).details)
    assert hint.retry_delay.ToMilliseconds() > 0


async def test_work_in_a_thread_ends_when_its_call_does():
    began, ended = threading.Event(), threading.Event()

    def work():
        try:
            while True:
                began.set()
                time.sleep(0.001)
                checkpoint()
        finally:
            ended.set()

    task = asyncio.create_task(in_thread(work))
    await asyncio.to_thread(began.wait)
    task.cancel()
    assert await asyncio.to_thread(ended.wait, 30)


async def test_a_summarys_page_reads_only_what_it_needs_and_the_pages_make_the_whole():
    graph = store(Node("hub"), *(Edge("", f"r{n:04}", "hub", f"leaf{n}") for n in range(1_200)))
    reads, read_edges = [], graph.read_edges
    graph.read_edges = lambda asked, allowed: reads.extend(asked) or read_edges(asked, allowed)
    async with serving(default=graph) as stub:
        first = await stub.SummarizeRelations(pb.SummarizeRelationsRequest(sets=[{"ids": ["hub"]}] * 100_000))
        assert (len(reads), bool(first.next_page_token)) == (len(first.groups), True)
        whole = await pages(stub.SummarizeRelations, pb.SummarizeRelationsRequest(sets=[{"ids": ["hub"]}] * 3))
    found = [(group.set_index, group.step.type, group.samples[0].id) for page in whole for group in page.groups]
    assert len(whole) > 1
    assert found == [(index, f"r{n:04}", f"leaf{n}") for index in range(3) for n in range(1_200)]
