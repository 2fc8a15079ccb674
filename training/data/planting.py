"""Makes up rows for a schema that came with none, with the values that its queries look for among them."""

import random
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, timedelta
from typing import Any

import sqlglot
from sqlglot import exp

from training.data.domains.values import invented_word
from training.data.saving import SavedTable

_FEWEST_ROWS, _MOST_ROWS, _OTHER_VALUES = 24, 150, 3
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_NAMED = re.compile(r"(?i)name|title|名|标题")
_DATED = re.compile(r"(?i)date|birthday|timestamp|日期")
_NUMERIC = re.compile(r"(?i)int|real|float|double|numeric|decimal|number")


def sought(
    statements: Iterable[str], tables: Mapping[str, SavedTable], dialect: str
) -> dict[tuple[str, str], list[Any]]:
    """By table and column, the constants that it is compared with."""
    found: defaultdict[tuple[str, str], list[Any]] = defaultdict(list)
    columns = {
        (name.lower(), column.lower()): (name, column) for name, table in tables.items() for column in table.columns
    }
    for sql in statements:
        try:
            tree = sqlglot.parse_one(sql, read=dialect)
        except sqlglot.errors.SqlglotError:
            continue
        aliases = [(table.alias_or_name.lower(), table.name.lower()) for table in tree.find_all(exp.Table)]
        for test in tree.find_all(exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.In, exp.Between, exp.Like):
            if isinstance(column := test.this, exp.Column):
                owners = ((name, column.name.lower()) for alias, name in aliases if column.table.lower() in ("", alias))
                said = [part for part in test.iter_expressions() if part is not column]
                if place := next((columns[owner] for owner in owners if owner in columns), None):
                    found[place] += (
                        part.name if part.is_string else part.to_py() for part in said if isinstance(part, exp.Literal)
                    )
                    found[place] += (
                        part.name
                        for part in said
                        if isinstance(part, exp.Column) and part.this.args.get("quoted") and not part.table
                    )
    return found


def values_like(column: str, kind: str, known: Sequence[Any], size: int, chance: random.Random) -> list[Any]:
    texts = list(dict.fromkeys(each.strip("%") for each in known if isinstance(each, str) and each.strip("%")))
    numbers = [float(each) for each in known if not isinstance(each, str | bool)]
    if "BOOL" in kind.upper():
        return [chance.random() < 0.5 for _ in range(size)]
    if any(map(_DATE.match, texts)) or (not numbers and (_DATED.search(kind) or (_DATED.search(column) and not texts))):
        return [str(date(2005, 1, 1) + timedelta(chance.randrange(6_000))) for _ in range(size)]
    if (_NUMERIC.search(kind) or numbers) and all(each.replace(".", "", 1).isdigit() for each in texts):
        numbers += map(float, texts)
        years = (1990, 2020) if re.search(r"(?i)year|年份", column) else (1, 500)
        low, high = (min(numbers), max(numbers)) if {*numbers} - {0, 1} else (0, 1) if {*numbers} == {0, 1} else years
        digits = (
            None if all(each.is_integer() for each in numbers) and not re.search("(?i)real|float|double", kind) else 2
        )
        return [
            round(chance.uniform(low - (high - low) / 9, high + (high - low) / 9 + (low == high)), digits)
            for _ in range(size)
        ]
    if {each.lower() for each in texts} <= {"true", "false", "y", "n", "yes", "no", "是", "否"} and texts[1:]:
        return [texts[number % len(texts)] for number in range(size)]
    others = size - len(texts) if _NAMED.search(column) or not texts else _OTHER_VALUES
    texts += (invented_word(chance) for _ in range(others if texts or chance.random() < 0.6 else _OTHER_VALUES))
    return [texts[number % len(texts)] for number in range(size)]


def plant(tables: Mapping[str, SavedTable], values: Mapping[tuple[str, str], list[Any]], chance: random.Random) -> None:
    """Fills each table that has no rows."""
    empty = {name: table for name, table in tables.items() if not table.rows}
    for name, table in empty.items():
        wanted = (
            len({each for each in values.get((name, column), ()) if isinstance(each, str)}) for column in table.columns
        )
        size = min(max(_FEWEST_ROWS * (1 + bool(table.references)), *wanted), _MOST_ROWS)
        table.rows = [{} for _ in range(size)]
        for column, kind in table.columns.items():
            own = values_like(column, kind, values.get((name, column), ()), size, chance)
            if [column] == list(table.key) and len(set(own)) < size:
                own = (
                    [*range(1, size + 1)]
                    if not isinstance(own[0], str)
                    else [v if v not in own[:n] else f"{v}{n}" for n, v in enumerate(own)]
                )
            for row, value in zip(table.rows, own, strict=True):
                row[column] = value
    for table in empty.values():
        for column, (parent, referred) in table.references.items():
            keys = [row[referred] for row in tables[parent].rows if referred in row]
            for number, row in enumerate(table.rows if keys else ()):
                row[column] = (
                    keys[number % len(keys)]
                    if [column] == list(table.key)
                    else chance.choice(keys[: len(keys) // 2 + 1])
                )
        # SQLite refuses any other value in a key that is declared an INTEGER.
        for column in (each for each in table.key if not all(isinstance(row[each], int) for row in table.rows)):
            table.columns[column] = re.sub("(?i)integer", "", table.columns[column])
