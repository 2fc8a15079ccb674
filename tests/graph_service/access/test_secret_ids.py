"""Secrets that are a node's id or name, and not a property's value."""

import json

import pytest

from graph_service import EdgeRead, Naming, NodeFilter, StoreSettings
from graph_service.access import signs
from graph_service.access.guarded import guarded
from graph_service.ingest.loading import load
from graph_service.settings import TablesSettings
from graph_service.stores import all_nodes
from graph_service.stores.sqlite.loading import build
from jev_graph import Edge, JevGraphError, Node, Step
from jev_graph.query import edge, match, node, shortest_paths
from jev_graph_app import Session
from tests.graph_service.access.test_judging import BCRYPT, KEY, QUOTING
from tests.graph_service.access.test_secrets import CARDS, IDS, STRAY, found_in
from tests.support.graphs import store, texts, write_graph
from tests.support.sql_servers import sqlite_sample

SECRETS = *CARDS, STRAY, KEY, IDS[0]
RECORDS = [
    *(Node(name.lower(), ("Person",), name) for name in ("Ada", "Bo")),
    Node("bank", ("Bank",), "Tarn Bank"),
    Node(CARDS[0], ("Card",), properties={"brand": "Visa"}),
    Node(f"card:{CARDS[1]}", ("Card",), properties={"brand": "Mastercard"}),
    Node("c3", ("Card",), CARDS[2], (KEY,), {"brand": "Other"}),
    Node(IDS[0], ("Person",), "Cy"),
    Edge("", "HOLDS", "ada", CARDS[0]),
    Edge("", "HOLDS", "ada", "c3"),
    Edge("", "HOLDS", IDS[0], f"card:{CARDS[1]}"),
    Edge("", "ISSUED_BY", CARDS[0], "bank"),
    Edge("", "USES", "bo", STRAY),
]
ISSUERS = "SELECT p.name, b.name FROM Person p JOIN HOLDS h ON h.src = p.id JOIN ISSUED_BY i ON i.src = h.dst"
# One in ten has a card's check digit.
BARCODES = [f"4006381333{number:03}" for number in range(40)]


def cached(cache):
    return b"".join(file.read_bytes() for file in cache.rglob("*") if file.is_file()).decode(errors="replace")


def everything(session):
    one, link, other = node(), edge(), node()
    edges = match(one.to([], other, edge=link))
    queries = match(one).returns(one.name), match(one).returns(one), edges.returns(link), edges.returns(link.dst)
    return repr([*(session.query(each, proofs=20, explain=True) for each in queries), session.schema()])


@pytest.mark.parametrize(
    "kind", ["store", "file", pytest.param("neo4j", marks=[pytest.mark.slow, pytest.mark.xdist_group("neo4j")])]
)
def test_a_secret_id_or_name_is_withheld_and_still_joins(kind, tmp_path, cache, request):
    settings = {"source": str(path := tmp_path / "g.json")}
    if kind == "store":
        build(path, RECORDS, Naming())
    else:
        write_graph(path, RECORDS)
    if kind == "neo4j":
        settings = request.getfixturevalue("neo4j").settings
        load([path], StoreSettings(**settings, tables={"reveal": ["*"]}), lambda *_: None)
    with Session(decider="rules", config={"store": settings}) as session:
        assert not found_in(everything(session), SECRETS)
        assert session.query(f"{ISSUERS} JOIN Bank b ON b.id = i.dst").rows == [["Ada", "Tarn Bank"]]
        assert session.query("SELECT count(*) FROM Card").rows == [[3]]
        way = session.query(shortest_paths("ada", "bank"))
        assert not found_in(repr(way), SECRETS)
        card = node(ids=way.rows[0][2].node_id)
        assert session.query(match(card).returns(card["brand"])).rows == [["Visa"]]
        assert not found_in(repr([*session.stream("What does Ada hold?")]), SECRETS)
        assert session.query("SELECT count(*) FROM Card WHERE name LIKE '4111%' OR name LIKE '4012%'").rows == [[0]]
        assert [session.find(each) for each in (CARDS[0], CARDS[2], STRAY)] == [[]] * 3
        assert ("Card", "id") in {(each.owner, each.key) for each in session.schema().withheld}
    assert not found_in(cached(cache), SECRETS[:-1])


