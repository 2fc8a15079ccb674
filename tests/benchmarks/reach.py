"""What the jev decider's requests put within reach, on a test server that knows the gold queries. It is not Jev.

For a sample, or some sets only: python -m tests.benchmarks.reach DATA --every 10 business spider
"""

import argparse
import json
import time
from collections import Counter, defaultdict
from functools import cache, partial
from pathlib import Path
from statistics import mean
from unittest.mock import patch

from explorer_service.answering import reader
from explorer_service.answering.doubting.asking import Asking
from explorer_service.evaluation.bench import Outcome
from explorer_service.evaluation.examples import Example
from explorer_service.evaluation.measures.marks import mark, whole
from graph_service.query.engine import Evaluation
from graph_service.settings import StoreSettings
from graph_service.stores.registry import open_store
from jev_graph import NotFoundError, Result
from jev_graph_app import Session
from tests.benchmarks.measuring import say
from tests.benchmarks.oracle import Oracle
from tests.support.system_one import SystemOne

_DOLLARS_PER_TOKEN = 0.042e-6
_SETS = {"business": ["dev.jsonl"], "spider": ["dev.jsonl"], "metaqa": [f"dev-{hops}hop.jsonl" for hops in (1, 2, 3)]}
# The share of answers that are drawn at random.
_NOISE = {"always right": 0, "one in ten at random": 0.1}


async def _outcome(run):
    try:
        events = [event async for event in run.events()]
    except NotFoundError as error:
        return Outcome((), Result(), error)
    return Outcome(events, Result.from_events(events), None, run.settlement.inquiry, run.settlement.conclusion)


async def _ask(server, graph, lines, rows, bench):
    profiles = []

    async def profile():
        if not profiles:
            store = open_store(StoreSettings(source=str(graph)))
            profiles.append((await Evaluation.of(store)).profile)
            await store.close()
        return profiles[0]

    for line in lines:
        example, repeating = Example.model_validate(line), bench.repeating()
        rows["local"].append((mark(example, await _outcome(repeating.start(example, decider="local"))), None))
        oracle = server.judge = Oracle(repeating, example, line.get("query"), profile)
        for name, oracle.noise in _NOISE.items():
            oracle.run = repeating.start(example, decider="jev")
            outcome = await _outcome(oracle.run)
            assert not outcome.result.stats.degraded_decisions, outcome.result.warnings
            rows[name].append((mark(example, outcome), outcome.result.stats))


def _report(name, rows):
    marks, stats = zip(*rows, strict=True)
    shares = whole(marks)
    say(f"  {name}: right {shares.right:.3f}, declined {shares.declined:.3f}, wrong {shares.wrong:.3f}")
    if stats[0]:
        requests, tokens = [each.model_requests for each in stats], mean(each.input_tokens for each in stats)
        say(f"    requests: {mean(requests):.2f} a question; by number {dict(sorted(Counter(requests).items()))}")
        say(f"    about {tokens:,.0f} tokens, ${tokens * _DOLLARS_PER_TOKEN:.6f} a question")


def _measure_file(file, every, weights=None):
    by_graph, rows = defaultdict(list), defaultdict(list)
    for line in map(json.loads, file.read_text().splitlines()[::every]):
        by_graph[file.parent / line.get("graph", "kb.txt")].append(line)
    with SystemOne(flavour="ollama") as server:
        # The server runs queries before it replies, and that is no part of what is measured.
        config = server.config(timeout_seconds=300, total_timeout_seconds=300) | {"reader": {"weights": weights}}
        for graph, lines in by_graph.items():
            began = time.process_time()
            with Session(graph, config=config) as session:
                session._on_bench({"timeout_seconds": 300}, partial(_ask, server, graph, lines, rows))
            right = (f"{sum(each.verdict == 'right' for each, _ in own[-len(lines) :])}" for own in rows.values())
            say(f"{graph.name}: {', '.join(right)} right of {len(lines)}; {time.process_time() - began:.0f} CPU-s")
    refused = len(server.statuses) - server.statuses.count(200)
    say(f"{file.parent.name}/{file.name}: {len(rows['local'])} questions; {refused} requests over Ollama's limits")
    for name, own in rows.items():
        _report(name, own)


async def _no_doubts(asking, leader):
    """What a person would be asked about a declined question changes no verdict, and takes many queries."""
    return []


def measure(metaqa, scratch, every=1, sets=tuple(_SETS), weights=None):
    with patch.object(Asking, "doubts", _no_doubts), patch.object(reader, "Weights", cache(reader.Weights)):
        for file in (metaqa.parent / name / each for name in sets for each in _SETS[name]):
            if file.is_file():
                _measure_file(file, every, weights)
            else:
                say(f"there is no {file}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("sets", nargs="*", help=f"any of {', '.join(_SETS)}; all by default")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth question")
    parser.add_argument("--weights", metavar="FOLDER", help="the reader's, in place of those that are shipped")
    arguments = parser.parse_intermixed_args()
    measure(arguments.data / "metaqa", None, arguments.every, arguments.sets or tuple(_SETS), arguments.weights)
