"""What real servers allow, each held against the server's own SQL."""

import pytest

from graph_service import StoreSettings
from graph_service.conformance.queries import Asker
from graph_service.stores import all_nodes
from graph_service.stores.registry import open_store
from jev_graph import JevGraphError
from jev_graph.query import count, match, node
from tests.support.sql_servers import PASSWORD, Sample

pytestmark = pytest.mark.slow


async def counted(store, *parts):
    return [*map(tuple, await (await Asker.of(store)).rows(match(*parts).returns(count())))]


def at(sample, source):
    return Sample(sample.kind, source, None)


async def test_a_key_to_a_table_that_is_not_read_leads_to_no_namesake(postgres, opened):
    sample = postgres.sample()
    sample.run(
        """CREATE SCHEMA sales; CREATE TABLE client (id int PRIMARY KEY);
        CREATE TABLE sales.client (id int PRIMARY KEY);
        CREATE TABLE sales.deal (id int PRIMARY KEY, client_id int REFERENCES public.client);
        INSERT INTO client VALUES (1); INSERT INTO sales.client VALUES (1); INSERT INTO sales.deal VALUES (1, 1)"""
    )
    assert opened(sample, schemas=["sales"]).mapping.ways == []
    assert [way.dst.label for way in opened(sample).mapping.ways] == ["public.client"]


@pytest.mark.parametrize("schema", ["public", "extensions"])
async def test_keys_that_ignore_case_keep_their_edges(postgres, opened, schema):
    sample = postgres.sample()
    sample.run(
        f"""CREATE SCHEMA extensions; CREATE EXTENSION citext SCHEMA {schema};
        CREATE TABLE account (email {schema}.citext PRIMARY KEY);
        CREATE TABLE login (id int PRIMARY KEY, email {schema}.citext REFERENCES account);
        INSERT INTO account VALUES ('Ann@x.org'); INSERT INTO login VALUES (1, 'ann@x.org'), (2, 'Ann@x.org')"""
    )
    by_sql = sample.run(f"SET search_path = public, {schema}", "SELECT count(*) FROM login JOIN account USING (email)")
    assert await counted(opened(sample), node("login").to([], node("account"))) == by_sql == [(2,)]


async def test_a_key_that_is_not_valid_is_not_trusted(postgres, opened):
    sample = postgres.sample()
    sample.run(
        """CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (id int PRIMARY KEY);
        CREATE TABLE pair (a_id int NOT NULL REFERENCES a, b_id int NOT NULL);
        INSERT INTO a VALUES (1); INSERT INTO b VALUES (1); INSERT INTO pair VALUES (1, 1), (1, 9);
        ALTER TABLE pair ADD FOREIGN KEY (b_id) REFERENCES b NOT VALID"""
    )
    assert await counted(opened(sample), node("pair")) == sample.run("SELECT count(*) FROM pair")


async def test_inherited_and_foreign_tables_have_all_their_rows(postgres, opened):
    (rates := postgres.folder / "rates.csv").write_text("EUR,1.1\nGBP,1.3\n")
    sample = postgres.sample()
    sample.run(
        f"""CREATE TABLE city (id int PRIMARY KEY, name text); CREATE TABLE capital (state text) INHERITS (city);
        INSERT INTO city VALUES (1, 'Reno'); INSERT INTO capital VALUES (1, 'Boise', 'ID');
        CREATE EXTENSION file_fdw; CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
        CREATE FOREIGN TABLE rate (code text, usd float8) SERVER files OPTIONS (filename '{rates}', format 'csv')"""
    )
    store, city = opened(sample), node("city")
    names = await (await Asker.of(store)).rows(match(city).returns(city))
    assert [*map(tuple, names)] == sample.run("SELECT name FROM city ORDER BY 1")
    assert await counted(store, node("rate")) == sample.run("SELECT count(*) FROM rate")


async def test_json_is_grouped(postgres, opened):
    sample, doc = postgres.sample(), node("doc")
    sample.run("""CREATE TABLE doc (body json); INSERT INTO doc VALUES ('{"a": 1}'), ('{"a":1}'), ('{}'), (NULL)""")
    found = await (await Asker.of(opened(sample))).rows(match(doc).returns(doc["body"], count()))
    by_sql = sample.run("SELECT CAST(body AS jsonb), count(*) FROM doc GROUP BY 1")
    assert sorted(map(str, map(tuple, found))) == sorted(map(str, by_sql))


