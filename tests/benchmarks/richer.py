"""Loading edges whose names are IRIs, and CSV nodes and edges with five properties each, beside plainer work."""

import csv
import sqlite3
from contextlib import closing
from itertools import islice

from tests.benchmarks.measuring import command, ratio, timed
from tests.benchmarks.scale import write_graph


def _facts(number):
    return number % 97, number / 7, f"note {number % 1_000}", "2020-01-15", number % 2


def _bare_insert(path, tables):
    milliseconds = 0.0
    with closing(sqlite3.connect(path)) as db:
        db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
        for file, key in tables:
            with file.open() as lines:
                rows = csv.reader(lines)
                header = next(rows)
                db.execute(f"CREATE TABLE {file.stem} ({', '.join(header)}, PRIMARY KEY ({key})) WITHOUT ROWID")
                insert = f"INSERT OR IGNORE INTO {file.stem} VALUES ({', '.join('?' * len(header))})"
                while batch := list(islice(rows, 100_000)):
                    milliseconds += timed(db.executemany, insert, batch)[0]
            milliseconds += timed(db.commit)[0]
    return milliseconds / 1000


def measure(metaqa, scratch, count=10**7):
    def load(*files):
        return command("load", *files, "--graph", scratch / f"{files[0].stem}.db", "--quiet")

    bare, iris, nodes, edges = (scratch / name for name in ("bare.tsv", "iris.tsv", "nodes.csv", "edges.csv"))
    write_graph(bare, count)
    with bare.open() as lines, iris.open("w") as named, nodes.open("w") as node_file, edges.open("w") as edge_file:
        node_rows, edge_rows = csv.writer(node_file), csv.writer(edge_file)
        node_rows.writerows([["id", *"abcde"], *([f"Firm{n:07}", *_facts(n)] for n in range(count // 10))])
        edge_rows.writerow(["source", "type", "target", *"abcde"])
        for number, line in enumerate(lines):
            named.write(line.replace("Firm", "http://example.org/firm#"))
            edge_rows.writerow([*line.split(), *_facts(number)])
    (plain, _), (with_iris, iri_peak), (with_facts, facts_peak) = load(bare), load(iris), load(nodes, edges)
    ratio("IRIs / bare names", with_iris, plain, "s", 1.3)
    floor = _bare_insert(scratch / "floor.db", [(nodes, "id"), (edges, "source, type, target")])
    ratio("CSV with properties / a bare insert", with_facts, floor, "s", 4)
    ratio("peak memory of either / 1 GiB", max(iri_peak, facts_peak), 1024, "MiB", 1)
