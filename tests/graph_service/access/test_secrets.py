"""Secrets are planted in each kind of store, and looked for in all that comes out."""

import csv
import gc
import json
from contextlib import ExitStack

import pytest

from graph_service import Naming, StoreSettings
from graph_service.access.guarded import GUARDED, PASSED_ON, _Guarded, guarded
from graph_service.ingest.loading import load
from graph_service.ingest.notices import listening
from graph_service.query import tree
from graph_service.query.reference import reference_rows
from graph_service.settings import TablesSettings
from graph_service.stores.neo4j.store import Neo4jStore
from graph_service.stores.sparql.store import SparqlStore
from graph_service.stores.sql.store import SqlStore
from graph_service.stores.sqlite.loading import build
from graph_service.stores.sqlite.store import SqliteStore
from jev_graph import Edge, JevGraphError, Node
from jev_graph_app import Session
from tests.support.databases import oxigraph
from tests.support.graphs import rows, store, texts, write_graph
from tests.support.processes import invoke
from tests.support.sql_servers import duckdb_sample, sqlite_sample
from tests.support.system_one import knows_path

COLUMNS = "name city password_hash api_key legacy payment ssn pay note".split()
CARDS = "4111111111111111", "5555555555554444", "4012888888881881"
STRAY = "ghp_" + "zq81Stray0123456789"
PEOPLE = [
    dict(
        zip(
            COLUMNS,
            (name, city, f"zq81pw{n}", f"zq81key{n}", f"$2b$12$zq81{'x' * 40}{n}", CARDS[n], ssn, f"zq81pay{n}", note),
            strict=True,
        )
    )
    for n, (name, city, ssn, note) in enumerate(
        [
            ("Ada", "Leeds", "078-05-1120", STRAY),
            ("Bo", "Ayr", "219-09-9999", f"2 tries of card {CARDS[1]} failed"),
            ("Cy", "Ayr", "457-55-5462", "old"),
        ]
    )
]
SECRETS = "zq81", *CARDS
IDS = [person["ssn"] for person in PEOPLE]
WITHHELD = {
    **dict.fromkeys(("password_hash", "api_key", "legacy"), "credential"),
    "payment": "card number",
    "ssn": "government id",
}
RECORDS = [
    *(Node(f"u{n}", ("users",), properties=person) for n, person in enumerate(PEOPLE)),
    Edge("", "knows", "u0", "u1", {"since": 2020, "shared_secret": "zq81edge"}),
]
TABLES = {
    "users": (
        ", ".join(["id INTEGER PRIMARY KEY", *(f"{name} VARCHAR(99)" for name in COLUMNS)]),
        [(n, *person.values()) for n, person in enumerate(PEOPLE)],
    )
}
HIDE = {"tables": {"hide": ["users.pay"]}}


@pytest.fixture(
    params=[
        *("sqlite database", "store"),
        *(pytest.param(kind, marks=pytest.mark.slow) for kind in ("csv", "graph file", "duckdb", "sparql")),
        *(pytest.param(kind, marks=pytest.mark.slow) for kind in ("postgres", "mariadb", "mysql")),
        pytest.param("neo4j", marks=[pytest.mark.slow, pytest.mark.xdist_group("neo4j")]),
    ]
)
def planted(request, tmp_path):
    """The settings of a graph that holds PEOPLE."""
    path = tmp_path / "users"
    with ExitStack() as stack:
        match request.param:
            case "sqlite database" | "duckdb":
                (duckdb_sample if request.param == "duckdb" else sqlite_sample)(path).fill(TABLES)
            case "postgres" | "mariadb" | "mysql":
                path = request.getfixturevalue(request.param).sample().fill(TABLES).source
            case "store":
                build(path, RECORDS, Naming())
            case "graph file":
                path = write_graph(path.with_suffix(".json"), RECORDS)
            case "csv":
                with (path := path.with_suffix(".csv")).open("w") as file:
                    csv.writer(file).writerows([COLUMNS, *(person.values() for person in PEOPLE)])
            case "sparql":
                facts = (f':u{n} a :users; :{k} "{v}" .' for n, each in enumerate(PEOPLE) for k, v in each.items())
                (file := path.with_suffix(".ttl")).write_text("\n".join(["@prefix : <http://x.test/> .", *facts]))
                path = stack.enter_context(oxigraph(file, tmp_path / "data"))
            case "neo4j":
                server = request.getfixturevalue("neo4j")
                server.run("UNWIND $people AS person CREATE (u:users) SET u = person", people=PEOPLE)
                yield server.settings
                return
        yield {"source": str(path)}


