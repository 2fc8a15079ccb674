"""100 Spider questions, beside a chat model at BENCH_CHAT_PORT on this machine that writes SQL for them."""

import json
import re
import sqlite3
from collections import Counter
from contextlib import closing
from itertools import groupby
from statistics import median

import httpx

from jev_graph import NodeCell, NotFoundError
from jev_graph_app import Session
from tests.benchmarks.measuring import local_chat, ratio, say, timed

_QUESTIONS, _SAMPLE_ROWS, _MOST_STEPS = 100, 3, 50_000_000
_BRIEF = (
    "You write SQLite queries. Use only the tables and columns given. Reply with one SELECT statement and nothing else."
)


def _plain(cell):
    cell = cell.name if isinstance(cell, NodeCell) else cell
    try:
        return round(float(cell), 3)
    except (TypeError, ValueError):
        return str(cell).strip().casefold()


def _verdict(rows, case):
    """The same rows, in any order of rows and columns."""
    if rows is None:
        return "no answer"
    found, wanted = ({frozenset(map(_plain, row)) for row in each} for each in (rows, case["rows"]))
    return "right" if found == wanted else "wrong"


def _described(db):
    for name, sql in db.execute("SELECT name, sql FROM sqlite_master WHERE type = 'table'").fetchall():
        rows = db.execute(f'SELECT * FROM "{name}" LIMIT {_SAMPLE_ROWS}').fetchall()
        yield (
            " ".join(sql.split()) + ";" + "".join(f"\n-- {' | '.join(str(cell)[:30] for cell in row)}" for row in rows)
        )


def _theirs(url, db, question):
    prompt = "Tables, each with sample rows:\n\n" + "\n\n".join(_described(db)) + f"\n\nQuestion: {question}"
    messages = [{"role": "system", "content": _BRIEF}, {"role": "user", "content": prompt}]
    body = {"model": "local", "messages": messages, "temperature": 0, "max_tokens": 160, "stop": [";"]}
    text = httpx.post(f"{url}/chat/completions", json=body, timeout=900).json()["choices"][0]["message"]["content"]
    found = re.search(r"\b(?:SELECT|WITH)\b[^`]*", text) or re.search(r"(?i)\bselect\b[^`]*", text)
    db.set_progress_handler(lambda: True, _MOST_STEPS)
    try:
        return db.execute(found[0]).fetchall() if found else None
    except sqlite3.Error:
        return None
    finally:
        db.set_progress_handler(None, 0)


def _ours(session, question):
    try:
        result = session.explore(question)
    except NotFoundError:
        return None
    rows = result.table.rows if result.table else [[answer.text] for answer in result.answers]
    return None if result.outcome == "unsure" else rows


def measure(metaqa, scratch):
    if not (url := local_chat()):
        return
    spider = metaqa.parent / "spider"
    cases = sorted(map(json.loads, (spider / "dev.jsonl").read_text().splitlines()), key=lambda case: case["graph"])
    chosen, runs = [cases[n * len(cases) // _QUESTIONS] for n in range(_QUESTIONS)], {"ours": [], "the model": []}
    for graph, own in groupby(chosen, lambda case: spider / case["graph"]):
        with (
            Session(graph, decider="local") as session,
            closing(sqlite3.connect(f"{graph.as_uri()}?mode=ro", uri=True)) as db,
        ):
            db.text_factory = lambda data: data.decode(errors="replace")
            for case in own:
                runs["ours"].append((*timed(_ours, session, case["question"]), case))
                runs["the model"].append((*timed(_theirs, url, db, case["question"]), case))
    for name, done in runs.items():
        say(f"  {name}: {dict(Counter(_verdict(rows, case) for _, rows, case in done))}")
    ratio("our median / the model's", *(median(run[0] for run in done) for done in runs.values()), "ms", 1 / 50)
