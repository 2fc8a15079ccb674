"""Values that a database has a type of its own for, or that people keep in the wrong one."""

import pytest

from graph_service.conformance.queries import Asker
from graph_service.query.dates import Clock
from graph_service.query.engine import Evaluation
from jev_graph.query import count, match, node
from jev_graph_app import Session
from tests.support.random_queries import Unpushed
from tests.support.sql_servers import duckdb_sample, sqlite_sample

row = node("t")
rows = match(row)


async def asked(store, query, zone="UTC", pushed=True):
    """The database runs it if `pushed`, and the reference evaluator agrees."""
    own = await Evaluation.of(store, clock=Clock.read("", zone))
    checked = await own.checked(query.to_message())
    assert (await store.push_down(checked.query, 9) is not None) or not pushed
    found = await Asker(own).rows(query)
    assert found == await Asker(Evaluation(Unpushed(store), own.profile, clock=own.clock)).rows(query)
    return found


@pytest.fixture
def sample_of(request, tmp_path):
    return lambda kind: duckdb_sample(tmp_path / "d") if kind == "duckdb" else request.getfixturevalue(kind).sample()


async def test_epochs_offsets_commas_and_sums_on_every_database(new_database, opened):
    columns = "id integer PRIMARY KEY, created_at bigint, paid_on integer, said varchar(40)"
    columns += ", amount varchar(20), fee decimal(8, 2)"
    given = [
        (1, 1706752800_000, 45322, "2024-02-01T02:00Z", "0,10", 0.1),
        (2, 1706761800_500, 45323, "2024-01-31T23:30-05:00", "1.250,20", 0.2),
        (3, 0, None, "2024-02-01 05:00:00.5+0530", None, None),
        (4, None, None, "2024-01-31 20:00-08", None, None),
        (5, None, None, "2024-01-05", None, None),
    ]
    sample = new_database().fill({"t": (columns, given)})
    store, created, said = opened(sample), row["created_at"], row["said"]
    assert await asked(store, rows.where(created > "2024-02-01T02:00Z").returns(created, row["paid_on"])) == [
        ["2024-02-01T04:30:00", "2024-02-01"]
    ]
    assert await asked(store, rows.returns(row["id"], said.hour()).order_by(said)) == [
        [5, 0],
        [3, 23],
        [1, 2],
        [4, 4],
        [2, 4],
    ]
    assert await asked(store, rows.returns(row["amount"].sum(), row["fee"].sum())) == [[1250.3, 0.3]]
    in_january = rows.returns(count(where=created == "2024-01"), count(where=said == "2024-01"))
    assert await asked(store, in_january, "America/New_York", pushed=sample.kind != "mysql") == [[2, 5]]


def test_in_sql_an_epoch_is_the_number_that_the_database_holds(tmp_path):
    sample = sqlite_sample(tmp_path / "d").fill({"t": ("created_at INTEGER", [(1700481600,), (1705320000,)])})
    with Session(sample.source, decider="rules") as session:
        for sql in (
            "SELECT max(created_at) - min(created_at), avg(created_at), max(created_at) / 86400 FROM t",
            "SELECT strftime('%Y', created_at, 'unixepoch'), created_at FROM t WHERE created_at > 1700481600",
        ):
            assert [*map(tuple, session.query(sql).rows)] == sample.run(sql)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["postgres", "duckdb"])
async def test_intervals_enums_zones_and_infinity(kind, sample_of, opened):
    sample = sample_of(kind)
    sample.run(
        "CREATE TYPE urgency AS ENUM ('low', 'it''s fine', 'high', 'unused')",
        "CREATE TABLE t (id int PRIMARY KEY, took interval, level urgency, seen timestamptz, ends date)",
        """INSERT INTO t VALUES (1, '10 days', 'high', '2024-01-31 23:30-05', 'infinity'),
           (2, '9 days 23:00:00', 'low', '2024-02-01 02:00+00', '2024-06-01'),
           (3, '1 year 2 months', 'it''s fine', '2024-02-01 09:00+00', '-infinity'),
           (4, NULL, NULL, NULL, 'infinity')""",
    )
    store, ids, client = opened(sample), rows.returns(row["id"]), sample.client()
    for column in ("took", "level", "seen", "ends"):
        found = await asked(store, ids.order_by(row[column]).where(row["id"] < 4))
        assert [*map(tuple, found)] == client(f"SELECT id FROM t WHERE id < 4 ORDER BY {column}")
    assert await asked(store, rows.returns(row["level"].greatest(), row["took"].least(), row["took"].sum())) == [
        ["high", "9 days 23:00:00", (19 + 23 / 24 + 365.25 * 14 / 12) * 86_400]
    ]
    assert await asked(store, ids.where(row["level"] > "low", row["took"] > "239 hours")) == [[1], [3]]
    assert await asked(store, ids.where(row["ends"] > "2030")) == [[1], [4]]
    assert await asked(store, ids.where(row["seen"] == "2024-01"), "America/New_York") == [[1], [2]]
    assert await asked(store, ids.where(row["seen"] > "2024-02-01 10:30"), "Asia/Tokyo") == [[1], [2], [3]]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["mariadb", "mysql"])
async def test_bits_small_numbers_enums_shapes_and_zero_dates(kind, sample_of, opened):
    sample = sample_of(kind)
    sample.run(
        "SET sql_mode = '', time_zone = '+00:00'",
        """CREATE TABLE t (id int PRIMARY KEY, paid bit(1), mask bit(12), stars tinyint(1), live boolean,
           level enum('low', 'mid', 'high'), place point, born date, seen timestamp NULL, duration time)""",
        """INSERT INTO t VALUES (1, 1, 2049, 5, 1, 'high', point(1, 2), '0000-00-00', '2024-02-01 02:00', '100:00:00'),
           (2, 0, 3, 1, 0, 'low', NULL, '0000-00-00', '0000-00-00', '99:00:00'),
           (3, 1, 0, 0, 1, 'mid', NULL, '1990-05-01', '2024-02-01 09:00', NULL)""",
    )
    store, ids = opened(sample), rows.returns(row["id"])
    shown = [row[name] for name in ("paid", "mask", "stars", "live", "place")]
    assert await asked(store, rows.where(row["id"] == 1).returns(*shown)) == [[True, 2049, 5, True, "POINT(1 2)"]]
    sums = rows.where(row["paid"] == True).returns(row["mask"].sum(), row["stars"].sum())  # noqa: E712
    assert [*map(tuple, await asked(store, sums))] == sample.run("SELECT sum(mask), sum(stars) FROM t WHERE paid")
    assert [*map(tuple, await asked(store, ids.order_by(row["level"])))] == sample.run(
        "SELECT id FROM t ORDER BY level"
    )
    assert await asked(store, rows.returns(row["born"].least(), count(row["born"]))) == [["1990-05-01", 1]]
    assert await asked(store, rows.returns(row["duration"].greatest()), pushed=False) == [["100:00:00"]]
    assert await asked(store, ids.where(row["seen"] == "2024-01"), "America/New_York", pushed=False) == [[1]]
    sample.run("UPDATE t SET live = 7 WHERE id = 2")
    assert (await store.get_nodes(["t:2"]))["t:2"].properties["live"] == 7
