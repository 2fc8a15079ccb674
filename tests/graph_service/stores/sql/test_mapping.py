"""Schemas as people really have them."""

import pytest

from graph_service import EdgeRead, NodeFilter, Search
from graph_service.conformance.queries import Asker
from graph_service.stores import all_nodes
from graph_service.stores.sql.schema.tables import Column, ForeignKey, Table
from graph_service.stores.sql.schema.wording import name_columns, noun, relation_name
from jev_graph import JevGraphError, Step
from jev_graph.query import count, edge, match, node
from tests.support.sql_servers import duckdb_sample, sqlite_sample


@pytest.fixture
def lite(tmp_path):
    return sqlite_sample(tmp_path / "mine.sqlite")


def relations(store):
    return sorted((way.src.label, way.type, way.dst.label) for way in store.mapping.ways)


async def nodes(store):
    return {each.id: each async for each in all_nodes(store)}


async def test_keys_of_every_shape_become_ids_and_edges(new_database, opened):
    sample = new_database()
    order, group = sample.name("order"), sample.name("group")
    to_people = "FOREIGN KEY (buyer_id) REFERENCES people (id), FOREIGN KEY (seller_id) REFERENCES people (id)"
    sample.fill(
        {
            "people": (
                "id integer PRIMARY KEY, first_name text, last_name text",
                [(1, "Ann", "Lee"), (2, None, "Okoye")],
            ),
            "order": (
                f"id integer PRIMARY KEY, buyer_id integer, seller_id integer, {group} text, {to_people}",
                [(10248, 1, 2, "a"), (10249, 1, None, "a")],
            ),
            "line": (
                "order_id integer, place varchar(9), PRIMARY KEY (order_id, place),"
                f" FOREIGN KEY (order_id) REFERENCES {order} (id)",
                [(10248, "a,b"), (10248, "5%")],
            ),
            "log": ("said varchar(9)", [("same",), ("same",)]),
        }
    ).run(f"CREATE VIEW unsold AS SELECT {group} FROM {order} WHERE seller_id IS NULL")
    store = opened(sample)
    assert relations(store) == [("line", "order", "order"), ("order", "buyer", "people"), ("order", "seller", "people")]
    found = await nodes(store)
    assert [found[i].name for i in ("people:1", "people:2", "order:10248")] == ["Ann Lee", "Okoye", "order 10248"]
    assert {"line:10248,a%2Cb", "line:10248,5%25"} < found.keys() == (await store.get_nodes(list(found))).keys()
    assert found["order:10249"].properties == {"id": 10249, "buyer_id": 1, "seller_id": None, "group": "a"}
    assert {each.id for each in await store.find_named(["Order 10248", "order 1", "ann lee"])} == {
        "order:10248",
        "people:1",
    }
    ask, log, unsold = await Asker.of(store), node("log"), node("unsold")
    assert await ask.rows(match(log).returns(count(), count(log, distinct=True))) == [[2, 2]]
    assert await ask.rows(match(unsold).returns(unsold, unsold["group"])) == [["unsold 1", "a"]]


async def test_values_of_every_type_are_read_and_compared(new_database, opened):
    sample = new_database()
    blob, single = {"postgresql": ("bytea", "real"), "mysql": ("mediumblob", "float")}.get(
        sample.kind, ("blob", "real")
    )
    columns = f"id integer PRIMARY KEY, cost decimal(8, 2), ratio {single}, due date, seen timestamp NULL, photo {blob}"
    rows = [
        (1, 19.99, 0.1, "2017-08-06", "2017-08-06 13:30:00", b"\x00\xff"),
        (2, 5, 2.5, "2018-01-02", None, b"x" * 3_000_000),
    ]
    store, thing = opened(sample.fill({"thing": (columns, rows)})), node("thing")
    first, second = (each.properties for each in (await nodes(store)).values())
    assert first == {
        "id": 1,
        "cost": 19.99,
        "ratio": 0.1,
        "due": "2017-08-06",
        "seen": "2017-08-06 13:30:00" + "+00" * (sample.kind == "mysql"),
        "photo": "00ff",
    }
    assert second["photo"] == "78" * 32 + "... (3000000 bytes)"
    tests = thing["cost"] == 19.99, thing["ratio"] == 0.1, thing["due"] < "Jan 2018", thing["seen"] == "2017-08-06"
    ask = await Asker.of(store)
    assert await ask.rows(match(thing).where(*tests).returns(thing["due"].year(), thing["seen"].hour())) == [[2017, 13]]
    spans = thing["seen"] - thing["due"], thing["due"] - "2017-08-01"
    assert await ask.rows(match(thing).returns(*spans)) == [[13.5 / 24, 5], [None, 154]]
    assert await ask.rows(match(thing).returns(thing["due"].greatest(), thing["cost"].sum())) == [["2018-01-02", 24.99]]


