"""A burst of questions, light calls beside the heaviest legal ones, and a hub with 2,000 relation types."""

import asyncio
import time
from collections import Counter
from contextlib import suppress
from itertools import cycle, islice, product

import grpc
import numpy as np
from grpc_health.v1.health_pb2 import HealthCheckRequest
from grpc_health.v1.health_pb2_grpc import HealthStub

from jev_graph import Edge, Node
from jev_graph._shared.wire import node_message
from jev_graph.v1 import graph_pb2 as pb
from jev_graph.v1.explorer_pb2 import ExploreRequest
from jev_graph.v1.explorer_pb2_grpc import ExplorerServiceStub
from jev_graph.v1.graph_pb2_grpc import GraphServiceStub
from jev_graph.v1.write_pb2 import WriteRequest
from jev_graph.v1.write_pb2_grpc import GraphWriteServiceStub
from tests.benchmarks.measuring import (
    command,
    medians,
    processor_seconds,
    questions,
    ratio,
    resident,
    say,
    services,
    timed,
)
from tests.support.graphs import write_graph

_BURST, _LEAVES, _SECONDS = 600, 100_000, 10
_VERBS = "paints repairs insures audits rents guards ships cleans funds names".split()
_NOUNS = "roof gate boat kiln loom mill pier vault well yard".split()
_KINDS = "old new north south red blue dry wet high low tall wide cold warm dark pale soft hard east west".split()
_TYPES = ["_".join(parts) for parts in product(_VERBS, _KINDS, _NOUNS)]
_WIDE_QUESTION = "What does the Grand Depot insure as its cold pier?"


async def _outcome(stub, question, timeout=None, **fields):
    try:
        async for reply in stub.Explore(ExploreRequest(question=question, **fields), timeout=timeout):
            finished = reply.event.run_finished
    except grpc.RpcError as error:
        return "answered" if error.code() == grpc.StatusCode.NOT_FOUND else error.code().name
    return "cut short" if any(cut.limit == "timeout_seconds" for cut in finished.cuts) else "answered"


