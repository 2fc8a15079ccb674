"""Sends each question's gold SQL through Evaluate, and counts those that give the gold rows.

python -m training.from_sql DATA/spider/dev.jsonl DATA/business/dev.jsonl [--show GRAPH]

Each of the others is refused, for a reason, or wrong.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from jev_graph import FailedPreconditionError, InvalidArgumentError
from jev_graph_app import Session
from training.gold import agrees, read_cases

_MOST_ROWS = 100_000
_SHOWN_ROWS = 3


@dataclass(frozen=True)
class Result:
    graph: str
    sql: str
    verdict: str
    detail: str = ""


def measure(questions: Path) -> Iterator[Result]:
    """One result for each question on a SQLite database that has SQL."""
    by_database: dict[Path, list[dict[str, Any]]] = defaultdict(list)
    for case in read_cases(questions):
        if case.get("query") and case["graph"].endswith(".sqlite"):
            by_database[questions.parent / case["graph"]].append(case)
    for database, cases in by_database.items():
        with Session(database, decider="rules") as session:
            # Most statements are the gold of two questions.
            verdicts = {sql: _verdict(case, session) for sql, case in {each["query"]: each for each in cases}.items()}
        yield from (Result(database.stem, case["query"], *verdicts[case["query"]]) for case in cases)


def _verdict(case: dict[str, Any], session: Session) -> tuple[str, str]:
    try:
        table = session.query(case["query"], max_rows=_MOST_ROWS, now=case.get("now"))
    except (InvalidArgumentError, FailedPreconditionError) as error:
        return f"refused: {error.reason}", error.message
    if agrees(table, gold := case["rows"]):
        return "right", ""
    return "wrong", f"{len(table.rows)} rows {table.rows[:_SHOWN_ROWS]}, not {len(gold)} rows {gold[:_SHOWN_ROWS]}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("questions", type=Path, nargs="+")
    parser.add_argument("--show", metavar="GRAPH", action="append", default=[], help="list the misses there; * for all")
    arguments = parser.parse_args()
    for questions in arguments.questions:
        results = list(measure(questions))
        print(f"{questions}: {len(results)} statements")
        for verdict, count in Counter(result.verdict for result in results).most_common():
            print(f"{count:6}  {count / len(results):.3f}  {verdict}")
        for miss in dict.fromkeys(result for result in results if result.verdict != "right"):
            if any(fnmatch(miss.graph, pattern) for pattern in arguments.show):
                print(f"{miss.verdict}: {miss.graph}: {' '.join(miss.sql.split())}\n    {miss.detail}")


if __name__ == "__main__":
    main()
