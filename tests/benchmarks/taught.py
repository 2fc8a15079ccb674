"""Teaching 40 business questions that are missed, and asking them with another name, number or period."""

import csv
import json
import re
import sqlite3
from collections import Counter
from contextlib import ExitStack, closing
from itertools import islice

from explorer_service.evaluation.measures.rows import filled_rows, same_rows
from graph_service.definitions.formats.verified import add_verified, start_verified
from jev_graph import JevGraphError, NotFoundError
from jev_graph_app import Session
from tests.benchmarks.measuring import say

_GRAPHS = "chinook.sqlite", "classicmodels.sqlite", "movies.csv"
_TAUGHT, _MOST_ROWS = 40, 1_000
_YEAR = re.compile(r"(?<![\d.])(?:19|20)\d\d(?!\d)")
_NUMBER = re.compile(r"(?<![\w.:-])\d+(?![\w.:-])")
_EQUATED = re.compile(r"(\w+) ?= ?'([^']+)'")
_THIS_OR_LAST_YEAR = re.compile(r"\b(?:this|last) year\b", re.IGNORECASE)


def _database(path):
    if path.suffix != ".csv":
        return sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)
    headings, *rows = csv.reader(path.read_text("utf-8-sig").splitlines())
    db = sqlite3.connect(":memory:")
    db.execute(f"CREATE TABLE {path.stem} ({', '.join(f'[{each}] NUMERIC' for each in headings)})")
    cells = ([None if cell in ("", "#N/A", "NA") else cell for cell in row] for row in rows)
    db.executemany(f"INSERT INTO {path.stem} VALUES ({', '.join('?' * len(headings))})", cells)
    return db


def _other_values(db, sql, column):
    for (table,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
        columns = {name.lower() for _, name, *_ in db.execute(f"PRAGMA table_info([{table}])")}
        if column.lower() in columns and re.search(rf"\b{table}\b", sql, re.IGNORECASE):
            yield [str(value) for (value,) in db.execute(f"SELECT DISTINCT [{column}] FROM [{table}] ORDER BY 1")]


def _rewritten(case, db):
    """The question, its SQL and its present, with one constant changed by plain replacement of text."""
    question, sql, now = case["question"], case["query"], case["now"]
    for column, old in _EQUATED.findall(sql):
        said = re.compile(rf"\b{re.escape(old)}(?!\w)", re.IGNORECASE)
        # Another last name after the same first name is nobody's.
        is_whole = said.search(question) and column.lower() != "lastname"
        for values in _other_values(db, sql, column) if is_whole else ():
            for new in (each for each in values[:30] if old in values and each != old and "'" not in each):
                yield said.sub(new.strip(), question), sql.replace(f"'{old}'", f"'{new}'"), now
    if _YEAR.search(question) or _THIS_OR_LAST_YEAR.search(question):
        earlier = (_YEAR.sub(lambda year: str(int(year[0]) - 1), text) for text in (question, sql, now))
        yield tuple(earlier)
    for old in _NUMBER.findall(question):
        if len(re.findall(rf"(?<![\w.]){old}(?![\w.])", sql)) == 1 and not _YEAR.fullmatch(old):
            yield *(re.sub(rf"(?<![\w.]){old}(?![\w.])", str(int(old) + 1), text) for text in (question, sql)), now


def _variant(case, db):
    """The first whose SQL gives some rows, and other ones."""
    for question, sql, now in _rewritten(case, db):
        rows = [list(row) for row in db.execute(sql) if any(cell is not None for cell in row)]
        if 0 < len(rows) <= _MOST_ROWS and rows != case["rows"]:
            return case | {"question": question, "rows": rows, "now": now}
    return None


def _verdict(session, case):
    try:
        result = session.explore(case["question"], now=case["now"], max_rows=_MOST_ROWS)
    except NotFoundError:
        return "declined" if case["rows"] else "right"
    tables = [event.result.table for event in result.events if event.result.HasField("table")]
    if result.outcome == "unsure":
        return "declined" if case["rows"] else "right"
    if not tables:
        return "right" if {each.text for each in result.answers} == {str(row[0]) for row in case["rows"]} else "wrong"
    for later in tables[1:]:
        tables[0].rows.extend(later.rows)
    return "right" if same_rows(tables[0], case["rows"]) or not (filled_rows(tables[0]) or case["rows"]) else "wrong"


def _runs(session, case):
    try:
        session.query(case["query"], dialect="sqlite", max_rows=1)
    except JevGraphError as error:
        say(f"its SQL is refused: {case['question']} ({error.message})")
        return False
    return True


def _report(what, cases, verdicts):
    say(f"{what}: {', '.join(f'{count} {name}' for name, count in Counter(verdicts).most_common())}")
    for case, verdict in zip(cases, verdicts, strict=True):
        if verdict != "right":
            say(f"  {verdict}: {case['question']}")


def measure(metaqa, scratch):
    folder = metaqa.parent / "business"
    if not (folder / "dev.jsonl").is_file():
        say(f"there is no {folder / 'dev.jsonl'}")
        return
    cases = [case for case in map(json.loads, (folder / "dev.jsonl").open()) if case["graph"] in _GRAPHS]
    with ExitStack() as stack:
        sessions, databases = {}, {graph: stack.enter_context(closing(_database(folder / graph))) for graph in _GRAPHS}
        for graph, model in {case["graph"]: case["definitions"] for case in cases}.items():
            start_verified(scratch / f"{graph}.yaml")
            files = folder / model, scratch / f"{graph}.yaml"
            sessions[graph] = stack.enter_context(Session(folder / graph, definitions=files))
        asked = {}

        def verdict(case):
            return _verdict(sessions[case["graph"]], case)

        def untaught(case):
            if (key := (case["graph"], case["question"])) not in asked:
                asked[key] = verdict(case)
            return asked[key]

        # Only a question with a constant can be asked with another, so those come first.
        varied = [(case, _variant(case, databases[case["graph"]])) for case in cases if case["rows"]]
        varied.sort(key=lambda pair: not pair[1])
        missed = (
            pair for pair in varied if untaught(pair[0]) != "right" and _runs(sessions[pair[0]["graph"]], pair[0])
        )
        chosen = list(islice(missed, _TAUGHT))
        taught, variants = [case for case, _ in chosen], [variant for _, variant in chosen if variant]
        say(f"{len(taught)} missed questions are taught, found among the first {len(asked)} of {len(cases)}")
        for case in taught:
            path = scratch / f"{case['graph']}.yaml"
            add_verified(path, case["question"], sql=case["query"], dialect="sqlite", now=case["now"])
        _report("as taught (target: all right)", taught, [*map(verdict, taught)])
        _report(
            f"the {len(variants)} with another constant (target: 7 in 8 right)", variants, [*map(verdict, variants)]
        )
        others = [case for case in cases if case not in taught]
        after = [*map(verdict, others)]
        # An answer that is right cannot have got worse, so only the rest need asking with nothing taught.
        for graph in sessions:
            (scratch / f"{graph}.yaml").unlink()
            start_verified(scratch / f"{graph}.yaml")
        order = ["wrong", "declined", "right"].index
        pairs = zip(others, after, strict=True)
        worse = [case["question"] for case, now in pairs if now != "right" and order(now) < order(untaught(case))]
        say(f"of the other {len(others)}, {len(worse)} got worse (target: 0) {worse or ''}")