async def _burst(address, asked):
    async with grpc.aio.insecure_channel(address) as channel:
        stub, waiting = ExplorerServiceStub(channel), cycle(asked)

        async def caller(count):
            for question in islice(waiting, count):
                await _outcome(stub, question)

        async def rate(callers):
            began, count = time.perf_counter(), len(asked)
            await asyncio.gather(*(caller(count // callers) for _ in range(callers)))
            return count / (time.perf_counter() - began)

        await rate(4)
        peak = max([await rate(callers) for callers in (2, 4, 8)])
        began, deadline = time.perf_counter(), _BURST / 3 / peak
        outcomes = Counter(await asyncio.gather(*(_outcome(stub, q, deadline) for q in islice(waiting, _BURST))))
        rate_in_burst = outcomes["answered"] / (time.perf_counter() - began)
    share = (outcomes["answered"] + outcomes["RESOURCE_EXHAUSTED"]) / _BURST
    say(f"a burst with a deadline of {deadline:.1f} s: {dict(outcomes)}; answered or refused: {share:.3f}, for 0.95")
    ratio("answers a second in the burst / at the peak, for at least 0.8", rate_in_burst, peak, "")


def _heavy_calls(graph, explorer):
    stub, ids = GraphServiceStub(graph), [f"leaf{n}" for n in range(_LEAVES)]
    step = {"type": "holds", "direction": "DIRECTION_OUTGOING"}
    words = " ".join(f"Leaf {n}" for n in range(2_000))[:8_192]
    listing = {"match": {"nodes": [{"name": "a", "labels": ["Leaf"]}]}, "columns": [{"value": {"variable": "a"}}]}
    requests = {
        "LookupSeeds": pb.LookupSeedsRequest(text=words, limit=100, survey_seeds=100, values=True),
        "GetNodes": pb.GetNodesRequest(ids=ids),
        "SummarizeRelations": pb.SummarizeRelationsRequest(sets=[{"ids": ["depot"]}] * _LEAVES, samples=20),
        "GetNeighbors": pb.GetNeighborsRequest(queries=[{"node_ids": ["store"], "step": step}] * _LEAVES),
        "Evaluate": pb.EvaluateRequest(query=listing, max_rows=_LEAVES, proofs=100),
        "GetSchema": pb.GetSchemaRequest(),
    }
    calls = {name: lambda name=name: getattr(stub, name)(requests[name]) for name in requests}
    write = WriteRequest(upsert_nodes=[node_message(Node(i, ("Leaf",))) for i in ids[:10_000]])
    budget = {"max_nodes": 5_000, "max_visited": _LEAVES}
    return calls | {
        "Write": lambda: GraphWriteServiceStub(graph).Write(write),
        "Explore": lambda: _outcome(ExplorerServiceStub(explorer), words, seed_ids=["depot", *ids[:99]], budget=budget),
    }


async def _p99s(light, health, heavy):
    async def again_and_again():
        while heavy:
            await heavy()

    async def times(call):
        found, end = [], time.perf_counter() + _SECONDS
        while (began := time.perf_counter()) < end:
            await call()
            found.append(1000 * (time.perf_counter() - began))
            await asyncio.sleep(0.005)
        return found

    beside = asyncio.create_task(again_and_again())
    lights, checks = await asyncio.gather(times(light), times(health))
    beside.cancel()
    with suppress(asyncio.CancelledError):
        await beside
    return np.percentile(lights, 99), max(checks)


async def _beside(graph_service, explorer_service):
    connect = grpc.aio.insecure_channel
    async with connect(graph_service.address) as graph, connect(explorer_service.address) as explorer:

        def light():
            return _outcome(ExplorerServiceStub(explorer), "Who keeps Gannet Point?", decider="rules")

        def health():
            return asyncio.gather(*(HealthStub(each).Check(HealthCheckRequest()) for each in (graph, explorer)))

        await light()
        usual, _ = await _p99s(light, health, None)
        for name, heavy in _heavy_calls(graph, explorer).items():
            p99, slowest = await _p99s(light, health, heavy)
            await asyncio.sleep(1)
            before = processor_seconds(graph_service, explorer_service)
            await asyncio.sleep(0.5)
            busy = (processor_seconds(graph_service, explorer_service) - before) / 0.5
            ratio(f"p99 of a light question beside {name}", p99, usual, "ms", 3)
            say(f"  slowest health check: {slowest:.0f} ms; processor a second after the cancel: {busy:.0%}")


def _wide_graph():
    yield from (Node("depot", ("Site",), "Grand Depot"), Node("light", ("Site",), "Gannet Point"))
    yield from (Node("keeper", ("Person",), "Odile Marsh"), Edge("", "keeps", "keeper", "light"))
    for number in range(_LEAVES):
        yield from (Node(f"leaf{number}", ("Leaf",), f"Leaf {number}"), Edge("", "holds", "store", f"leaf{number}"))
    yield from (Edge("", name, "depot", f"leaf{number}") for number, name in enumerate(_TYPES))


def burst(metaqa):
    with services(metaqa / "kb.txt") as (_, explorer, _):
        asyncio.run(_burst(explorer.address, [each["question"] for each in questions(metaqa, 3)[:120]]))


def heavy(scratch):
    command("load", write_graph(scratch / "wide.json", [*_wide_graph()]), "--graph", scratch / "wide.db", "--quiet")
    with services(scratch / "wide.db", "--writable") as (graph, explorer, client):
        (cold, _), (warm, result) = (timed(client.explore, each) for each in (_WIDE_QUESTION, _WIDE_QUESTION[:-1]))
        say(f"2,000 types: {cold:,.0f} ms cold and {warm:,.0f} warm, for 2,000; read as {result.reading}")
        with grpc.insecure_channel(graph.address) as channel:
            sizes = [pb.SummarizeRelationsRequest(sets=[{"ids": ["depot"]}] * n) for n in (_LEAVES, _LEAVES // 10)]
            calls = (lambda _, each=each: GraphServiceStub(channel).SummarizeRelations(each) for each in sizes)
            ratio("the first page of ten times the sets", *medians(5, *calls), "ms", 2)
        asyncio.run(_beside(graph, explorer))
        for name, server in (("graph service", graph), ("explorer", explorer)):
            ratio(f"peak memory of the {name} / 1 GiB", resident(server, "VmHWM"), 1024, "MiB", 1)


def measure(metaqa, scratch):
    burst(metaqa)
    heavy(scratch)