def found_in(text, sought):
    return [each for each in sought if each in text]


def outcome(call, *arguments, **named):
    try:
        return call(*arguments, **named)
    except JevGraphError as error:
        return error.message


def test_no_secret_comes_out(planted, cache, system_one, tmp_path, capfd):
    system_one.judge = knows_path("Ada", answer_property="city")
    config = {"store": planted | HIDE, **system_one.config(log=str(tmp_path / "jev.log"))}
    with Session(config=config) as session:
        events = [*session.stream("Which city does Ada live in?", decider="jev")]
        result = session.explore("Which city does Ada live in?", decider="local", min_confidence=0)
        schema, seen = session.schema(), [events, system_one.requests, session.find("Ada")]
        seen += [schema, *(result.export(each) for each in ("json", "graphml", "cypher", "html", "text"))]
        seen += [session.query("SELECT name, note FROM users", proofs=3, explain=True)]
        seen += [outcome(session.query, f"SELECT max({key}) FROM users", explain=True) for key in COLUMNS[2:6]]
        seen += [outcome(session.query, "SELECT max(pay) FROM users"), session.query("SELECT max(note) FROM users")]
        asked = session.query("SELECT ssn FROM users WHERE name = 'Bo'", proofs=1)
        by_id = [[node.name for node in session.find(typed)] for typed in (IDS[1], IDS[1].replace("-", ""))]
        guessed = session.find("zq81key0"), session.find(CARDS[0])
    assert (texts(result), guessed) == (["Leeds"], ([], []))
    assert not found_in(repr(seen) + (tmp_path / "jev.log").read_text() + repr(capfd.readouterr()), [*SECRETS, *IDS])
    assert {each.key: each.kind for each in schema.withheld}.items() >= WITHHELD.items()
    assert "pay" not in {each.key for each in (*schema.withheld, *schema.labels[0].properties)}
    assert ([*map(list, asked.rows)], by_id, repr(asked).count(IDS[1])) == ([[IDS[1]]], [["Bo"]] * 2, 1)
    cached = b"".join(file.read_bytes() for file in cache.rglob("*") if file.is_file())
    assert not found_in(cached.decode(errors="replace"), SECRETS)


@pytest.mark.parametrize("secret", [STRAY, CARDS[0], f"Try {STRAY}."])
async def test_a_secret_that_no_sample_met_is_in_no_table(secret):
    graph = guarded(whole := store(Node("a", properties={"note": secret, "imei": CARDS[1]})), TablesSettings())
    notes, imeis = (
        tree.Select(tree.Match((tree.Variable("n"),)), (tree.Property("n", key),)) for key in ("note", "imei")
    )
    assert (await graph.push_down(notes, 9), await graph.push_down(imeis, 9)) == (None, [[CARDS[1]]])
    assert await reference_rows(graph, notes, 9) == [[None]]
    await whole.close()


def test_a_table_warns_of_the_values_that_it_lacks(tmp_path):
    with Session(sqlite_sample(tmp_path / "users").fill(TABLES).source, decider="rules") as session:
        notes, cities = (session.query(f"SELECT count({key}) FROM users") for key in ("note", "city"))
    assert (notes.rows[0][0], "'note'" in notes.warnings[0], len(cities.warnings)) == (1, True, 0)


@pytest.mark.parametrize("order", [1, -1])
def test_notes_may_quote_both_a_government_id_and_a_secret(order):
    notes = [f"Her SSN is {IDS[0]}.", f"Try {STRAY}.", "new", "old"][::order]
    graph = store(*(Node(f"n{n}", ("tickets",), properties={"note": note}) for n, note in enumerate(notes)))
    with Session(graph, decider="rules") as session:
        schema, counted = session.schema(), session.query("SELECT count(note) FROM tickets", proofs=4)
    assert (counted.rows[0][0], len(counted.warnings), found_in(repr([schema, counted]), [*IDS, STRAY])) == (3, 1, [])


