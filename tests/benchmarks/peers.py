"""MetaQA at 50 nodes: the local decider over gRPC, beside LangChain's graph-retriever in process."""

import time
from statistics import mean, median

from graph_retriever import Content, traverse
from graph_retriever.adapters.in_memory import InMemory
from graph_retriever.strategies import Eager

from service_runtime.encoder import Encoder
from service_runtime.settings import EncoderSettings
from tests.benchmarks.floor import idle_client
from tests.benchmarks.measuring import processor_seconds, questions, ratio, sample, say, services, timed, triples

_BLOCK = 50
_TARGET = 0.4


def _peer(metaqa):
    """At its best setting, with our encoder on node names, and numpy rows, which it searches fastest."""
    encoder, links = Encoder(EncoderSettings()), {}
    for src, _, dst in triples(metaqa):
        links.setdefault(src, set()).add(dst)
        links.setdefault(dst, set()).add(src)
    nodes = [Content(name, name, encoder.embed_once(name), {"links": sorted(far)}) for name, far in links.items()]
    store = InMemory(encoder.embed_once, nodes)

    def retrieve(question):
        strategy = Eager(select_k=50, start_k=1, adjacent_k=20, max_depth=3)
        return traverse(question, edges=[("links", "$id")], strategy=strategy, store=store)

    return retrieve


def _recall(example, nodes):
    return len({node.id for node in nodes} & set(example["answers"])) / len(set(example["answers"]))


def measure(metaqa, scratch):
    retrieve, every = _peer(metaqa), ([], [], [])
    with services(metaqa / "kb.txt") as (graph, explorer, client), idle_client() as idle:

        def in_block(ask, block):
            """Each question's time and outcome, and the processor's milliseconds in all, with the services'."""
            began = time.process_time() + processor_seconds(graph, explorer)
            runs = [timed(ask, example["question"]) for example in block]
            return runs, 1000 * (time.process_time() + processor_seconds(graph, explorer) - began)

        for ask in (client.explore, retrieve):
            ask(questions(metaqa, 1)[-1]["question"])
        for hops in (1, 2, 3):
            examples, ours, theirs, floor, our_work, their_work = sample(questions(metaqa, hops)), [], [], [], 0, 0
            # In turns, so that noise falls on all alike, but not each question, since numpy's threads spin on after it.
            for block in (examples[start : start + _BLOCK] for start in range(0, len(examples), _BLOCK)):
                before = graph.metric("jev_graph_rpcs_total")
                runs, work = in_block(client.explore, block)
                ours, our_work = ours + runs, our_work + work
                calls = round((graph.metric("jev_graph_rpcs_total") - before) / len(block))
                floor += (timed(idle.explore, f"{calls} {len(result.events)}") for _, result in runs)
                runs, work = in_block(retrieve, block)
                theirs, their_work = theirs + runs, their_work + work
            assert not any(result.stats.degraded_decisions for _, result in ours)
            for kept, runs in zip(every, (ours, theirs, floor), strict=True):
                kept += (milliseconds for milliseconds, _ in runs)
            our_time, their_time, floor_time = (median(kept[-len(examples) :]) for kept in every)
            ratio(f"{hops} hops, our median / the peer's", our_time, their_time, "ms", _TARGET)
            ratio("  mean processor time", our_work / len(examples), their_work / len(examples), "ms")
            our_recall = mean(_recall(e, result.nodes) for e, (_, result) in zip(examples, ours, strict=True))
            their_recall = mean(_recall(e, nodes) for e, (_, nodes) in zip(examples, theirs, strict=True))
            say(f"  recall {our_recall:.3f} and {their_recall:.3f}; {our_time / floor_time:.1f} times the floor")
            ratio("  rounds / (hops + 0.3)", mean(result.stats.rounds for _, result in ours), hops + 0.3, "rounds", 1)
    ratio("all, our median / the peer's", median(every[0]), median(every[1]), "ms", _TARGET)
    ratio("all, our median / the floor", median(every[0]), median(every[2]), "ms", 4)