async def test_careless_sqlite_keys_and_text(lite, opened):
    lite.run(
        "CREATE TABLE Team (id INTEGER PRIMARY KEY, name TEXT COLLATE NOCASE, founded INTEGER)",
        "INSERT INTO Team VALUES (1, 'Owls', 1901), (2, 'OWLS', 1902), (3, CAST(x'4361e9' AS TEXT), 1903)",
        "CREATE TABLE player (code TEXT PRIMARY KEY, team_id TEXT REFERENCES TEAM (ID), old INT REFERENCES Team (gone),"
        " first INT REFERENCES Team (founded), x INT REFERENCES absent (id))",
        "INSERT INTO player VALUES ('a', '1', 2, 1, 1), (NULL, '3', 1, 2, 1), ('c', '99', 3, 3, 1)",
        "CREATE VIEW broken AS SELECT * FROM absent",
        "CREATE VIRTUAL TABLE notes USING fts5(body)",
    )
    store, player, team = opened(lite), node("player"), node("Team")
    keys = {way.type: (way.key.referred, way.key.origin) for way in store.mapping.ways}
    assert keys == {"team": (("id",), "declared"), "old": (("id",), "repaired"), "first": (("id",), "repaired")}
    assert (sorted(store.mapping.nodes), "'broken' is left out" in store.mapping.notes[0]) == (
        ["Team", "notes", "player"],
        True,
    )
    ask = await Asker.of(store)
    assert await ask.rows(match(player.to("team", team)).returns(team)) == [["Ca\ufffd"], ["Owls"]]
    assert await ask.rows(match(player).returns(count(player, distinct=True))) == [[3]]
    assert await ask.rows(match(team).where(team["name"] == "Owls").returns(count())) == [[1]]
    assert await ask.rows(match(team).where(team["name"].contains("CA").ignore_case()).returns(team["id"])) == [[3]]


async def test_text_in_a_sqlite_column_of_numbers_is_compared_as_a_number(lite, opened):
    store, sale = opened(lite.fill({"sale": ("total INTEGER", [(5,), ("1,200",), (2_000,)])})), node("sale")
    ask = await Asker.of(store)
    assert await ask.rows(match(sale).where(sale["total"] < 1_500).returns(sale["total"])) == [[5], ["1,200"]]


async def test_a_grouped_sub_query_sees_the_row_around_it(new_database, opened):
    tables = {"a": ("id integer PRIMARY KEY", [(1,), (2,), (3,)]), "b": ("x integer", [(5,), (5,), (6,)])}
    ask, a, b = await Asker.of(opened(new_database().fill(tables))), node("a"), node("b")
    common = match(b).returns(a["id"]).group_by(b["x"]).having(count() >= a["id"])
    assert await ask.rows(match(a).where(a["id"].among(common)).returns(a["id"])) == [[1], [2]]


async def test_a_link_table_is_edges_only_while_each_row_is_one(lite, opened):
    link = "a_id INT REFERENCES a, b_id INT REFERENCES b, grade INT"
    one = "id INTEGER PRIMARY KEY", [(1,)]
    store = opened(
        lite.fill(
            {"a": one, "b": one, "whole": (link, [(1, 1, 4), (1, 1, 6)]), "loose": (link, [(1, 1, 4), (1, 7, 6)])}
        )
    )
    assert relations(store) == [("a", "whole", "b"), ("loose", "a", "a"), ("loose", "b", "b")]
    ask, taken = await Asker.of(store), edge()
    assert await ask.rows(match(node().to("whole", node(), edge=taken)).returns(count(), taken["grade"].mean())) == [
        [2, 5]
    ]
    assert await ask.rows(match(node("loose")).returns(count())) == [[2]]
    assert "'loose' joins two tables, but its rows are nodes" in store.mapping.notes[0]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["postgres", "duckdb"])
