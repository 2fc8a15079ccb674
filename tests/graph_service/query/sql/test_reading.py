import re
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest

from graph_service.query.engine import Evaluation
from graph_service.query.sql import read_sql
from jev_graph import Edge, InvalidArgumentError, Node
from jev_graph.v1 import query_pb2 as pb
from tests.support.graphs import store


def statements(name):
    return Path(__file__).with_name(f"{name}.sql").read_text().splitlines()


def plain(cell):
    if isinstance(cell, int | float | Decimal):
        return f"{float(cell):.9g}"
    text = cell.name if isinstance(cell, Node) else cell.isoformat() if isinstance(cell, date) else str(cell)
    return re.sub(r"(?<=\d)T(?=\d)", " ", text).removesuffix(" 00:00:00")


async def rows(graph, sql, dialect=""):
    table = await graph.table(await read_sql(sql, dialect, graph, periods=False), 1_000)
    return [[*map(plain, row)] for row in table.rows]


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [(dialect, sql) for dialect in ("sqlite", "duckdb") for sql in (*statements("both"), *statements(dialect))],
)
async def test_a_statement_gives_the_rows_that_its_own_database_does(dialect, sql, club, databases):
    expected = [[*map(plain, row)] for row in databases[dialect].execute(sql).fetchall()]
    assert expected
    assert sorted(await rows(club, sql, dialect)) == sorted(expected)


@pytest.mark.parametrize(
    ("dialect", "sql", "expected"),
    [
        ("postgres", "SELECT to_char(played, 'YYYY-MM FMDay'), 7 / 2 FROM games WHERE id = 3", ["2024-04 Sunday", "3"]),
        ("postgres", "SELECT name FROM players ORDER BY age DESC LIMIT 1", ["Dan_1"]),
        (
            "mysql",
            "SELECT datediff(played, '2024-04-01'), dayofweek(played), 7 / 2 FROM games WHERE id = 3",
            ["6", "1", "3.5"],
        ),
        (
            "mysql",
            'SELECT date_format(date_sub(joined, INTERVAL 1 DAY), "%d %M") FROM players WHERE name LIKE "ben"',
            ["28 February"],
        ),
        (
            "trino",
            "SELECT date_diff('day', played, TIMESTAMP '2024-04-09 14:00'), day_of_week(played) FROM games "
            "WHERE id = 3",
            ["1", "7"],
        ),
    ],
)
async def test_other_dialects(dialect, sql, expected, club):
    assert await rows(club, sql, dialect) == [expected]


@pytest.mark.parametrize(
    ("sql", "said"),
    [
        ("DELETE FROM teams", "'DELETE', since only a SELECT"),
        ("SELECT 1; DROP TABLE teams", "more than one statement"),
        ("WITH x AS (DELETE FROM teams) SELECT 1", "DELETE"),
        ("SELECT * INTO copy FROM teams", "INTO"),
        ("WITH RECURSIVE x AS (SELECT 1) SELECT * FROM x", "RECURSIVE"),
        ("SELECT * FROM teams FULL JOIN games USING (id)", "FULL JOIN"),
        ("SELECT * FROM pragma_table_info('teams')", "a function in FROM"),
        ("SELECT * FROM sqlite_master", "unknown table 'sqlite_master'"),
        ("SELECT * FROM other.teams", "unknown table 'other.teams'"),
        ("SELECT load_extension('x')", "the function 'load_extension'"),
        ("SELECT nme FROM teams", "did you mean 'name'"),
        ('SELECT "nme" FROM teams', "did you mean 'name'"),
        ("SELECT name FROM teams, games", "several tables have the column 'name'"),
        ("SELECT name, count(*) FROM players GROUP BY town", "the column 'name', which is neither aggregated"),
        ("SELECT 1 FROM teams WHERE id > (SELECT age FROM players)", "several values"),
        ("SELECT (SELECT name FROM players WHERE team_id = t.id) FROM teams t", "several values"),
        ("SELECT date(played, '+1 month') FROM games", "SQLite's months"),
        ("SELECT CAST(name AS INTEGER) FROM teams", "text that is no number"),
        ("SELECT sum(id) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING) FROM teams", "1 FOLLOWING"),
        ("SELECT name FROM teams WHERE", "does not parse as sqlite at line 1"),
        ("SELECT " + "(" * 2_000 + "1" + ")" * 2_000, "levels of brackets"),
        ("SELECT 1 a0, " + ", ".join(f"a{n} + a{n} a{n + 1}" for n in range(60)), "too large"),
    ],
    ids=lambda value: value[:40],
)
async def test_what_cannot_be_said_exactly_is_refused_by_name(sql, said, club):
    with pytest.raises(InvalidArgumentError, match=re.escape(said)):
        await rows(club, sql)


async def test_joins_along_keys_are_steps(club):
    sql = """SELECT sum(goals) FROM teams t JOIN players p ON t.id = p.team_id AND t.town = p.town
             LEFT JOIN appearances a ON a.player_id = p.id GROUP BY p.team_id"""
    query = await read_sql(sql, "", club)
    steps = [(step.start, *step.types, step.end, step.edge, step.optional) for step in query.match.steps]
    assert steps == [("players", "team", "teams", "", False), ("players", "appearances", "games", "appearances", True)]
    assert (query.where.equal.left.property.key, [key.variable for key in query.group_by]) == ("town", ["teams"])


async def test_the_plainest_query_is_made(club):
    sql = """SELECT date_trunc('month', CAST(joined AS DATE)), sum(CASE WHEN active THEN age END),
                    1.0 * sum(age) / nullif(CAST(count(*) AS DOUBLE), 0) FROM players GROUP BY ALL"""
    month, conditional, ratio = (column.value for column in (await read_sql(sql, "duckdb", club)).columns)
    assert (month.period.unit, month.period.of.property.key) == (pb.TIME_UNIT_MONTH, "joined")
    assert (conditional.sum.of.property.key, conditional.sum.where.equal.left.property.key) == ("age", "active")
    assert (ratio.divide.left.WhichOneof("kind"), ratio.divide.right.WhichOneof("kind")) == ("sum", "count")


async def test_in_a_graph_labels_and_relation_types_are_tables():
    people = [
        Node(name.lower(), ("Person",), name, properties={"born": year}) for name, year in (("Ada", 1980), ("Bo", 1990))
    ]
    firm = Node("f", ("Firm",), "Fable", properties={"id": 7})
    graph = await Evaluation.of(opened := store(*people, firm, Edge("", "WORKS_AT", "ada", "f", {"since": 2020})))
    assert await rows(graph, "SELECT * FROM person WHERE id = 'bo'") == [["Bo", "Bo", "1990"]]
    assert await rows(graph, "SELECT * FROM works_at") == [["Ada", "Fable", "2020"]]
    joined = "FROM Person p LEFT JOIN WORKS_AT w ON w.src = p.id LEFT JOIN Firm f ON f._id = w.dst"
    assert await rows(graph, f"SELECT p.name, w.since, f.id {joined}") == [["Ada", "2020", "7"], ["Bo", "None", "None"]]
    counted = "SELECT f.name, count(*) FROM WORKS_AT w JOIN Firm f ON f._id = w.dst GROUP BY w.dst"
    assert await rows(graph, counted) == [["Fable", "1"]]
    await opened.close()
