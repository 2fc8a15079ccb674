"""Public questions that are labelled in SQL: Spider and its kin, BIRD, gretel's, and CHASE."""

import gzip
import json
import random
import re
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from explorer_service.reading.catalog import Field
from explorer_service.reading.grammar.forms import Form, UnsayableError
from explorer_service.reading.grammar.holding import attributes_of
from explorer_service.reading.linking.vocabulary import Vocabulary
from training.data.desk import Desk, at_desk
from training.data.lessons import Course, Quiz, is_held_back
from training.data.planting import plant, sought
from training.data.saving import SavedTable, save_tables
from training.data.teaching import Asked, form_of, lesson_of, setting_of

Json = dict[str, Any]

# What nvBench's questions say of a chart's axes has no place in a table.
_OF_AXES = re.compile(r"(?i)scatter|\baxis\b|\b[xy]\b|\basc|\bdesc|\bbars\b|\bnames? in\b|high to low|low to high")
_CHART = re.compile(r"Visualize \w+ (.*?)(?: BIN (\S+) BY YEAR)?")
_TABLES_TOGETHER, _MOST_REPEATS = 6, 12
_ASKED_WITHOUT = 0.4


class Turn(NamedTuple):
    source: str
    question: str
    sql: str
    rows: list[list[Any]] | None = None


def read_lines(path: Path) -> list[Json]:
    """Nothing, if there is no such file."""
    if not path.exists():
        return []
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines if line.strip()]


def spider_dialogues(data: Path) -> dict[Path, list[list[Turn]]]:
    """By database. A question that stands alone is a dialogue of one turn."""
    found: dict[Path, list[list[Turn]]] = {}

    def add(folder: str, case: Json, turns: Iterable[Turn]) -> None:
        found.setdefault((data / folder / case["graph"]).resolve(), []).append(list(turns))

    for case in read_lines(data / "spider/train.jsonl"):
        for question in dict.fromkeys(filter(None, (case["question"], case.get("paraphrase")))):
            add("spider", case, [Turn("Spider", question, case["query"], case["rows"])])
    for case in read_lines(data / "training/sparc.jsonl.gz"):
        add("training", case, [Turn("SParC", case["question"], case["query"])])
    dialogues = read_lines(data / "training/cosql.jsonl.gz")
    # Some turns hold a stock remark of the person who typed them, in place of the question.
    repeats = Counter(turn["question"] for case in dialogues for turn in case["turns"])
    for case in dialogues:
        asked = takewhile(
            lambda turn: repeats[turn["question"]] <= _MOST_REPEATS and turn["question"].isascii(), case["turns"]
        )
        add(
            "training",
            case,
            (Turn("CoSQL", turn["question"], re.sub(r"([<>!]) =", r"\1=", turn["query"])) for turn in asked),
        )
    for case in read_lines(data / "training/nvbench.jsonl.gz"):
        plain = [question for question in case["questions"] if not _OF_AXES.search(question)]
        if plain and (sql := _without_chart(case["query"])):
            add("training", case, [Turn("nvBench", min(plain, key=len), sql)])
    return found


def _without_chart(label: str) -> str:
    found = _CHART.fullmatch(label.strip())
    if not found or " BIN " in found[1] or "ORDER BY" in found[1] or (found[2] and "GROUP BY" in found[1]):
        return ""
    period = f"strftime('%Y', {found[2]})"
    return f"{found[1].replace(found[2], period, 1)} GROUP BY 1" if found[2] else found[1]


def _run(graph: Path, sql: str) -> list[list[Any]] | None:
    with closing(sqlite3.connect(f"file:{graph}?mode=ro", uri=True)) as connection, suppress(sqlite3.Error):
        return [list(row) for row in connection.execute(sql)]
    return None


async def _courses(
    desk: Desk, name: str, dialogues: Sequence[Sequence[Turn]], has_rows: bool, dialects: Sequence[str]
) -> list[Course]:
    courses: dict[str, Course] = {}
    chance = random.Random(name)
    for turns in dialogues:
        earlier: tuple[Form | None, Any] = None, None
        for place, (source, question, sql, rows) in enumerate(turns):
            course = courses.setdefault(source, Course(source, name, desk.catalog))
            rows = rows if rows is not None or not has_rows else _run(desk.graph, sql)
            form = None
            try:
                setting = await setting_of(desk, Asked(question, earlier=earlier[0], earlier_rows=earlier[1]))
                form = await form_of(desk, _translated(desk, sql, dialects), setting, rows)
                course.lessons.append(lesson_of([form], setting))
            except UnsayableError as error:
                course.dropped.append((str(error), f"{question} => {sql}"))
            if is_held_back(name) and rows and source in ("Spider", "CoSQL"):
                course.quizzes.append(
                    Quiz(question, rows, desk.graph, after=tuple(turn.question for turn in turns[:place]))
                )
                needed = (
                    [each for each in attributes_of(form) if isinstance(each, Field) and not each.is_key]
                    if form
                    else []
                )
                if needed and not place and chance.random() < _ASKED_WITHOUT:
                    lost = chance.choice(needed)
                    course.quizzes.append(Quiz(question, [], desk.graph, hidden=f"{lost.holder.name}.{lost.name}"))
            if not (earlier := (form, rows))[0]:
                break
    return list(courses.values())