async def test_schemas_comments_lists_and_uuids(kind, request, tmp_path, opened):
    sample = request.getfixturevalue(kind).sample() if kind == "postgres" else duckdb_sample(tmp_path / "d")
    key = "0b0e4a0c-1111-4222-8333-444455556666"
    sample.run(
        "CREATE SCHEMA sales; CREATE SCHEMA old; CREATE TABLE old.client (id int); CREATE TABLE old.gone (id int)",
        "CREATE TABLE sales.client (id uuid PRIMARY KEY, name text, tags text[], score float8, since timestamptz)",
        "CREATE TABLE sales.deal (id int PRIMARY KEY, cid uuid REFERENCES sales.client (id), amt int)",
        "COMMENT ON COLUMN sales.deal.cid IS 'who signed'; COMMENT ON COLUMN sales.deal.amt IS 'value in euros'",
        f"INSERT INTO sales.client VALUES ('{key}', 'Acme', ARRAY['x', 'y'], 'NaN', '2020-01-01 01:00+02')",
        f"INSERT INTO sales.deal VALUES (1, '{key}', 5)",
    )
    store, client = opened(sample, exclude=["old.gone"]), node("sales.client")
    assert (list(store.mapping.nodes), relations(store)) == (
        ["deal", "old.client", "sales.client"],
        [("deal", "client", "sales.client")],
    )
    assert (await store.outline()).glosses == {
        "client": "who signed",
        "deal.cid": "who signed",
        "deal.amt": "value in euros",
    }
    assert list(await store.get_nodes([f"sales.client:{key}", "sales.client:no uuid"])) == [f"sales.client:{key}"]
    query = (
        match(client).where(client["tags"] == "y", client["score"].missing()).returns(client, client["since"].year())
    )
    assert await (await Asker.of(store)).rows(query) == [["Acme", 2019]]


@pytest.mark.slow
async def test_postgres_partitions_odd_values_and_bytes_that_are_no_text(postgres, opened):
    sample = postgres.sample("TEMPLATE template0 ENCODING 'SQL_ASCII' LOCALE_PROVIDER libc LOCALE 'C'")
    sample.run(
        r"""CREATE TYPE mood AS ENUM ('sad', 'glad');
        CREATE TABLE day (name text, code char(4), felt mood, due date, doc jsonb) PARTITION BY LIST (felt);
        CREATE TABLE day_all PARTITION OF day DEFAULT;
        INSERT INTO day VALUES (E'Caf\xe9', 'ab', 'glad', 'infinity', '{"a": 1}')"""
    )
    store, day = opened(sample), node("day")
    (found,) = (await nodes(store)).values()
    assert found.properties == {"name": "Caf\ufffd", "code": "ab", "felt": "glad", "due": "infinity", "doc": {"a": 1}}
    assert await (await Asker.of(store)).rows(
        match(day).where(day["felt"] > "sad", day["code"] == "ab").returns(day)
    ) == [["Caf\ufffd"]]


def staff(sample):
    return sample.fill(
        {
            "staff": (
                "ssn TEXT PRIMARY KEY, name TEXT, salary INT, note TEXT",
                [("078-05-1120", "Ann", 91234, "vermilion")],
            ),
            "pay": ("id INTEGER PRIMARY KEY, staff_ssn TEXT REFERENCES staff, ref INT", [(1, "078-05-1120", 1)]),
            "audit": ("id INTEGER PRIMARY KEY, what TEXT", [(1, "x")]),
        }
    )


