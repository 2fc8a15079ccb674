"""Reading Spider's questions, beside the last release and on a far wider schema."""

import json
import shutil
import sqlite3
from collections import defaultdict
from contextlib import ExitStack, closing, suppress
from statistics import mean, median

from jev_graph import NotFoundError
from tests.benchmarks.measuring import processor_seconds, ratio, released, resident, sample, say, started, timed

_RELEASE = "8c630ac"
_WIDER = 10
_WIDENED = 4


def _cases(spider):
    by_graph = defaultdict(list)
    for case in map(json.loads, (spider / "dev.jsonl").read_text().splitlines()):
        by_graph[spider / case["graph"]].append(case["question"])
    return by_graph


def _ask(client, question, **options):
    with suppress(NotFoundError):
        client.explore(question, **options)


def _tables(database):
    with closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True)) as db:
        return dict(
            db.execute("SELECT lower(name), sql FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'")
        )


def _widen(database, others, copy):
    """Adds whole tables of other databases, until there are ten times as many."""
    shutil.copyfile(database, copy)
    names = set(_tables(database))
    wanted = _WIDER * len(names)
    with closing(sqlite3.connect(copy, isolation_level=None)) as db:
        for other in (other for other in others if other.stat().st_size < 200_000 and names.isdisjoint(_tables(other))):
            db.execute("ATTACH ? AS other", [str(other)])
            for name, sql in list(_tables(other).items())[: wanted - len(names)]:
                db.execute(sql)
                db.execute(f'INSERT INTO main."{name}" SELECT * FROM other."{name}"')
                names.add(name)
            db.execute("DETACH other")
    assert len(names) == wanted
    return copy


def _compare(what, pairs, target):
    sides = list(zip(*pairs, strict=True))
    ratio(f"{what}, median of {len(pairs)}", *(median(clock for clock, _ in side) for side in sides), "ms", target)
    ratio("  mean processor time", *(mean(work for _, work in side) for side in sides), "ms")


def measure(metaqa, scratch):
    spider = metaqa.parent / "spider"
    if not (spider / "dev.jsonl").is_file():
        say(f"there is no {spider / 'dev.jsonl'}")
        return
    cases = _cases(spider)
    others = sorted({*next(iter(cases)).parent.glob("*.sqlite")} - {*cases})
    wide = {
        f"wide{n}": _widen(graph, others, scratch / f"wide{n}.sqlite") for n, graph in enumerate([*cases][:_WIDENED])
    }
    graphs = {f"narrow{number}": graph for number, graph in enumerate(cases)} | wide
    config = {"graphs": {name: {"source": str(path)} for name, path in graphs.items()}}
    with ExitStack() as stack:
        ours, theirs = started(stack, config=config), released(stack, scratch, _RELEASE, config=config)

        def asking(side, question, graph):
            """Milliseconds on the clock, and of both services' processor time."""
            before = processor_seconds(side.graph, side.explorer)
            taken, _ = timed(_ask, side.client, question, graph=graph)
            return taken, 1000 * (processor_seconds(side.graph, side.explorer) - before)

        rounds = []
        for number, (first, *later) in enumerate(cases.values()):
            ways = [(ours, f"narrow{number}"), (theirs, f"narrow{number}")]
            ways += [(ours, f"wide{number}")] * (number < _WIDENED)
            # A graph's first question pays for its profile.
            rounds += [[asking(side, each, graph) for side, graph in ways] for each in (first, *sample(later))][1:]
        _compare(f"a Spider question / at {_RELEASE}", [(now, then) for now, then, *_ in rounds], 0.7)
        _compare("ten times the tables", [(each[2], each[0]) for each in rounds if each[2:]], 2)
        ratio("peak memory of the explorer / 500 MiB", resident(ours.explorer, "VmHWM"), 500, "MiB", 1)
