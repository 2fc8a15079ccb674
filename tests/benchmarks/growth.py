"""Resident memory after 2,000 and 20,000 explorations, with a word in each that no other has."""

from concurrent.futures import ThreadPoolExecutor
from random import Random
from string import ascii_lowercase

from tests.benchmarks.measuring import questions, ratio, resident, services


def measure(metaqa, scratch):
    random = Random(0)
    texts = [example["question"] for hops in (1, 2, 3) for example in questions(metaqa, hops)]
    asked = [f"{''.join(random.choices(ascii_lowercase, k=7))}, {random.choice(texts)}" for _ in range(20_000)]
    with services(metaqa / "kb.txt") as (graph, explorer, client), ThreadPoolExecutor(4) as pool:
        sizes = []
        for part in (asked[:2_000], asked[2_000:]):
            assert all(pool.map(lambda question: bool(client.explore(question).nodes), part))
            sizes.append([resident(graph), resident(explorer)])
    for name, early, late in zip(("graph service", "explorer"), *sizes, strict=True):
        ratio(f"the {name}, later / earlier", late, early, "MiB", 1.1)
