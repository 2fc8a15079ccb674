import sqlite3
from contextlib import closing
from itertools import product

from graph_service.stores.sqlite.edge_ids import ODD, _spelt, edge_key, spell_their_ids

NAMES = ["a", "a:", "//a", "wd:Q1", "http://x/a#b", "http://x:80/a", "a#0123456789ab", "a#0123456789", "://"]
TRIPLES = list(product(NAMES, repeat=3))


def is_stored(triple):
    return bool(edge_key(":".join(["edge", *triple]), *triple)[3])


def test_iris_need_no_stored_id_and_other_colons_do():
    assert not is_stored(("http://x/p", "https://x/a#b", "C#"))
    assert is_stored(("r", "wd:Q1", "b"))
    assert is_stored(("r", "a", "b#0123456789ab"))


def test_the_quick_check_passes_no_triple_whose_id_must_be_stored():
    passed = [triple for triple in TRIPLES if spell_their_ids(triple)]
    assert len(passed) == 4**3
    assert not any(map(is_stored, passed))


def test_sql_finds_every_id_that_spells_an_edge():
    ids = [":".join([head, *triple]) for head in ("edge", "link") for triple in TRIPLES]
    with closing(sqlite3.connect(":memory:")) as db:
        odd = [each for each in ids if db.execute(f"SELECT {ODD} FROM (SELECT ? AS own_id)", [each]).fetchone()[0]]
    spelt = {*filter(_spelt, ids)}
    assert set() < spelt <= set(odd)
    assert all(each.startswith("edge://") for each in set(odd) - spelt)
