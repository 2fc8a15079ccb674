"""Runs each question's translation through Evaluate, and says why those that miss the gold rows do."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from graph_service.settings import StoreSettings
from graph_service.stores.sql.mapping import GraphMapping
from graph_service.stores.sql.opening import open_file
from jev_graph import FailedPreconditionError, InvalidArgumentError, JevGraphError, ResourceExhaustedError
from jev_graph_app import Session
from training.from_sql import UntranslatableError, translate
from training.from_sql.differences import differences
from training.gold import agrees, read_cases

_MOST_ROWS = 100_000
_SHOWN_ROWS = 3


@dataclass(frozen=True)
class Result:
    """`cause` is empty if the question's query gave the gold rows."""

    database: str
    sql: str
    cause: str = ""
    detail: str = ""


def mapping_of(database: Path) -> GraphMapping:
    store = open_file(database, StoreSettings())
    asyncio.run(store.close())
    return store.mapping


def measure(questions: Path) -> Iterator[Result]:
    """One result for each question, database by database."""
    by_database: dict[Path, list[dict[str, Any]]] = defaultdict(list)
    for case in read_cases(questions):
        by_database[questions.parent / case["graph"]].append(case)
    for database, cases in by_database.items():
        mapping = mapping_of(database)
        # Most statements are the gold of two questions.
        gold = {case["query"]: case["rows"] for case in cases}
        with Session(database, decider="rules") as session:
            misses = {sql: _miss(sql, rows, database, mapping, session) for sql, rows in gold.items()}
        yield from (Result(database.stem, case["query"], *misses[case["query"]]) for case in cases)


def _miss(
    sql: str, gold: list[list[object]], database: Path, mapping: GraphMapping, session: Session
) -> tuple[str, str]:
    """Its cause and its detail, which are empty if there is no miss."""
    try:
        table = session.query(translate(sql, mapping), max_rows=_MOST_ROWS)
    except UntranslatableError as error:
        return f"lacks: {error}", ""
    except (InvalidArgumentError, FailedPreconditionError, ResourceExhaustedError) as error:
        return f"refused: {error.reason}", str(error)
    except JevGraphError as error:
        return f"fault: {error.reason}", str(error)
    if agrees(table, gold):
        return "", ""
    detail = f"gave {len(table.rows)} rows {table.rows[:_SHOWN_ROWS]}, not {len(gold)} rows {gold[:_SHOWN_ROWS]}"
    found = differences(sql, table, database, session.schema())
    return f"differs: {'; '.join(found)}" if found else "unexplained", detail