def test_schema_names_what_is_withheld_and_a_setting_reveals_it(tmp_path):
    source = sqlite_sample(tmp_path / "users").fill(TABLES).source
    printed = invoke("schema", "--graph", source).stdout
    assert all(f"users.{key}" in printed for key in WITHHELD)
    with Session(source, decider="rules", config={"store": {"tables": {"reveal": ["users.legacy"]}}}) as session:
        assert session.query("SELECT legacy FROM users WHERE id = 1").rows[0][0] == PEOPLE[1]["legacy"]
        assert "legacy" not in {each.key for each in session.schema().withheld}


@pytest.mark.parametrize(("key", "prefix"), [("ssn", "078-05-112"), ("api_key", "zq81key")])
def test_a_withheld_key_still_joins_and_is_in_no_id(tmp_path, key, prefix):
    tables = {
        "staff": (f"{key} TEXT PRIMARY KEY, name TEXT", [(f"{prefix}0", "Ada"), (f"{prefix}1", "Bo")]),
        "shifts": ("id INTEGER PRIMARY KEY, worker TEXT REFERENCES staff", [(n, f"{prefix}{n % 2}") for n in range(5)]),
    }
    with Session(sqlite_sample(tmp_path / "db").fill(tables).source, decider="local") as session:
        result = session.explore("How many shifts does Ada have?", min_confidence=0)
        assert rows(result) == {3}
        assert prefix not in repr([result.to_dict(), session.schema(), session.find("Ada")])


def test_a_government_id_is_in_no_computed_sample_and_no_suggested_question(tmp_path):
    table = "name TEXT, ssn TEXT", [(person["name"], person["ssn"]) for person in PEOPLE]
    field = {"name": "tax", "expression": {"dialects": [{"dialect": "ANSI_SQL", "expression": "lower(ssn)"}]}}
    model = {"name": "hr", "datasets": [{"name": "users", "source": "users", "fields": [field]}]}
    (file := tmp_path / "hr.yaml").write_text(json.dumps({"version": "0.2.0.dev0", "semantic_model": [model]}))
    source = sqlite_sample(tmp_path / "db").fill({"users": table}).source
    with Session(source, decider="local", definitions=[file]) as session:
        assert not found_in(repr(session.schema()), IDS)
        assert session.query("SELECT tax FROM users WHERE name = 'Ada'").rows[0][0] == IDS[0]
        assert "ssn" not in " ".join(session.examples())


@pytest.mark.parametrize("question", ["What is Ada's encrypted password?", "What is Ada's number?", "Show all of Ada"])
def test_a_best_guess_shows_no_government_id_that_was_not_asked_for(tmp_path, question):
    with Session(sqlite_sample(tmp_path / "users").fill(TABLES).source, decider="local") as session:
        assert not found_in(repr([*session.stream(question, min_confidence=0)]), IDS)


def test_a_triple_that_states_a_secret_is_left_out(tmp_path, cache):
    facts = "Ada lives_in Leeds", "Ada password zq81pw", "Bo hasApiKey zq81key", "Bo has_password yes"
    (file := tmp_path / "facts.tsv").write_text("\n".join(facts).replace(" ", "\t"))
    with Session(file, decider="rules") as session:
        schema = session.schema()
    assert [each.type for each in schema.relations] == ["has_password", "lives_in"]
    assert [each.key for each in schema.withheld] == ["ApiKey", "password"]
    assert not any(b"zq81" in index.read_bytes() for index in cache.rglob("*.sqlite"))


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        *(("store", {"tables": {"hide": [pattern]}}) for pattern in ("users.paay", "user.pay", "pay", "*.pays")),
        *((kind, {"tables": {"treat_as": {"users.pays": "credential"}}}) for kind in ("store", "database")),
        *((kind, {"properties": {"users.pays": {"unit": "kg"}}}) for kind in ("store", "database")),
    ],
)
def test_a_misspelt_pattern_stops_the_start(tmp_path, kind, settings):
    graph = store(*RECORDS) if kind == "store" else sqlite_sample(tmp_path / "users").fill(TABLES).source
    with pytest.raises(JevGraphError, match=r"did you mean 'users\.pay'"):
        Session(graph, decider="rules", config={"store": settings})


