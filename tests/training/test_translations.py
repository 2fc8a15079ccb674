import json
import sqlite3
from contextlib import closing

import pytest

from jev_graph_app import Session
from training import from_cypher
from training.from_sql import UntranslatableError, translate
from training.from_sql.measuring import mapping_of, measure
from training.gold import agrees

CLUB = """
CREATE TABLE teams (id INTEGER PRIMARY KEY, name TEXT, town TEXT);
CREATE TABLE players (id INTEGER PRIMARY KEY, name TEXT, town TEXT, age INTEGER, fee TEXT, team_id REFERENCES teams);
CREATE TABLE games (id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE appearances (
    player_id INTEGER REFERENCES players, game_id INTEGER REFERENCES games, goals INTEGER,
    PRIMARY KEY (player_id, game_id)
);
INSERT INTO teams VALUES (1, 'Owls', 'Leeds'), (2, 'Foxes', 'York'), (3, 'Hares', 'Hull');
INSERT INTO players VALUES
    (1, 'Ada', 'York', 31, '900', 1), (2, 'Ben', 'Leeds', 24, '1000', 1),
    (3, 'Cleo', 'York', 28, '80', 2), (4, 'Dan', 'Bath', NULL, '75', 2);
INSERT INTO games VALUES (1, 'Opener'), (2, 'Final');
INSERT INTO appearances VALUES (1, 1, 2), (1, 2, 1), (3, 2, 4);
"""


@pytest.fixture(scope="module")
def club(tmp_path_factory):
    path = tmp_path_factory.mktemp("club") / "club.sqlite"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(CLUB)
    return path


@pytest.fixture(scope="module")
def mapping(club):
    return mapping_of(club)


@pytest.fixture(scope="module")
def session(club):
    with Session(club, decider="rules") as session:
        yield session


def rows_of(database, sql):
    with closing(sqlite3.connect(database)) as connection:
        return connection.execute(sql).fetchall()


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT p.name FROM players p JOIN teams t ON t.id = p.team_id WHERE t.name = 'Owls'",
        "SELECT p.name, t.name FROM players p JOIN teams t ON t.town = p.town",
        "SELECT sum(goals), count(*) FROM appearances",
        "SELECT p.name, count(*) FROM players p JOIN appearances a ON a.player_id = p.id GROUP BY a.player_id",
        "SELECT name FROM players WHERE name LIKE 'a%' OR name LIKE '%EO'",
        "SELECT name FROM players WHERE name NOT LIKE '%a%' AND age BETWEEN 20 AND 25",
        "SELECT name FROM teams WHERE id NOT IN (SELECT team_id FROM players)",
        "SELECT name FROM players WHERE age > (SELECT age FROM players WHERE name = 'Cleo')",
        "SELECT name FROM players WHERE team_id = (SELECT id FROM teams WHERE name = 'Foxes')",
        "SELECT name, max(age) FROM players",
        "SELECT name, min(age), team_id FROM players GROUP BY team_id",
        "SELECT name, max(id) FROM players GROUP BY age",
        "SELECT town, count(*) AS n FROM players GROUP BY 1 ORDER BY n DESC LIMIT 1",
        "SELECT town FROM teams EXCEPT SELECT town FROM players",
        "SELECT * FROM players WHERE age IS NULL",
    ],
)
def test_a_translation_gives_the_rows_that_sqlite_does(sql, club, mapping, session):
    expected = rows_of(club, sql)
    assert expected
    assert agrees(session.query(translate(sql, mapping)), expected)


def test_a_join_along_a_foreign_key_is_a_step_and_any_other_is_an_equality(mapping):
    query = translate("SELECT p.name FROM teams t JOIN players p ON t.id = p.team_id AND t.town = p.town", mapping)
    assert [(step.start, *step.types, step.end) for step in query.match.steps] == [("player", "team", "team")]
    assert query.where.equal.left.property.key == "town"


def test_a_link_table_alone_is_a_step_with_an_edge_variable(mapping):
    query = translate("SELECT sum(goals) FROM appearances GROUP BY game_id", mapping)
    assert [(step.start, step.edge, step.end) for step in query.match.steps] == [("player", "appearance", "game")]
    assert [key.variable for key in query.group_by] == ["game"]


def test_a_double_quoted_word_is_text_unless_it_is_a_column(mapping):
    test = translate('SELECT name FROM teams WHERE "TOWN" = "York"', mapping).where.equal
    assert (test.left.property.key, test.right.text) == ("town", "York")


def test_sql_that_no_query_says_is_not_guessed_at(mapping):
    with pytest.raises(UntranslatableError, match="wildcard"):
        translate("SELECT name FROM players WHERE name LIKE 'A%a'", mapping)


def test_each_miss_is_given_its_cause(club):
    causes = {
        "SELECT count(*) FROM teams": "",
        "SELECT name FROM players ORDER BY fee DESC LIMIT 1": "differs: numbers in text compare as numbers",
        "SELECT name FROM players ORDER BY age LIMIT 1": "differs: missing values come last",
        "SELECT name FROM players ORDER BY team_id LIMIT 1": "differs: ties at a limit are kept",
        "SELECT name, count(*) FROM players GROUP BY team_id": "differs: a bare column splits its group",
        "SELECT count(*) FROM (SELECT town FROM teams)": "lacks: a sub-query in FROM",
        "SELECT avg(name) FROM teams": "refused: TYPE_MISMATCH",
    }
    questions = club.with_name("questions.jsonl")
    cases = [{"graph": club.name, "query": sql, "rows": rows_of(club, sql)} for sql in causes]
    questions.write_text("\n".join(map(json.dumps, cases)))
    assert {result.sql: result.cause for result in measure(questions)} == causes


def test_a_cypher_path_does_not_come_back_along_its_own_edge(session):
    cypher = 'MATCH (a:players WHERE a.name = "Ada")-[:team]-(t:teams)-[:team]-(b:players)\nRETURN b.name'
    assert agrees(session.query(from_cypher.translate(cypher)), [["Ben"]])


def test_cypher_counts_distinct_nodes(session):
    cypher = "MATCH (p:players)-[:appearances]-(g:games)\nRETURN COUNT(DISTINCT p)"
    assert agrees(session.query(from_cypher.translate(cypher)), [[2]])