async def test_a_hidden_column_is_in_no_read_and_its_edges_stay(lite, opened):
    store, person = opened(staff(lite), hide=["STAFF.ssn", "*.salary", "staff.note"]), node("staff")
    everything = await nodes(store)
    ask = await Asker.of(store)
    table = await ask.table(match(node("pay").to([], person)).returns(person), proofs=1)
    edges = await store.read_edges([EdgeRead(["pay:1"], Step(store.mapping.ways[0].type, "out"), 9)], NodeFilter())
    shown = repr((everything, table, edges, await store.outline(), await store.describe_mapping()))
    assert (table.rows[0][0].name, len(edges[0])) == ("Ann", 1)
    assert not any(secret in shown for secret in ("078", "91234", "vermilion", "salary"))
    assert [*await store.search(Search(["vermilion", "078"], 5)), *await store.find_named(["078-05-1120"])] == []
    with pytest.raises(JevGraphError, match="unknown property 'salary'"):
        await ask.rows(match(person).where(person["salary"] > 1).yes_no())


async def test_the_configuration_overrules_the_mapping(lite, opened):
    own = {"name": ["ref"], "foreign_keys": {"staff_ssn": None, "ref": "audit"}, "relations": {"ref": "checked_in"}}
    store = opened(staff(lite), mapping={"pay": own, "audit": {"key": ["id"]}}, exclude=["staff"])
    assert (relations(store), (await nodes(store))["pay:1"].name) == ([("pay", "checked_in", "audit")], "1")


@pytest.mark.parametrize(
    ("tables", "problem"),
    [
        ({"hide": ["staff.salry"]}, "did you mean 'staff.salary'"),
        ({"exclude": ["audits"]}, "did you mean 'audit'"),
        ({"mapping": {"staf": {}}}, "did you mean 'staff'"),
        ({"mapping": {"pay": {"foreign_keys": {"ref": "audit.nothing"}}}}, "unknown column 'nothing'"),
        ({"mapping": {"pay": {"relations": {"ref": "x"}}}}, "'ref' is no foreign key"),
        ({"mapping": {"pay": {"as_edges": True}}}, "exactly two foreign keys"),
        ({"mapping": {"staff": {"name": ["note"]}}, "hide": ["*.note"]}, "hidden column"),
    ],
)
def test_a_setting_that_fits_nothing_is_refused(lite, tables, problem):
    with pytest.raises(JevGraphError, match=problem):
        staff(lite).open(**tables)


def table(name, *columns):
    return Table(name, name, {column: Column(column, "text") for column in columns}, 1)


@pytest.mark.parametrize(
    ("column", "parent", "referred", "name"),
    [
        ("customer_id", "customers", "id", "customer"),
        ("reports_to", "staff", "id", "reports_to"),
        ("ShipVia", "Shippers", "ShipperID", "ShipVia"),
        ("SupportRepId", "Employee", "EmployeeId", "SupportRep"),
        ("id_owner", "people", "id", "owner"),
        ("Club_ID_2", "club", "Club_ID", "Club_2"),
        ("child_id", "parents", "id", "parent"),
        ("rating_code", "ref_star_ratings", "rating_code", "rating"),
        ("cid", "Categories", "id", "category"),
        ("dept_name", "department", "dept_name", "department"),
    ],
)
def test_a_relation_is_named_for_its_role(column, parent, referred, name):
    assert relation_name(ForeignKey((column,), parent, (referred,)), table("child"), table(parent)) == name


@pytest.mark.parametrize(
    ("columns", "name"),
    [
        (("Title", "FirstName", "LastName"), ("FirstName", "LastName")),
        (("contact_name", "customer_name"), ("customer_name",)),
        (("title", "repeats_name"), ("title",)),
        (("manager_name", "nickname"), ()),
        (("code", "type_description"), ("type_description",)),
        (("repeats_name", "note"), ()),
    ],
)
def test_rows_are_named_by_the_likeliest_columns(columns, name):
    assert name_columns(table("customers", *columns), columns, lambda column: "repeats" not in column) == name


def test_a_table_is_called_by_its_singular():
    names = "OrderDetails", "movies", "addresses", "status", "courses", "companies", "people", "matches"
    assert [noun(table(name)) for name in names] == [
        "order detail",
        "movie",
        "address",
        "status",
        "course",
        "company",
        "person",
        "match",
    ]
