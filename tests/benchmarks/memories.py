"""Adding and recalling among 100,000 memories and among 10,000: a hundred owners, and words by Zipf's law."""

from contextlib import ExitStack
from itertools import accumulate, product
from random import Random

import grpc

from jev_graph import Node
from jev_graph._shared import wire
from jev_graph._shared.memory import Entry
from jev_graph.memory import Memory
from jev_graph.memory._scopes import recall_scopes
from jev_graph.v1.write_pb2 import WriteRequest
from jev_graph.v1.write_pb2_grpc import GraphWriteServiceStub
from tests.benchmarks.measuring import medians, ratio, released, say, services, timed

_WORDS = ["".join(parts) for parts in product(*[[c + v for c in "bdklmprtvz" for v in "aou"]] * 3)]
Random(0).shuffle(_WORDS)
_ODDS = list(accumulate(1 / rank for rank in range(1, len(_WORDS) + 1)))
_TURNS = 200


def _words(number):
    return Random(number).choices(_WORDS, cum_weights=_ODDS, k=8)


def _text(number):
    return f"[User] {' '.join(_words(number))}."


def _record(number):
    day = f"2026-{number // 28_000 + 1:02}-{number // 1_000 % 28 + 1:02}"
    payload = {"data": _text(number), "user_id": f"u{number % 100}", "agent_id": "bot", "scene_id": "desk"}
    return {"id": str(number), "payload": {**payload, "created_at": day}}


def _question(turn):
    return f"What about {' '.join(_words(turn * 37)[2:6])}?"


def _released_recall(stack, scratch, size):
    """The first release wrote records, and recalled by walking."""
    graph, _, client = released(stack, scratch, "0b1b43a", "--graph", scratch / "released.db", "--writable")
    writer = GraphWriteServiceStub(stack.enter_context(grpc.insecure_channel(graph.address)))
    for start in range(0, size, 200):
        records = [each for n in range(start, start + 200) for each in Entry.from_mem0(_record(n)).records()]
        nodes = [wire.node_message(each) for each in records if isinstance(each, Node)]
        edges = [wire.edge_message(each) for each in records if not isinstance(each, Node)]
        writer.Write(WriteRequest(upsert_nodes=nodes, upsert_edges=edges))
    return lambda turn: client.explore(_question(turn), scopes=recall_scopes(None, None), answer_labels=["MemoryItem"])


def measure(metaqa, scratch):
    with ExitStack() as stack:
        memories, found = [], []
        for size in (100_000, 10_000):
            graph, _, client = stack.enter_context(services(scratch / f"{size}.db", "--writable"))
            memories.append(stack.enter_context(Memory(graph.address, client)))
            memories[-1].import_mem0(map(_record, range(size)))

        def add(memory, turn):
            memory.add(_text(10**6 + turn), user=f"u{turn % 100}", agent="bot", scene="desk")

        def recall(memory, turn, **scope):
            result = memory.recall(_question(turn), **scope)
            found.append((memory, _text(turn * 37) in [answer.text for answer in result.answers[:3]]))

        def recall_own(memory, turn):
            recall(memory, turn, owner=f"u{turn * 37 % 100}")

        for memory in memories:
            say(f"  the first recall, which reads every memory: {timed(recall, memory, 0)[0] / 1000:.1f} s")
            say(f"  and one owner's first: {medians(100, lambda turn, m=memory: recall_own(m, turn))[0]:.0f} ms")
        for name, work in (("add", add), ("recall", recall), ("recall for one owner", recall_own)):
            found.clear()
            times = medians(_TURNS, *(lambda turn, m=m, work=work: work(m, turn) for m in memories))
            ratio(name, *times, "ms", *(() if work is recall else (2,)))
            if found:
                shares = [sum(hit for m, hit in found if m is memory) / _TURNS for memory in memories]
                say(f"  the memory is among the first three for {shares[0]:.2f} and {shares[1]:.2f} of the questions")
        earlier = _released_recall(stack, scratch, 10_000)
        ratio(
            "recall / the release's, among 10,000",
            *medians(_TURNS, lambda t: recall(memories[1], t), earlier),
            "ms",
            5,
        )
