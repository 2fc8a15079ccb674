"""A later load merges rows only with the things that they describe."""

import pytest

from graph_service import StoreSettings
from graph_service.ingest.loading import load
from jev_graph import JevGraphError
from tests.support.graph_files import save

BOATS = "id,name,length\n1,Tern,7.5\n2,Skua,9.25\n"


def load_both(tmp_path, first, second, merge=False):
    target = StoreSettings(source=str(tmp_path / "store.db"))
    load([save(tmp_path / "first", first)], target, lambda *_: None)
    return load([save(tmp_path / "second", second)], target, lambda *_: None, merge)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"boats.csv": BOATS}, {"people.csv": "id,name\n1,Ada\n2,Bo\n3,Cy"}),
        ({"boats.csv": BOATS}, {"trips.csv": "id,boat_id,crew\n1,2,3"}),
        ({"a.csv": "id,labels\n1,Boat"}, {"b.csv": "id,labels\n1,Trip"}),
        ({"sales.csv": "day,item,sum,n\nMon,Rope,1,2"}, {"sales.csv": "day,item,sum,tax\nTue,Oar,3,4"}),
    ],
    ids=["names", "columns", "labels", "row numbers"],
)
def test_unlike_things_are_merged_only_on_request(tmp_path, first, second):
    with pytest.raises(JevGraphError, match=r"uses ids that the store has for other things.*--merge"):
        load_both(tmp_path, first, second)
    tally = load_both(tmp_path, first, second, merge=True)
    assert tally.nodes_added < tally.nodes_read


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (BOATS, "id,length\n1,8\n2,9"),
        (BOATS, "id,name,width\n1,Tern,2\n2,Skua II,3"),
        (BOATS, "id,name\n1,Gull"),
        ("id,name\nada,Ada", "id,age\nada,31"),
        ("source,target\n1,2", BOATS),
    ],
)
def test_more_about_the_same_things_is_merged(tmp_path, first, second):
    assert load_both(tmp_path, {"a.csv": first}, {"b.csv": second}).nodes_added == 0


@pytest.mark.slow
def test_neo4j_keeps_them_apart_too(tmp_path, neo4j):
    target = StoreSettings(source=neo4j.url, password=neo4j.settings["password"])
    load([save(tmp_path / "first", {"boats.csv": BOATS})], target, lambda *_: None)
    with pytest.raises(JevGraphError, match="--merge"):
        load([save(tmp_path / "second", {"people.csv": "id,name\n1,Ada\n2,Bo"})], target, lambda *_: None)
    assert neo4j.run("MATCH (n) RETURN n.name ORDER BY n.name") == [["Skua"], ["Tern"]]
