"""Loading and exploring power-law graphs of 1,000,000 and 10,000,000 edges, with a tenth as many nodes."""

import sqlite3
import time
from collections import Counter
from contextlib import closing

import numpy as np

from tests.benchmarks.measuring import command, medians, ratio, resident, say, services

_RELATIONS = np.array(["supplier", "customer", "owner", "partner", "rival", "founder", "lender", "advisor"])
_CHUNK = 250_000


def _edges(count):
    """Arrays of src, type and dst. A node's share of the edges that arrive falls as its rank to the power 2/3."""
    random, nodes = np.random.default_rng(0), count // 10
    ranks = (random.random(count) ** 3 * nodes).astype(np.int32)
    src, kinds = random.integers(nodes, size=count, dtype=np.int32), random.integers(8, size=count, dtype=np.int8)
    return src, kinds, random.permutation(nodes).astype(np.int32)[ranks]


def _name(number):
    return f"Firm{number:07}"


def _rows(src, kinds, dst):
    for start in range(0, len(src), _CHUNK):
        part = slice(start, start + _CHUNK)
        ends = (map(_name, column[part].tolist()) for column in (src, dst))
        yield list(zip(next(ends), np.sort(_RELATIONS)[kinds[part]].tolist(), next(ends), strict=True))


def write_graph(path, count):
    with path.open("w") as file:
        for rows in _rows(*_edges(count)):
            file.writelines("\t".join(row) + "\n" for row in rows)


def bare_insert(path, count):
    """The seconds spent inside SQLite's calls alone: making and sorting the rows is free."""
    src, kinds, dst = _edges(count)
    seconds = 0.0
    with closing(sqlite3.connect(path)) as db:
        db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
        for table, near, far in (("outgoing", src, dst), ("incoming", dst, src)):
            db.execute(f"CREATE TABLE {table} (near, type, far, PRIMARY KEY (near, type, far)) WITHOUT ROWID")
            order = np.lexsort((far, kinds, near))
            for rows in _rows(near[order], kinds[order], far[order]):
                began = time.perf_counter()
                db.executemany(f"INSERT OR IGNORE INTO {table} VALUES (?, ?, ?)", rows)
                db.commit()
                seconds += time.perf_counter() - began
    path.unlink()
    return seconds


def measure(metaqa, scratch):
    loads = []
    for count in (10**7, 10**6):
        write_graph(scratch / "edges.tsv", count)
        loads.append(command("load", scratch / "edges.tsv", "--graph", scratch / f"{count}.db", "--quiet"))
    (large, peak), (small, _) = loads
    ratio("loading 10M / a bare presorted insert", large, bare_insert(scratch / "bare.db", 10**7), "s", 3)
    ratio("loading 10M / loading 1M", large, small, "s", 12)
    ratio("peak memory of loading 10M / 1 GiB", peak, 1024, "MiB", 1)
    say(f"the store of 10M takes {(scratch / f'{10**7}.db').stat().st_size / 2**20:,.0f} MiB")

    with services(scratch / f"{10**7}.db") as large, services(scratch / f"{10**6}.db") as small:
        # Not every node has the edges that it is asked about.
        outcomes = Counter()

        def asking(client, nodes):
            def ask(number):
                first, second = _RELATIONS[number % 8], _RELATIONS[number // 8 % 8]
                result = client.explore(f"Who is the {second} of the {first} of {_name(number * 7_919 % nodes)}?")
                outcomes[result.outcome] += 1

            return ask

        times = medians(500, asking(large.client, 10**6), asking(small.client, 10**5))
        ratio("exploring 10M / exploring 1M", *times, "ms", 1.5)
        say(f"outcomes: {dict(outcomes)}")
        ratio("peak memory of serving 10M / 500 MiB", resident(large.graph, "VmHWM"), 500, "MiB", 1)
