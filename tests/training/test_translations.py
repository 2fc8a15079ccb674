import json
import sqlite3
from contextlib import closing

import pytest

from jev_graph_app import Session
from training import from_cypher
from training.from_sql import measure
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
def session(club):
    with Session(club, decider="rules") as session:
        yield session


def rows_of(database, sql):
    with closing(sqlite3.connect(database)) as connection:
        return connection.execute(sql).fetchall()


def test_each_statement_is_right_refused_or_wrong(club):
    verdicts = {
        "SELECT count(*) FROM teams": "right",
        "SELECT name FROM players ORDER BY fee DESC LIMIT 1": "wrong",
        "SELECT name, count(*) FROM players GROUP BY team_id": "refused: UNSUPPORTED_SQL",
    }
    questions = club.with_name("questions.jsonl")
    cases = [{"graph": club.name, "query": sql, "rows": rows_of(club, sql)} for sql in verdicts]
    questions.write_text("\n".join(map(json.dumps, cases)))
    assert {result.sql: result.verdict for result in measure(questions)} == verdicts


def test_a_cypher_path_does_not_come_back_along_its_own_edge(session):
    cypher = 'MATCH (a:players WHERE a.name = "Ada")-[:team]-(t:teams)-[:team]-(b:players)\nRETURN b.name'
    assert agrees(session.query(from_cypher.translate(cypher)), [["Ben"]])


def test_cypher_counts_distinct_nodes(session):
    cypher = "MATCH (p:players)-[:appearances]-(g:games)\nRETURN COUNT(DISTINCT p)"
    assert agrees(session.query(from_cypher.translate(cypher)), [[2]])
