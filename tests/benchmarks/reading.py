"""Reading Spider's questions, beside the first release's three-hop MetaQA questions and on a far wider schema."""

import json
import shutil
import sqlite3
import subprocess
import sys
from collections import defaultdict
from contextlib import ExitStack, closing, suppress
from itertools import cycle
from statistics import median

from jev_graph import Client, NotFoundError
from tests.benchmarks.measuring import questions, ratio, resident, say, timed
from tests.support.processes import ROOT, serve

_RELEASE = "0b1b43a"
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


def release(stack, scratch, *graph):
    """Both services of the release, from its own source, on today's libraries."""
    source = scratch / "release"
    source.mkdir()
    archive = subprocess.run(["git", "archive", _RELEASE], cwd=ROOT, capture_output=True, check=True).stdout
    subprocess.run(["tar", "-x", "-C", source], input=archive, check=True)
    paths = [str(source / folder) for folder in (".", "clients/python", "clients/app")]
    start = f"import sys; sys.path[:0] = {paths}; from jev_graph_app.cli import main; main()"
    old = {"command": (sys.executable, "-c", start), "env": {"JEV_GRAPH_CACHE": str(source / "cache")}}
    graph = stack.enter_context(serve("graph", "--graph", *graph, **old))
    explorer = stack.enter_context(serve("explorer", "--graph-service", graph.address, **old))
    explorer.wait_ready()
    return graph, stack.enter_context(Client(explorer.address))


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


def measure(metaqa, scratch):
    spider = metaqa.parent / "spider"
    if not (spider / "dev.jsonl").is_file():
        say(f"there is no {spider / 'dev.jsonl'}")
        return
    cases, old_questions = _cases(spider), cycle(example["question"] for example in questions(metaqa, 3))
    others = sorted({*next(iter(cases)).parent.glob("*.sqlite")} - {*cases})
    wide = {
        f"wide{n}": _widen(graph, others, scratch / f"wide{n}.sqlite") for n, graph in enumerate([*cases][:_WIDENED])
    }
    graphs = {f"narrow{number}": graph for number, graph in enumerate(cases)} | wide
    config = {"graphs": {name: {"source": str(path)} for name, path in graphs.items()}}
    with ExitStack() as stack:
        _, released = release(stack, scratch, metaqa / "kb.txt")
        graph_service = stack.enter_context(serve("graph", config=config))
        explorer = stack.enter_context(serve("explorer", "--graph-service", graph_service.address))
        explorer.wait_ready()
        client = stack.enter_context(Client(explorer.address))
        ours, theirs, narrow, widened = [], [], [], []
        for number, asked in enumerate(cases.values()):
            for question in asked:
                ours.append(timed(_ask, client, question, graph=f"narrow{number}")[0])
                theirs.append(timed(_ask, released, next(old_questions))[0])
                if number < _WIDENED:
                    widened.append(timed(_ask, client, question, graph=f"wide{number}")[0])
                    narrow.append(timed(_ask, client, question, graph=f"narrow{number}")[0])
        ratio("Spider / the release's MetaQA, 3 hops", median(ours), median(theirs), "ms", 3)
        ratio("ten times the tables", median(widened), median(narrow), "ms", 2)
        say(f"peak memory of the explorer: {resident(explorer, 'VmHWM'):.0f} MiB, for a target of 500")