async def test_stand_ins_page_and_a_guess_finds_nothing():
    graph = guarded(store(*(Edge("", "holds", "Ada", card) for card in CARDS)), TablesSettings())
    assert (await graph.get_nodes(CARDS), await graph.count_relations(CARDS)) == ({}, {})
    step, after, cards = Step("holds", "out"), None, []
    assert await graph.read_edges([EdgeRead(["Ada"], step, 9, among=CARDS)], NodeFilter()) == [[]]
    while page := (await graph.read_edges([EdgeRead(["Ada"], step, 1, after)], NodeFilter()))[0]:
        after = page[0].dst, page[0].id
        cards.append(page[0].dst)
    assert [each.id async for each in all_nodes(graph)] == [*cards, "Ada"]
    assert (len({*cards}), await graph.count_relations(cards[:1])) == (3, {cards[0]: {Step("holds", "in"): 1}})
    await graph.close()


@pytest.mark.parametrize("kind", ["store", "file"])
def test_ids_that_are_other_numbers_or_are_revealed_stay(kind, tmp_path):
    kept = [*BARCODES, CARDS[0], f"order:{CARDS[1]}", STRAY]
    records = [Node(STRAY, ("Sample",)), *(Edge("", "lists", "shop", each) for each in kept if each != CARDS[0])]
    records.append(Edge("", "tracking_number", "shop", CARDS[0]))
    graph = store(*records) if kind == "store" else write_graph(tmp_path / "g.json", records)
    with Session(graph, decider="rules", config={"store": {"tables": {"reveal": ["Sample.id"]}}}) as session:
        table = session.query(match(each := node()).returns(each))
    assert any(map(signs.is_card_number, BARCODES))
    assert {cell.node_id for (cell,) in table.rows} == {*kept, "shop"}


FACTS = [
    *(("Ada", "lives_in", "Leeds"), ("Bo", "likes", "sesame"), ("Ada", "paid_with", CARDS[0])),
    *(("Ada", "ssn", IDS[0]), ("Bo", "passport_no", "X7654321"), ("Bo", "passport_no", "Y7654321")),
    *(("X7654321", "expires", "2030"), ("Bo", "token", "zq81_a0b1c2"), ("zq81_a0b1c2", "scope", "read")),
]
STATED = CARDS[0], "zq81", IDS[0], "7654321"


def write_facts(path, facts):
    path.write_text("\n".join(map("\t".join, facts)))
    return path


def test_a_triples_government_id_is_given_only_when_asked_for(tmp_path, cache):
    with Session(
        write_facts(tmp_path / "facts.tsv", [*FACTS, ("Ada", "password", "sesame")]), decider="rules"
    ) as asked:
        assert not found_in(everything(asked) + repr([*asked.stream("Tell me about Ada")]), STATED)
        ada, bo = node(ids="Ada"), node(ids="Bo")
        ids = asked.query(match(ada, bo).returns(ada["ssn"], bo["passport_no"]))
        assert ids.rows == [[IDS[0], ["X7654321", "Y7654321"]]]
        assert [each.name for each in asked.find(IDS[0])] == ["Ada"]
        assert asked.query("SELECT dst FROM likes").rows[0][0].name == "sesame"
        assert asked.query(shortest_paths("Bo", "read", length=True)).rows == [[2]]
    assert found_in(cached(cache), STATED) == [*STATED[2:]]


def test_a_store_that_holds_such_triples_serves_none_of_their_objects():
    with Session(store(*(Edge("", p, s, o) for s, p, o in FACTS)), decider="rules") as session:
        assert not found_in(everything(session) + repr([*session.stream("What is the token of Bo?")]), STATED)
        assert texts(session.explore("Where does Ada live?")) == ["Leeds"]


def test_loading_twice_changes_nothing_and_two_loads_share_no_stand_in(tmp_path):
    first, second = (write_facts(tmp_path / f"{n}.tsv", [("Ada", "paid_with", CARDS[n])]) for n in range(2))
    target = StoreSettings(source=str(tmp_path / "store.db"))
    assert [load([file], target, lambda *_: None).bare_nodes for file in (first, first, second)] == [2, 0, 1]
    assert not found_in((tmp_path / "store.db").read_bytes().decode(errors="replace"), CARDS)


@pytest.mark.parametrize(
    ("key", "values"),
    [
        ("card_number INTEGER", [*map(int, CARDS)]),
        ("ssn INTEGER", [int(each.replace("-", "")) for each in IDS]),
        ("id TEXT", CARDS),
        ("id TEXT", [STRAY, "plain-one", "plain-two"]),
        ("id TEXT", [STRAY, *(f"plain-{number}" for number in range(300))]),
        ("id TEXT", [CARDS[0], *(f"1-plain-{number}" for number in range(300))]),
    ],
)
def test_a_secret_primary_key_is_in_no_id_and_still_joins(tmp_path, key, values):
    wallets = [(value, f"Owner {number}") for number, value in enumerate(values)]
    tables = {
        "wallets": (f"{key} PRIMARY KEY, holder TEXT", wallets[::-1]),
        "charges": (f"n INTEGER PRIMARY KEY, wallet {key.split()[1]} REFERENCES wallets", [(1, values[0])]),
    }
    charge, wallet = node("charges"), node("wallets")
    with Session(sqlite_sample(tmp_path / "db").fill(tables).source, decider="rules") as session:
        table = session.query(match(charge.to([], wallet)).returns(wallet["holder"], wallet), proofs=1)
        assert [row[0] for row in table.rows] == ["Owner 0"]
        assert str(values[0]) not in repr([table, session.schema(), session.query(match(wallet).returns(wallet))])


