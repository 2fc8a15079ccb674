"""SQLite databases of 30 and of 300 tables, each of 30 columns and 150 rows."""

import itertools
import random
import sqlite3
import statistics
import time
from contextlib import closing

from tests.benchmarks.measuring import ratio, resident, say, services, timed

_QUALITIES = "north south east west upper lower inner outer early late".split()
_THINGS = """invoice shipment ticket contract vendor payment warehouse claim asset project meter lease permit survey
    booking refund voucher parcel audit patient course vehicle route device license donor grant recipe sensor""".split()
_FACTS = "amount weight height score rating quantity discount balance tax margin volume price fee cost".split()
_TRAITS = "status region channel tier color method stage owner".split()
_DATES = "created_at updated_at due_date closed_on start_date".split()
_VALUES = "open closed pending red green blue gold silver online retail".split()
_ROWS, _QUESTIONS = 150, 7
QUESTION, COUNT = "How many invoices have status pending?", "SELECT count(*) FROM invoices WHERE status = 'pending'"


def make(path, tables):
    """Each table but the first refers to an earlier one."""
    plain = [f"{thing}s" for thing in _THINGS]
    names = [*plain, *(f"{a}_{b}_{c}" for a, b, c in itertools.product(_QUALITIES, ("old", "new"), plain[1:]))][:tables]
    facts = [*(f"{n} REAL" for n in _FACTS), *(f"{n} TEXT" for n in (*_TRAITS, *_DATES))]
    rng = random.Random(0)

    def row(table, number):
        days = (f"202{rng.randint(0, 4)}-0{rng.randint(1, 9)}-{rng.randint(10, 28)}" for _ in _DATES)
        amounts = (rng.randint(1, 99_999) / 100 for _ in _FACTS)
        return number, f"Item{table}x{number}", rng.randint(1, _ROWS), *amounts, *rng.choices(_VALUES, k=8), *days

    with closing(sqlite3.connect(path)) as db, db:
        for place, name in enumerate(names):
            parent = names[(place - 1) // 3] if place else None
            link = f"{parent[:-1]}_id INTEGER REFERENCES {parent}" if parent else "batch INTEGER"
            db.execute(f"CREATE TABLE {name} (id INTEGER PRIMARY KEY, name TEXT, {link}, {', '.join(facts)})")
            rows = [row(place, number) for number in range(1, _ROWS + 1)]
            db.executemany(f"INSERT INTO {name} VALUES ({', '.join('?' * len(rows[0]))})", rows)
    return path


def _ask(client, db):
    milliseconds, result = timed(client.explore, QUESTION)
    assert [*map(tuple, result.table.rows)] == db.execute(COUNT).fetchall()
    return milliseconds


def measure(metaqa, scratch):
    firsts = {}
    for tables, run in ((30, "first"), (300, "first"), (300, "again")):
        path = scratch / f"{tables}.sqlite"
        with closing(sqlite3.connect(path if path.exists() else make(path, tables), isolation_level=None)) as db:
            began = time.perf_counter()
            with services(path) as (graph, explorer, client):
                _ask(client, db)
                firsts[tables, run] = time.perf_counter() - began
                if (tables, run) != (300, "first"):
                    continue
                usual, changed = [], []
                for _ in range(_QUESTIONS):
                    usual.append(_ask(client, db))
                    db.execute("INSERT INTO invoices (name, status) VALUES ('New', 'pending')")
                    changed.append(_ask(client, db))
                peak = resident(graph, "VmHWM") + resident(explorer, "VmHWM")
    say(f"300 tables take {path.stat().st_size / 1e6:.0f} MB")
    ratio("the first answer, on 300 tables / on 30", firsts[300, "first"], firsts[30, "first"], "s", 3)
    ratio("the first answer after a restart / before it", firsts[300, "again"], firsts[300, "first"], "s")
    ratio("peak memory of both services / 500 MiB", peak, 500, "MiB", 1)
    ratio("a question after an insert / usually", statistics.median(changed), statistics.median(usual), "ms", 2)
