"""Translates the gold SQL of Spider's questions into queries, and counts those that give the gold rows.

python -m training.from_sql DATA/spider/train.jsonl DATA/spider/dev.jsonl [--show CAUSE]

Each miss has one cause:
  lacks        the SQL needs something that a query cannot say
  differs      SQLite gives our table once the SQL is restated with these parts of a query's meaning
  refused      Evaluate declined the query, for this reason
  fault        Evaluate failed
  unexplained  another table, and no known difference accounts for it
"""

import argparse
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from training.from_sql.measuring import Result, measure


def _report(name: str, results: Sequence[Result], shown: Sequence[str]) -> None:
    misses = [result for result in results if result.cause]
    right = len(results) - len(misses)
    print(f"{name}: {right} of {len(results)} give the gold rows: {right / max(len(results), 1):.3f}")
    for cause, count in sorted(Counter(miss.cause for miss in misses).items()):
        print(f"{count:6}  {cause}")
        if any(words in cause for words in shown):
            for miss in dict.fromkeys(miss for miss in misses if miss.cause == cause):
                print(f"          {miss.database}: {' '.join(miss.sql.split())}")
                if miss.detail:
                    print(f"              {miss.detail}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("questions", type=Path, nargs="+")
    parser.add_argument(
        "--show", metavar="CAUSE", action="append", default=[], help="list the misses whose cause has these words"
    )
    arguments = parser.parse_args()
    for questions in arguments.questions:
        _report(questions.name, list(measure(questions)), arguments.show)


if __name__ == "__main__":
    main()