def _translated(desk: Desk, sql: str, dialects: Sequence[str]) -> Json:
    for dialect in dialects[:-1]:
        with suppress(UnsayableError):
            return desk.from_sql(sql, dialect)
    return desk.from_sql(sql, dialects[-1])


def spider_courses(graph: Path, dialogues: Sequence[Sequence[Turn]], vocabulary: Vocabulary) -> list[Course]:
    return at_desk(graph, vocabulary, lambda desk: _courses(desk, graph.stem, dialogues, True, ["sqlite"]))


def _planted(
    path: Path,
    tables: dict[str, SavedTable],
    dialogues: Sequence[Sequence[Turn]],
    vocabulary: Vocabulary,
    *dialects: str,
) -> list[Course]:
    statements = (turn.sql for turns in dialogues for turn in turns)
    plant(tables, sought(statements, tables, dialects[0]), random.Random(path.stem))
    courses = at_desk(
        save_tables(path, tables), vocabulary, lambda desk: _courses(desk, "", dialogues, False, dialects)
    )
    path.unlink()
    for course in courses:
        course.graph, course.quizzes = "planted", []
    return courses


def _declared(ddl: str) -> dict[str, SavedTable]:
    """As far as SQLite takes its statements."""
    tables: dict[str, SavedTable] = {}
    with closing(sqlite3.connect(":memory:")) as connection:
        for statement in re.split(r";\s*(?=(?i:CREATE|INSERT))", ddl):
            with suppress(sqlite3.Error, OverflowError):
                connection.execute(statement)
        names = [
            name
            for (name,) in connection.execute(
                "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
            )
        ]
        for name in names:
            columns = connection.execute("SELECT name, type, pk FROM pragma_table_info(?)", [name]).fetchall()
            table = tables[name] = SavedTable(
                {column: kind for column, kind, _ in columns}, [c for c, _, key in columns if key]
            )
            table.rows = [
                dict(zip(table.columns, row, strict=True)) for row in connection.execute(f'SELECT * FROM "{name}"')
            ]
        spelt = {name.lower(): name for name in names}
        for name in names:
            for parent, column, referred in connection.execute(
                'SELECT "table", "from", "to" FROM pragma_foreign_key_list(?)', [name]
            ):
                known = tables[spelt[parent.lower()]] if parent.lower() in spelt else SavedTable({})
                if to := next(
                    (each for each in known.columns if each.lower() == (referred or [*known.key, ""][0]).lower()), None
                ):
                    tables[name].references[column] = spelt[parent.lower()], to
    return tables


def bird_courses(schema: Json, cases: Sequence[Json], folder: Path, vocabulary: Vocabulary) -> list[Course]:
    dialogues = [[Turn("BIRD", case["question"], case["query"])] for case in cases]
    return _planted(
        folder / f"bird-{schema['database']}.sqlite", _declared(schema["ddl"]), dialogues, vocabulary, "sqlite"
    )


def gretel_courses(cases: Sequence[Json], path: Path, vocabulary: Vocabulary) -> Iterator[Course]:
    """Each has a schema of its own, so a few share a database, which gives the reader other tables to pass over."""
    waiting = [(case, _declared(case["ddl"])) for case in cases]
    while waiting:
        tables: dict[str, SavedTable] = {}
        dialogues: list[list[Turn]] = []
        for case, own in waiting[:_TABLES_TOGETHER]:
            if not dialogues or {*map(str.lower, own)}.isdisjoint(map(str.lower, tables)):
                waiting.remove((case, own))
                tables |= own
                dialogues.append([Turn("gretel", case["question"], case["query"])])
        if tables:
            yield from _planted(path, tables, dialogues, vocabulary, "mysql", "postgres", "sqlite")


def chase_courses(schema: Json, cases: Sequence[Json], path: Path, vocabulary: Vocabulary) -> list[Course]:
    names, columns = schema["table_names_original"], schema["column_names_original"]
    tables = {name: SavedTable({}) for name in names}
    for (table, column), kind in zip(columns[1:], schema["column_types"][1:], strict=True):
        tables[names[table]].columns[column] = "INTEGER" if kind == "number" else "TEXT"
    for table, column in (columns[number] for number in schema["primary_keys"]):
        tables[names[table]].key = [column]
    for (table, column), (parent, referred) in ((columns[a], columns[b]) for a, b in schema["foreign_keys"]):
        tables[names[table]].references[column] = names[parent], referred
    dialogues = [[Turn("CHASE", turn["question"], turn["query"]) for turn in case["turns"]] for case in cases]
    return _planted(path, tables, dialogues, vocabulary, "sqlite")
