"""What is hidden is in no node, no edge and no file that reading makes."""

import json

import pytest

from graph_service import StoreSettings
from graph_service.ingest.loading import load
from graph_service.stores import all_nodes
from graph_service.stores.registry import open_store
from jev_graph import JevGraphError
from tests.support.graph_files import json_lines, loaded, refusal, save
from tests.support.workbooks import workbook

SECRET = "zq81xw"
STAFF = f"id,name,pay\n1,Ada,{SECRET}\n2,Bo,{SECRET}b\n"
NODES = [{"id": "1", "labels": ["Person"], "name": "Ada", "pay": SECRET}, {"id": "2", "name": "Bo"}]
GRAPHML = f"""<graphml><key id="p" for="edge" attr.name="pay"/><key id="t" for="edge" attr.name="type"/><graph>
<edge source="Ada" target="Bo"><data key="p">{SECRET}</data><data key="t">hires</data></edge></graph></graphml>"""
CASES = {
    "table": ({"staff.csv": STAFF}, "staff.pay"),
    "table beside edges": ({"staff.csv": STAFF, "e.csv": "source,target\n1,2"}, "staff.pay"),
    "edges": ({"e.csv": f"source,type,target,Pay\nAda,hires,Bo,{SECRET}"}, "hires.pay"),
    "edge text": ({"e.csv": f"source,target,description\nAda,Bo,Ada {SECRET}s Bo"}, "*.description"),
    "json": ({"g.json": {"nodes": NODES, "edges": []}}, "Person.pay"),
    "nested": ({"g.jsonl": json_lines({"id": "Ada", "jobs": [{"pay": SECRET}]})}, "*.pay"),
    "name": ({"n.csv": f"id,labels,NAME\nAda,Person,{SECRET}"}, "person.name"),
    "label elsewhere": (
        {"a.jsonl": json_lines({"id": "Ada", "pay": SECRET}), "b.csv": "id,labels\nAda,Person"},
        "Person.pay",
    ),
    "graphml": ({"g.graphml": GRAPHML}, "hires.pay"),
    "rdf": ({"g.ttl": f'@prefix : <http://x.test/> . :Ada a :Person; :pay "{SECRET}" .'}, "Person.pay"),
    "hidden column": ({"b.xlsx": workbook([["name", "pay"], ["Ada", SECRET]], hidden=["B"])}, None),
    "hidden column of edges": ({"b.xlsx": workbook([["source", "target", "x"], ["Ada", 2, SECRET]], hidden="C")}, None),
    **{
        f"{state} sheet of {kind}": (
            {"b.xlsx": workbook([top, ["Ada", 2]], hidden_sheets={state: [top, [SECRET, 3]]})},
            None,
        )
        for state, kind, top in (("hidden", "rows", ["name", "n"]), ("veryHidden", "edges", ["source", "target"]))
    },
}


@pytest.fixture
def made(tmp_path, monkeypatch):
    """The folder of all that is cached or loaded."""
    monkeypatch.setenv("JEV_GRAPH_CACHE", str(tmp_path / "made"))
    return tmp_path / "made"


def contents(folder):
    return b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())


async def served(source, **tables):
    store = open_store(StoreSettings(source=str(source), tables=tables))
    try:
        outline = await store.outline()
        return [node async for node in all_nodes(store)], {name: r.count for name, r in outline.relations.items()}
    finally:
        await store.close()


@pytest.mark.parametrize("case", CASES)
async def test_what_is_hidden_is_neither_served_nor_cached_nor_loaded(tmp_path, made, case):
    files, pattern = CASES[case]
    folder, tables = save(tmp_path / "files", files), {"hide": [pattern] if pattern else []}
    graph = repr(await served(folder, **tables))
    tally = load([folder], StoreSettings(source=str(made / "store.db"), tables=tables), lambda *_: None)
    assert "Ada" in graph
    assert SECRET not in graph + repr(tally)
    assert (b"Ada" in contents(made), SECRET.encode() in contents(made)) == (True, False)


async def test_hiding_a_column_later_takes_effect(tmp_path, made):
    folder = save(tmp_path / "files", CASES["table beside edges"][0])
    assert SECRET in repr(await served(folder))
    assert SECRET not in repr(await served(folder, hide=["*.pay"]))


@pytest.mark.parametrize(("pattern", "is_cached"), [("staff.staff_id", False), ("shifts.staff_id", True)])
async def test_a_hidden_key_still_joins(tmp_path, made, pattern, is_cached):
    files = {
        "staff.csv": "staff_id,name\n" + "".join(f"{SECRET}{n},P{n}\n" for n in range(4)),
        "shifts.csv": "id,staff_id\n" + "".join(f"{n},{SECRET}{n % 3}\n" for n in range(7)),
    }
    nodes, relations = await served(save(tmp_path / "files", files), hide=[pattern])
    assert relations == {"staff": 7}
    assert SECRET not in repr([node for node in nodes if node.labels == ("shifts",)])
    assert (SECRET.encode() in contents(made)) == is_cached


async def test_a_hidden_year_is_not_in_the_rows_by_year(tmp_path, made):
    folder = save(tmp_path / "files", {"t.csv": "town,2021,2022,2023\nAyr,1,2,987654\n"})
    nodes, _ = await served(folder, hide=["t.2023"])
    assert (len(nodes), "987654" in repr(nodes)) == (3, False)


async def test_hidden_rows_count_and_a_hidden_sheet_may_be_excluded(tmp_path, made):
    book = workbook([["name"], ["Ada"], ["Bo"]], hidden=[3], hidden_sheets={"hidden": [["x"], [1]]})
    nodes, _ = await served(save(tmp_path / "files", {"b.xlsx": book}), exclude=["hidden"])
    assert [node.name for node in nodes] == ["Ada", "Bo"]


@pytest.mark.parametrize(
    ("pattern", "said"), [("staff.pya", "did you mean 'staff.pay'"), ("staff.id", "'id' gives the ids")]
)
async def test_a_pattern_that_would_hide_nothing_is_an_error(tmp_path, made, pattern, said):
    files = CASES["table beside edges"][0]
    with pytest.raises(JevGraphError, match=said):
        await served(save(tmp_path / "files", files), hide=[pattern])
    assert said in refusal(tmp_path / "files", {}, tables={"hide": [pattern]})
    assert SECRET.encode() not in contents(made)


def test_a_load_of_other_files_is_told_of_an_unused_pattern(tmp_path):
    read = loaded(tmp_path, {"e.jsonl": json.dumps({"src": "a", "type": "t", "dst": "b"})}, tables={"hide": ["*.pay"]})
    assert (read.triples, "'*.pay' fits nothing" in read.told) == (["a|t|b"], True)
