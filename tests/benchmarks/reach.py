"""What the jev decider's requests put within reach, on a test server that knows the gold rows. It is not Jev.

For a sample, or some sets only: python -m tests.benchmarks.reach DATA --every 10 business spider
"""

import argparse
import asyncio
import json
import random
import re
from collections import Counter, defaultdict
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import mean

from explorer_service.answering.readings import Readings
from explorer_service.answering.trials import result_of
from explorer_service.deciders.jev import wording
from explorer_service.evaluation.bench import Outcome
from explorer_service.evaluation.examples import Example
from explorer_service.evaluation.measures.marks import mark, whole
from explorer_service.evaluation.measures.rows import filled_rows, same_rows
from explorer_service.walk.trails import trail_of
from jev_graph import JevGraphError, NotFoundError, Result
from jev_graph_app import Session
from tests.benchmarks.measuring import say
from tests.support.system_one import SystemOne

_DOLLARS_PER_TOKEN = 0.042e-6
_SETS = {"business": ["dev.jsonl"], "spider": ["dev.jsonl"], "metaqa": [f"dev-{hops}hop.jsonl" for hops in (1, 2, 3)]}
# The share of answers that are drawn at random.
_NOISE = {"always right": 0, "one in ten at random": 0.1}
# A reading that takes longer counts as wrong.
_QUERY_SECONDS = 3
_NAME = r'"(?:[^"\\]|\\.)*"'
_PATH = re.compile(rf"Path: ({_NAME})(?: \([^)]*\))?((?: -\S+->| <-\S+-)*)")


def _repeats(table):
    """Whether some of its rows would count as one with another, or as none."""
    return len(result_of(table) or ()) < len(table.rows) or len(filled_rows(table)) < len(table.rows)


class _Oracle:
    """Says yes to a reading, an option or a path if it gives the gold rows, which it learns by running it.

    So an option that is right in itself is turned down while the reading behind it has another fault. It follows
    only the steps of a right reading. The same question always gets the same answer, random or not.
    """

    def __init__(self):
        self.noise = 0

    def begin(self, bench, example, run, known):
        self._graph, self._example, self._run, self._known = bench.graph(), example, run, known
        self._loop = asyncio.get_running_loop()

    async def _gives_gold(self, query):
        gold = self._example.table
        if gold and query.columns and len(query.columns) < len(gold[0]):
            return False
        with suppress(JevGraphError, TimeoutError):
            async with asyncio.timeout(_QUERY_SECONDS):
                # Most readings are wrong in their first rows, which cost far less than all.
                table = (await self._graph.table(query, len(gold) + 1)).table
                if not table.complete and _repeats(table):
                    table = (await self._graph.table(query, 1_000)).table
                return table.complete and same_rows(table, gold)
        return False

    def _is_right(self, query):
        key = query.SerializeToString(deterministic=True)
        if key not in self._known:
            self._known[key] = asyncio.run_coroutine_threadsafe(self._gives_gold(query), self._loop).result()
        return self._known[key]

    def _is_answer(self, text):
        inquiry, walk = self._run.settlement.inquiry, self._run.walk
        if text.startswith("Query: "):
            return self._is_right(next(each.query for each in inquiry.readings if wording.reading(each) == text))
        seed, steps = _PATH.match(text).groups()
        if "; " in re.sub(_NAME, "", text) or len(self._example.table[0] if self._example.table else ()) != 1:
            return False
        wanted = {str(row[0]) for row in self._example.table}
        return any(
            {walk.nodes[node_id].name for node_id in branch.reached if node_id != branch.seed.node_id} == wanted
            for branch in walk.frontier
            if branch.seed.name == json.loads(seed) and [*map(str, branch.steps)] == steps.split()
        )

    def _is_on_the_way(self, text):
        steps = _PATH.search(text)[2].split()
        right = (trail_of(each.query) for each in self._run.settlement.readings if self._is_right(each.query))
        return any([*map(str, trail.steps[: len(steps)])] == steps for trail in right if trail)

    def _right_options(self, question):
        if question["instructions"] == wording.WHICH:
            return (key for key, text in question["criteria"].items() if key != "none" and self._is_answer(text))
        settlement = self._run.settlement
        assert isinstance(settlement.inquiry, Readings)
        behind = {
            wording.option(option.text): settlement.inquiry.hearing.options[option.id]
            for doubt in settlement.doubts
            if wording.meaning(doubt) == question["instructions"]
            for option in doubt.options
        }
        return (
            key for key, text in question["criteria"].items() if key != "none" and self._is_right(behind[text].query)
        )

    def __call__(self, state, question):
        text, chance = question["instructions"], random.Random(json.dumps([state["goal"], question]))
        is_random = chance.random() < self.noise
        if question["type"] == "choice":
            options = question["criteria"]
            return {chance.choice([*options]) if is_random else next(self._right_options(question), "none"): 1}
        if is_random:
            is_so = chance.random() < 0.5
        elif text.startswith(exact := wording.exact("")):
            is_so = self._is_answer(text.removeprefix(exact))
        else:
            is_so = text == wording.CONTINUE or self._is_on_the_way(text)
        return 0.95 if is_so else 0.05


async def _outcome(run):
    try:
        events = [event async for event in run.events()]
    except NotFoundError as error:
        return Outcome((), Result(), error)
    return Outcome(events, Result.from_events(events), None, run.settlement.inquiry, run.settlement.conclusion)


async def _ask(oracle, examples, rows, bench):
    for example in examples:
        rows["local"].append((mark(example, await _outcome(bench.start(example, decider="local"))), None))
        known = {}
        for name, oracle.noise in _NOISE.items():
            run = bench.start(example, decider="jev")
            oracle.begin(bench, example, run, known)
            outcome = await _outcome(run)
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


def _measure_file(file, every):
    by_graph, rows, oracle = defaultdict(list), defaultdict(list), _Oracle()
    for line in file.read_text().splitlines()[::every]:
        example = Example.model_validate_json(line)
        by_graph[example.graph or "kb.txt"].append(example)
    with SystemOne(oracle, "ollama") as server:
        for graph, examples in by_graph.items():
            # The server runs queries before it replies, and that is no part of what is measured.
            config = server.config(timeout_seconds=300, total_timeout_seconds=300)
            with Session(file.parent / graph, config=config) as session:
                session._on_bench({"timeout_seconds": 300}, partial(_ask, oracle, examples, rows))
    refused = len(server.statuses) - server.statuses.count(200)
    say(f"{file.parent.name}/{file.name}: {len(rows['local'])} questions; {refused} requests over Ollama's limits")
    for name, own in rows.items():
        _report(name, own)


def measure(metaqa, scratch, every=1, sets=tuple(_SETS)):
    for file in (metaqa.parent / name / each for name in sets for each in _SETS[name]):
        if file.is_file():
            _measure_file(file, every)
        else:
            say(f"there is no {file}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("sets", nargs="*", help=f"any of {', '.join(_SETS)}; all by default")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth question")
    arguments = parser.parse_intermixed_args()
    measure(arguments.data / "metaqa", None, arguments.every, arguments.sets or tuple(_SETS))
