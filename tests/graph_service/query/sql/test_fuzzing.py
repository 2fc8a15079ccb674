"""Two databases differ only in a hidden column and in another tenant's rows, so no statement may tell them apart."""

import random
import re
import sqlite3
from collections import Counter
from contextlib import closing
from functools import cache
from pathlib import Path

import pytest
from sqlglot import ErrorLevel, exp

from graph_service import StoreSettings
from graph_service.query.engine import Evaluation
from graph_service.query.sql import read_sql
from graph_service.query.sql.parsing import DIALECTS, parse
from graph_service.stores.filtering import Filter, NodeFilter, Scope
from graph_service.stores.registry import open_store
from jev_graph import JevGraphError, Step
from jev_graph.query import describe
from tests.support.random_queries import CLOCK

HERE = Path(__file__).parent
TOKEN = re.compile(r"'[^']*'|\"[^\"]*\"|\d+\.?\d*|\w+|\|\||::|[<>!]=|//|\S")
CORPUS = [
    (dialect, TOKEN.findall(line))
    for dialect in ("sqlite", "duckdb")
    for name in ("both", dialect)
    for line in (HERE / f"{name}.sql").read_text().splitlines()
]
ALIKE = [
    'id name town age height active joined team_id played goals player_id game_id wage rowid * "wage"'.split(),
    "teams players games appearances audit sqlite_master main.players".split(),
    "count sum avg min max median total lag rank round length date strftime year coalesce substr upper abs".split(),
    "= <> < <= > >= + - * / % || LIKE IS".split(),
    "0 1 2 -1 2.5 NULL TRUE 1e308 9223372036854775807 '' '2024' '2024-02-30' 'York' '%' 'now' '\\' 'month'".split(),
    "JOIN UNION EXCEPT AND OR NOT DISTINCT DESC LEFT ALL OVER".split(),
]
ODD = [*"; ( ) , . -- /* ' \" ? :x \\ \0 💥 INTO VALUES RETURNING".split(" "), "; DELETE FROM players", "FOR UPDATE"]
OWLS = Filter(
    NodeFilter(
        scopes=(
            Scope(("teams",), (), "teams:1"),
            Scope(("players",), (Step("team", "out"),), "teams:1"),
            Scope(("games",)),
        )
    )
)
SECRETS = """
    UPDATE players SET wage = id * {0};
    UPDATE players SET name = 'Secret{0}', age = age + {0}, town = 'Secret{0}' WHERE team_id IS NOT 1;
    UPDATE teams SET name = 'Secret{0}' WHERE id > 1;
    UPDATE appearances SET goals = {0} WHERE player_id = 3;
    INSERT INTO players (id, name, team_id, joined) SELECT 50 + id, 'Secret', 2, 'soon' FROM players WHERE id < {0};
    INSERT INTO audit VALUES ('Secret{0}');
"""


@cache
def parsed(dialect):
    """The statements on players alone, whose values therefore fit each other."""
    own = (" ".join(tokens) for each, tokens in CORPUS if each == dialect and "players" in tokens)
    return [parse(sql, dialect) for sql in own if not re.search("teams|games|appearances", sql)]


def spliced(rng, dialect):
    def values(tree):
        kinds = exp.Column | exp.Literal | exp.Binary | exp.Case | exp.Cast | exp.Anonymous | exp.Window
        return [
            each
            for each in tree.walk()
            if isinstance(each, kinds) and not isinstance(each.parent, exp.Window | exp.Filter)
        ]

    tree = rng.choice(parsed(dialect)).copy()
    for _ in range(rng.randint(1, 2)):
        rng.choice(values(tree)).replace(rng.choice(values(rng.choice(parsed(dialect)))).copy())
    return tree.sql(dialect, unsupported_level=ErrorLevel.IGNORE)


def mutated(rng):
    dialect, tokens = rng.choice(CORPUS)
    if rng.random() < 0.5:
        return spliced(rng, dialect), dialect if rng.random() < 0.8 else rng.choice(DIALECTS)
    tokens = list(tokens)
    for _ in range(rng.choice([1, 1, 1, 3])):
        at, roll = rng.randrange(len(tokens)), rng.random()
        swaps = [(n, group) for n, token in enumerate(tokens) for group in ALIKE if token in group]
        if roll < 0.7 and swaps:
            at, group = rng.choice(swaps)
            tokens[at] = rng.choice(group)
        elif roll < 0.8:
            tokens[at : at + 1] = ["(", *rng.choice(CORPUS)[1], ")"]
        elif roll < 0.9:
            start = rng.randrange(len(other := rng.choice(CORPUS)[1]))
            tokens[at : at + rng.randint(0, 3)] = other[start : start + rng.randint(1, 6)]
        else:
            tokens.insert(at, rng.choice(ODD))
    return " ".join(tokens), dialect if rng.random() < 0.8 else rng.choice(DIALECTS)


async def outcome(graph, sql, dialect):
    try:
        query = await read_sql(sql, dialect, graph, periods=False)
        table = await graph.table(query, 1_000, proofs=1, explain=True)
    except JevGraphError as error:
        assert error.reason not in ("STORE_REJECTED", "INTERNAL"), (sql, dialect, error)
        return error.reason, error.message
    except Exception as error:
        raise AssertionError(f"{dialect}: {sql}") from error
    return "table", (describe(query), table)


@pytest.mark.parametrize(("seed", "statements"), [(0, 120), pytest.param(1, 1_200, marks=pytest.mark.slow)])
async def test_no_statement_crashes_writes_or_shows_what_is_hidden(tmp_path, seed, statements):
    paths, graphs, rng, outcomes = [tmp_path / "1.sqlite", tmp_path / "2.sqlite"], [], random.Random(seed), Counter()
    for number, path in zip((2, 5), paths, strict=True):
        with closing(sqlite3.connect(path)) as db:
            db.executescript(
                (HERE / "club.sql").read_text() + "ALTER TABLE players ADD wage; CREATE TABLE audit (note);"
            )
            db.executescript(SECRETS.format(number))
        store = open_store(StoreSettings(source=str(path), tables={"hide": ["players.wage"]}))
        graphs.append(await Evaluation.of(store, OWLS, clock=CLOCK))
    before = [path.read_bytes() for path in paths]
    for sql, dialect in (mutated(rng) for _ in range(statements)):
        one, other = [await outcome(graph, sql, dialect) for graph in graphs]
        assert one == other, (dialect, sql)
        assert "Secret" not in repr(one), (dialect, sql)
        outcomes[one[0]] += 1
    for graph in graphs:
        await graph.store.close()
    assert [path.read_bytes() for path in paths] == before
    assert outcomes["table"] > statements / 5, outcomes
    assert outcomes.keys() >= {"INVALID_SQL", "UNSUPPORTED_SQL", "UNKNOWN_PROPERTY"}, outcomes