PLAIN_KEYS = [f"1-plain-{number}" for number in range(300)]


def test_a_card_that_becomes_a_key_later_is_in_no_id_and_barcodes_stay(tmp_path):
    tables = {
        "wallets": ("id TEXT PRIMARY KEY", [(key,) for key in PLAIN_KEYS]),
        "goods": ("id TEXT PRIMARY KEY", [(key,) for key in (*PLAIN_KEYS, *BARCODES)]),
    }
    sample, wallet, good = sqlite_sample(tmp_path / "db").fill(tables), node("wallets"), node("goods")
    with Session(sample.source, decider="rules") as session:
        sample.run(f"INSERT INTO wallets VALUES ('{CARDS[0]}')")
        wallets = [session.query(match(wallet).returns(each)).rows for each in (wallet.name, wallet, wallet["id"])]
        goods = session.query(match(good).returns(good)).rows
    assert ([*map(len, wallets)], found_in(repr(wallets), CARDS)) == ([301] * 3, [])
    assert {cell.node_id for (cell,) in goods} == {f"goods:{key}" for key in (*PLAIN_KEYS, *BARCODES)}


def test_rare_secrets_among_a_files_keys_still_join_their_own_rows(tmp_path, cache):
    keys = [*PLAIN_KEYS, STRAY, KEY]
    (folder := tmp_path / "files").mkdir()
    (folder / "wallets.csv").write_text("id,holder\n" + "".join(f"{key},H{n}\n" for n, key in enumerate(keys)))
    (folder / "charges.csv").write_text("id,wallet_id\n" + "".join(f"{n},{key}\n" for n, key in enumerate(keys)))
    charge, wallet = node("charges"), node("wallets")
    with Session(folder, decider="rules") as session:
        table = session.query(match(charge.to([], wallet)).where(charge["id"] >= 300).returns(wallet["holder"]))
    assert (table.rows, found_in(cached(cache), SECRETS)) == ([["H300"], ["H301"]], [])


@pytest.mark.parametrize("order", [1, -1])
def test_an_edge_states_a_password_only_if_it_leads_to_no_node(tmp_path, cache, order):
    people = [Node(f"p{number}", ("Person",)) for number in range(40)]
    edges = [Edge("", "password", "p0", "opensesame"), Edge("", "HAS_API_KEY", "p0", "k1")]
    records = [Node("k1", ("Key",)), *people, *(Edge("", "knows", "p0", each.id) for each in people), *edges][::order]
    lines = (
        {"id": each.id, "labels": each.labels}
        if isinstance(each, Node)
        else {"type": each.type, "src": each.src, "dst": each.dst}
        for each in records
    )
    (file := tmp_path / "g.jsonl").write_text("\n".join(map(json.dumps, lines)))
    with Session(file, decider="rules") as session:
        assert {each.type for each in session.schema().relations} == {"HAS_API_KEY", "knows"}
    assert "opensesame" not in cached(cache)


async def test_another_replicas_stand_in_is_an_error_and_not_a_node_without_edges():
    exported = f"withheld card number {'0' * 16}"
    whole = store(Edge("", "issued_by", CARDS[0], "bank"), Edge("", "issued_by", exported, "bank"))
    one, other = guarded(whole, TablesSettings()), guarded(whole, TablesSettings())
    (card,) = {each.id async for each in all_nodes(one)} - {"bank", exported}
    assert ([*await one.count_relations([card])], [*await other.count_relations([exported])]) == ([card], [exported])
    with pytest.raises(JevGraphError, match="only in the process that gave it out"):
        await other.count_relations([card])
    await whole.close()


def test_the_quick_test_lets_no_shape_through():
    shaped = *SECRETS, *BCRYPT, "postgresql://app:sesame@db/app", *(text for text, kind in QUOTING if kind)
    assert [text for text in shaped if not signs.may_hold_secret(text)] == []
    assert not signs.may_hold_secret("orders:1003\nAda Lindqvist\nhttp://example.org/a#Ann")