def test_a_pattern_may_be_for_a_key_that_is_yet_to_come():
    hide, notices = ["users.pay", "users.pays", "users.bonus", "users.note2*"], []
    with (
        listening(notices.append),
        Session(store(*RECORDS), decider="rules", config={"store": {"tables": {"hide": hide}}}),
    ):
        assert [notice.split("'")[1] for notice in notices] == hide[1:]


def test_what_is_hidden_in_a_store_is_in_no_name_map_edge_or_condition():
    held = {"title": "zq81", "nickname": "zq81n", "jobs": [{"at": "Mill", "pay": "zq81", "token": "zq81_a0b1c2"}]}
    graph = store(Node("a", ("Person",), properties=held), Node("b", ("Book",), properties={"title": "Emma"}))
    hide = ["Person.title", "Person.nickname", "*.pay"]
    with Session(graph, decider="rules", config={"store": {"tables": {"hide": hide}}}) as session:
        names = {"match": {"nodes": [{"name": "n"}]}, "columns": [{"value": {"name": "n"}}]}
        titles = {**names, "columns": [{"value": {"property": {"of": "n", "key": "title"}}}]}
        tables = [session.query(each, explain=True, proofs=2) for each in (names, titles, "SELECT jobs FROM Person")]
        assert [[row[0] for row in each.rows] for each in tables] == [["Emma", "a"], ["Emma", None], [[{"at": "Mill"}]]]
        assert "zq81" not in repr([tables, session.schema()])
        assert (session.find("zq81"), [each.statement for each in tables]) == ([], [None] * 3)


@pytest.mark.parametrize("kind", ["database", "graph file"])
def test_a_load_leaves_secrets_out_and_says_so(tmp_path, kind):
    people = [{**person, "pay": ""} for person in PEOPLE]
    source = write_graph(tmp_path / "g.json", [Node(p["name"], ("users",), properties=p) for p in people])
    if kind == "database":
        table = TABLES["users"][0], [(n, *person.values()) for n, person in enumerate(people)]
        sqlite_sample(source := tmp_path / "users.db").fill({"users": table})
    tally = load([source], StoreSettings(source=str(tmp_path / "store.db")), lambda *_: None)
    assert "'users.password_hash'" in " ".join(tally.notices)
    assert found_in((tmp_path / "store.db").read_bytes().decode(errors="replace"), [*SECRETS, IDS[0]]) == [IDS[0]]


def test_an_index_made_before_a_column_was_hidden_goes_once_it_is_not_in_use(tmp_path, cache):
    (file := tmp_path / "staff.csv").write_text("name,pay\nAda,zq81\nBo,zq82\n")

    def is_cached(**tables):
        with Session(file, decider="rules", config={"store": {"tables": tables}}):
            return any(b"zq81" in index.read_bytes() for index in cache.rglob("*.sqlite"))

    with Session(file, decider="rules") as showing:
        assert is_cached(hide=["staff.pay"])
        assert len(showing.query("SELECT pay FROM staff").rows) == 2
    del showing
    gc.collect()
    assert not is_cached(hide=["staff.pay"])


@pytest.mark.parametrize("kind", [SqlStore, SqliteStore, Neo4jStore, SparqlStore])
def test_each_method_of_a_store_is_guarded_or_known_to_be_safe(kind):
    """Add a new one to `PASSED_ON` if it gives no property's value, and otherwise write it again in the guard."""
    not_for_callers = {"open", "in_memory", "write", "revise", "scrub", "describe_mapping"}
    public = {name for name in vars(kind) if not name.startswith("_")}
    assert public - PASSED_ON - GUARDED - vars(_Guarded).keys() - not_for_callers == set()


@pytest.mark.slow
def test_row_level_security_keeps_the_count_of_all_rows(postgres):
    sample = postgres.sample()
    sample.run(
        "CREATE TABLE notes AS SELECT n AS id, n % 50000 AS team FROM generate_series(1, 250000) n",
        "ANALYZE notes; ALTER TABLE notes ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON notes USING (team = 1)",
        "CREATE ROLE member LOGIN PASSWORD 'sesame'; GRANT SELECT ON notes TO member",
    )
    settings = {"source": sample.source, "username": "member", "password": "sesame"}
    with Session(decider="rules", config={"store": settings}) as session:
        assert [each.node_count for each in session.schema().labels] == [5]
