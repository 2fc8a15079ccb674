"""The jev decider on a test server that knows each MetaQA question's path. It says nothing of Jev's accuracy."""

import json
import re
import threading
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from statistics import mean, median

from jev_graph import Step
from tests.benchmarks.measuring import questions, ratio, say, services, timed, triples
from tests.support.system_one import SystemOne

_DOLLARS_PER_TOKEN = 0.042e-6
_PATH = re.compile(r'Path: ("(?:[^"\\]|\\.)*")((?: -\w+->| <-\w+-)*)')


def _right_path(neighbors, example, hops):
    """The steps from the topic whose ends are most like the answers."""
    topic, answers = example["topic"][0], set(example["answers"])
    paths = {(): {topic}}
    for _ in range(hops):
        longer = defaultdict(set)
        for steps, ends in paths.items():
            for step, far in (pair for end in ends for pair in neighbors[end].items()):
                longer[*steps, step] |= far
        paths = longer
    return topic, list(max(paths, key=lambda s: len(paths[s] & answers) / len(paths[s] - {topic} | answers)))


class _Oracle:
    def __init__(self, paths):
        self._paths, self._rounds, self._lock = paths, defaultdict(int), threading.Lock()
        self.believed = None

    def restart(self):
        self._rounds.clear()

    def __call__(self, state, question):
        (topic, right), text = self._paths[state["goal"]], question["instructions"]
        if "Query: " in text:
            return float(bool(self.believed) and self.believed in text)
        if "still missing" in text:
            with self._lock:
                number = self._rounds[state["goal"]] = (self._rounds[state["goal"]] + 1) % (len(right) + 1)
            return float(number > 0)
        if not (asked := _PATH.search(text)):
            # Where it is asked about words that a path leaves out, a right path must still get through.
            return float("only filler" in text)
        steps = asked[2].split()
        wanted = right if "exactly what" in text else right[: len(steps)]
        return float(json.loads(asked[1]) == topic and steps == wanted)


def measure(metaqa, scratch):
    neighbors = defaultdict(lambda: defaultdict(set))
    for src, relation, dst in triples(metaqa):
        neighbors[src][str(Step(relation, "out"))].add(dst)
        neighbors[dst][str(Step(relation, "in"))].add(src)
    sets = {hops: questions(metaqa, hops) for hops in (1, 2, 3)}
    paths = {e["question"]: _right_path(neighbors, e, hops) for hops, examples in sets.items() for e in examples}
    oracle = _Oracle(paths)
    with SystemOne(oracle) as model, services(metaqa / "kb.txt", config=model.config()) as (_, _, client):
        for hops, examples in sets.items():
            results = [client.explore(example["question"]) for example in examples]
            assert not any(result.stats.degraded_decisions for result in results)
            ratio(
                f"{hops} hops, requests / (hops + 1)",
                mean(r.stats.model_requests for r in results),
                hops + 1,
                "a question",
                1,
            )
            tokens = mean(result.stats.input_tokens for result in results)
            hits = mean(
                any(a.text in e["answers"] for a in r.answers[:1]) for r, e in zip(results, examples, strict=True)
            )
            say(f"  {tokens:,.0f} tokens, ${tokens * _DOLLARS_PER_TOKEN:.6f} a question; hits1 {hits:.3f}")

        requests = []
        for example in (example for examples in sets.values() for example in examples[::5]):
            own = client.explore(example["question"], decider="local")
            if own.outcome == "answered" and own.reading:
                oracle.believed = f"Query: {json.dumps(own.reading.text, ensure_ascii=False)}"
                oracle.restart()
                result = client.explore(example["question"])
                requests += [result.stats.model_requests] if result.reading.text == own.reading.text else []
        ratio(f"{len(requests)} questions whose reading it believes, requests / 1", mean(requests), 1, "a question", 1)

        oracle.believed, model.latency = None, 0.3
        oracle.restart()
        mixed = list(dict.fromkeys(e["question"] for trio in zip(*sets.values(), strict=False) for e in trio))[:96]
        alone = [timed(client.explore, question)[0] for question in mixed]
        # Three waves of 32 that start together, which is harder than a steady flow.
        with ThreadPoolExecutor(32) as pool:
            waves = [
                [*pool.map(lambda q: timed(client.explore, q)[0], mixed[start : start + 32])] for start in (0, 32, 64)
            ]
        together = [milliseconds for wave in waves for milliseconds in wave]
        ratio("300 ms a request, the median of 32 at once / alone", median(together), median(alone), "ms", 1.25)