@pytest.mark.parametrize("server", ["postgres", "mariadb", "mysql"])
async def test_text_that_latin1_lacks_matches_nothing(server, request, opened):
    latin = "TEMPLATE template0 ENCODING 'LATIN1' LOCALE_PROVIDER libc LOCALE 'C'"
    sample = request.getfixturevalue(server).sample(latin if server == "postgres" else "CHARACTER SET latin1")
    sample.fill({"inn": ("name varchar(20) PRIMARY KEY, price varchar(9)", [("O'Neill's", "£12"), ("Café", "£9")])})
    store, inn = opened(sample), node("inn")
    assert [each.name for each in await store.find_named(["O’Neill’s", "北京", "café"])] in (
        ["O'Neill's", "Café"],
        ["Café", "O'Neill's"],
    )
    assert list(await store.get_nodes(["inn:北京", "inn:Café"])) == ["inn:Café"]
    ask = await Asker.of(store)
    assert await ask.rows(match(inn).where(inn["name"].among(["北京", "Café"])).returns(inn["price"].sum())) == [[9]]


@pytest.mark.parametrize("server", ["postgres", "mariadb", "mysql"])
async def test_a_user_who_may_read_some_columns_gets_those(server, request, opened):
    sample = request.getfixturevalue(server).sample()
    sample.fill({"staff": ("ssn integer PRIMARY KEY, name varchar(9), age integer", [(71, "Al", 30), (72, "Bo", 41)])})
    user, login = ("clerk", "PASSWORD") if server == "postgres" else ("clerk@'127.0.0.1'", "IDENTIFIED BY")
    sample.run(f"CREATE USER {user} {login} '{PASSWORD}'", f"GRANT SELECT (name, age) ON staff TO {user}")
    store, staff = opened(at(sample, sample.source.replace("owner", "clerk"))), node("staff")
    assert [each.properties async for each in all_nodes(store)] == [
        {"name": "Al", "age": 30},
        {"name": "Bo", "age": 41},
    ]
    total = await (await Asker.of(store)).rows(match(staff).returns(staff["age"].sum()))
    assert [*map(tuple, total)] == sample.run("SELECT sum(age) FROM staff")


@pytest.mark.parametrize("server", ["mariadb", "mysql"])
async def test_an_inferred_key_joins_text_of_two_collations(server, request, opened):
    codes = [("AX-1",), ("BX-2",)]
    sample = request.getfixturevalue(server).sample()
    sample.fill(
        {
            "product": ("code varchar(9) COLLATE utf8mb4_unicode_ci PRIMARY KEY", codes),
            "sale": ("product_code varchar(9) COLLATE utf8mb4_general_ci", codes),
        }
    )
    assert await counted(opened(sample), node("sale").to([], node("product"))) == [(2,)]


@pytest.mark.parametrize(("mode", "encrypted"), [("ssl-mode=REQUIRED", True), ("sslMode=disabled", False)])
async def test_the_url_says_whether_to_use_tls(mysql, opened, mode, encrypted):
    sample = mysql.sample().fill({"a": ("id integer", [(1,)])})
    database = opened(at(sample, f"{sample.source}?{mode}"))._database
    status = await database.run(lambda connection: connection.exec_driver_sql("SHOW STATUS LIKE 'Ssl_cipher'").one())
    assert bool(status[1]) == encrypted


@pytest.mark.parametrize(
    ("server", "options", "reason"),
    [
        ("mariadb", "ssl-mode=REQUIRED", "STORE_UNAVAILABLE"),
        ("mysql", "ssl-mode=VERIFY_IDENTITY", "STORE_UNAVAILABLE"),
        ("mysql", "ssl-mode=REQUIERD", "INVALID_CONFIG"),
        ("mysql", "ssl-ca=/no/such.pem", "INVALID_CONFIG"),
        ("mysql", "useSSL=true", "INVALID_CONFIG"),
    ],
)
def test_tls_that_cannot_be_had_is_an_error(server, request, options, reason):
    sample = request.getfixturevalue(server).sample().fill({"a": ("id integer", [(1,)])})
    with pytest.raises(JevGraphError) as raised:
        open_store(StoreSettings(source=f"{sample.source}?{options}"))
    assert raised.value.reason == reason
