import gc
import gzip
import sqlite3
import tempfile
from contextlib import closing
from datetime import date, datetime

import duckdb
import pytest

from graph_service import StoreSettings
from graph_service.ingest.loading import load
from graph_service.ingest.reading import choose_reading
from graph_service.ingest.records import read_records
from graph_service.stores import all_nodes
from graph_service.stores.registry import open_store
from jev_graph import Edge, JevGraphError
from tests.support.graph_files import converted, saved

BOATS = "id,name,length\n1,Tern,7.5\n2,Skua,9.25\n"
TRIPS = "id,boat_id,crew\n1,2,3\n2,2,4\n3,1,\n"


async def contents(source, **settings):
    store = open_store(StoreSettings(source=str(source), **settings))
    try:
        outline = await store.outline()
        edges = sum(relation.count for relation in outline.relations.values())
        return len([node async for node in all_nodes(store)]), edges
    finally:
        await store.close()


def loaded(target, *sources):
    return load(sources, StoreSettings(source=str(target)), lambda stage, count: None)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("boats.csv", "\ufeff" + BOATS.replace("\n", "\r\n")),
        ("boats.csv", BOATS.replace(",", ";")),
        ("boats.csv", "sep=|\n" + BOATS.replace(",", "|")),
        ("boats.tsv", BOATS.replace(",", "\t")),
        ("boats.csv", BOATS.replace(",", " , ")),
        ("boats.csv", "Our boats, 2026\n\n" + BOATS),
        ("boats.csv", ",,,,\n,Fleet,,,\n,id,name,length,\n,1,Tern,7.5,\n,,,,\n,2,Skua,9.25,\n"),
        ("boats.csv", BOATS.replace("2,Skua", "id,name,length\n2,Skua")),
        ("boats.csv", BOATS + "Total,,16.75\n\nSource: the harbour office\n"),
        ("boats.csv", BOATS.replace("1,Tern", ",,m\n1,Tern")),
        ("boats.csv.gz", gzip.compress(BOATS.encode())),
    ],
    ids=range(11),
)
def test_a_table_as_people_save_it(tmp_path, name, content):
    columns = {"id": "INTEGER", "name": "TEXT", "length": "DECIMAL(3, 2)"}
    assert converted(tmp_path, {name: content}) == {"boats": [columns, (1, "Tern", 7.5), (2, "Skua", 9.25)]}


def test_what_is_left_out_is_said(tmp_path, told):
    converted(tmp_path, {"boats.csv": f"Fleet\n{BOATS}Total,,16.75\n", "empty.csv": "\n"})
    title, total, empty = told
    assert "boats.csv, line 2: this is the header, and 'Fleet' above it was left out" in title
    assert "boats.csv, line 5: 'Total' is a total" in total
    assert "empty.csv: it is empty" in empty


@pytest.mark.parametrize(
    ("cells", "declared", "stored"),
    [
        (["-7", ""], "INTEGER", [-7, None]),
        (["2.0", "0.1"], "DECIMAL(2, 1)", [2, 0.1]),
        (["12", "1.50", "0.25"], "DECIMAL(4, 2)", [12, 1.5, 0.25]),
        (["0.1", "0.30000000000000004"], "REAL", [0.1, 0.30000000000000004]),
        (["1.9", "1.10"], "TEXT", ["1.9", "1.10"]),
        *[
            (["1", odd], "TEXT", ["1", odd])
            for odd in ("007", "+1", "-0", "1e3", "٣", "10²", str(2**63), ".e+1", "0.12345678901234567891")
        ],
    ],
)
def test_a_column_is_of_numbers_only_if_none_changes(tmp_path, cells, declared, stored):
    columns, *rows = converted(tmp_path, {"t.csv": "k,v\n" + "".join(f'a,"{cell}"\n' for cell in cells)})["t"]
    assert (columns["v"], repr([value for _, value in rows])) == (declared, repr(stored))


def test_a_workbook_keeps_its_types(tmp_path):
    rows = [
        ["Log"],
        [],
        ["n", "code", "day", "at", "ok", "mixed"],
        [1.0, "007", date(2026, 1, 2), datetime(2026, 1, 2, 3, 4), True, 5],
        [2, None, None, None, False, "some"],
    ]
    types = {"n": "INTEGER", "code": "TEXT", "day": "DATE", "at": "TIMESTAMP", "ok": "BOOLEAN", "mixed": ""}
    assert converted(tmp_path, {"a.xlsx": {'The "log"': rows, "Blank": []}, "b.xlsx": {"Sheet1": [["x"], [1.5]]}}) == {
        'The "log"': [types, (1, "007", "2026-01-02", "2026-01-02T03:04:00", 1, 5), (2, None, None, None, 0, "some")],
        "b": [{"x": "DECIMAL(2, 1)"}, (1.5,)],
    }


def test_parquet_keeps_its_types(tmp_path):
    row = "'007' AS code, 1.50 AS price, DATE '2026-01-02' AS day, true AS ok, 'NaN'::DOUBLE AS gap, [1, 2] AS xs"
    duckdb.execute(f"COPY (SELECT {row}) TO '{saved(tmp_path, {})}/t.parquet'")
    assert converted(tmp_path, {})["t"][1:] == [("007", 1.5, "2026-01-02", 1, None, "[1, 2]")]


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"t.csv": "a,b,A\n1,2,3"}, "t.csv, line 1: the header has 'A' twice"),
        ({"t.csv": "a,,c\n1,,3\n1,2,3"}, "line 3: column 2 holds '2', but has no heading"),
        ({"t.csv": 'a,b\n"x\ny",2\n3\n'}, "line 4: the row has 1 fields, and the header on line 1 has 2"),
        ({"t.csv": "a,b\n1,2\n3,4,5\n6,7"}, "line 3: the row has 3 fields"),
        ({"t.csv": 'a,b\n1,"2\n3,4'}, "line 2: not valid CSV"),
        ({"t.csv": "Tern,7.5,red,sail\nSkua,9,blue,oars"}, "line 1: expected a header"),
        ({"t.csv": "a,b\n1,2".encode("utf-16")}, "not UTF-8"),
        ({"t.csv": BOATS, "T.tsv": BOATS}, "is taken"),
        ({"t.csv": ""}, "no table is in"),
        ({"t.xlsx": "not a workbook"}, "t.xlsx: not a readable workbook"),
        ({"t.xlsx": {"Log": [[], ["a", "b"], [1, 2], [1, 2, 3]]}}, "sheet 'Log', row 4: column 3 holds '3'"),
    ],
    ids=range(11),
)
def test_what_would_be_misread_is_refused(tmp_path, files, said):
    with pytest.raises(JevGraphError) as raised:
        converted(tmp_path, files)
    assert said in raised.value.message


@pytest.mark.parametrize(
    ("files", "settings", "as_tables"),
    [
        ({"boats.csv": BOATS}, {}, True),
        ({"boats.csv": BOATS, "README.txt": "Boats"}, {}, True),
        ({"boats.csv": BOATS, "hires.csv": "boat_id,start,end\n1,2026-01-02,2026-01-09"}, {}, True),
        ({"boats.csv": BOATS, "hires.csv": "id,from,to,type\n1,2/1/2026,9/1/2026,weekly"}, {}, True),
        ({"ports.csv": "code,town\nA,Ayr", "ferries.csv": "no,origin,destination\n1,A,A"}, {}, True),
        ({"t.tsv": "name\tage\ttown\nAda\t31\tAyr\nBo\t40\tAyr"}, {}, True),
        ({"t.csv": "Species,Habitat,Diet\nLion,Savanna,Meat\nKoala,Forest,Leaves"}, {}, True),
        ({"e.csv": "source,target\n1,2", "x.json": "{}"}, {"read_as": "tables"}, True),
        ({"boats.csv": BOATS, "e.csv": "from,to\n1,2"}, {}, False),
        ({"boats.csv": BOATS, "more.jsonl": '{"id": "a"}'}, {}, False),
        ({"e.csv": "source,target\n1,2", "budget.xlsx": "never opened"}, {}, False),
        ({"n.csv": "id,labels\n1,Boat"}, {}, False),
        ({"n.csv": "node_id,name\n1,Tern"}, {}, False),
        ({"n.csv": "key:ID,name\n1,Tern"}, {}, False),
        ({"n.csv": "~id,name\n1,Tern"}, {}, False),
        ({"t.tsv": 'Ada\tsails\tTern\n"Bo" Lind\tage\t40'}, {}, False),
        ({"t.csv": "Ada,sails,Tern\nBo,owns,Tern"}, {}, False),
        ({"boats.csv": BOATS}, {"columns": {"id": "name"}}, False),
        ({"boats.csv": BOATS}, {"read_as": "graph"}, False),
    ],
)
def test_which_reading_is_chosen(tmp_path, files, settings, as_tables):
    assert choose_reading([saved(tmp_path, files)], StoreSettings(**settings)).as_tables == as_tables


@pytest.mark.parametrize(
    "files",
    [
        {"t.csv": "Ada,sails,Tern\nBo,sails,7"},
        {"t.xlsx": {"S": [["Ada", "sails", "Tern"], ["Bo", "sails", 7]]}},
        {"t.xlsx": {"S": [["Entity 1", "Relationship", "Entity 2"], ["Ada", "sails", "Tern"], ["Bo", "sails", 7]]}},
    ],
)
def test_triples_in_a_csv_file_or_a_workbook(tmp_path, files):
    reading = choose_reading([saved(tmp_path, files)], StoreSettings())
    assert list(read_records(reading.files, StoreSettings())) == [
        Edge("", "sails", "Ada", "Tern"),
        Edge("", "sails", "Bo", "7"),
    ]


async def test_a_folder_is_converted_again_only_when_it_changes(tmp_path, told):
    folder = saved(tmp_path, {"boats.csv": BOATS, "trips.csv": TRIPS, "photo.png": ""})
    assert await contents(folder) == await contents(folder) == (5, 3)
    choice, left = told
    assert ("as tables" in choice, left) == (True, "Not read: photo.png.")
    saved(tmp_path, {"trips.csv": TRIPS + "4,1,2\n"})
    assert await contents(folder) == (6, 4)
    saved(tmp_path, {"more.txt": "1|tows|2"})
    assert await contents(folder) == (4, 1)


async def test_an_excluded_sheet_is_not_read(tmp_path):
    folder = saved(tmp_path, {"log.xlsx": {"Boats": [["id"], [1]], "Scribbles": [["a", "a"], [1, 2]]}})
    assert await contents(folder / "log.xlsx", tables={"exclude": ["scribbles"]}) == (1, 0)
    with pytest.raises(JevGraphError, match="twice"):
        await contents(folder / "log.xlsx")


async def test_in_memory_nothing_stays_behind(tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    monkeypatch.setenv("JEV_GRAPH_CACHE", str(scratch))
    assert await contents(saved(tmp_path, {"boats.csv": BOATS, "trips.csv": TRIPS}), adapter="memory") == (5, 3)
    gc.collect()
    assert list(scratch.iterdir()) == []


@pytest.mark.parametrize("connect", [sqlite3.connect, duckdb.connect])
async def test_another_programs_database_is_read_and_never_written(tmp_path, connect):
    path = tmp_path / "fleet.db"
    with closing(connect(str(path))) as db:
        db.execute("CREATE TABLE boats AS SELECT 1 AS id, 'Tern' AS name")
        db.execute("CREATE TABLE trips AS SELECT 1 AS id, 1 AS boat_id")
    before = path.read_bytes()
    assert await contents(path) == (2, 1)
    tally = loaded(tmp_path / "store.db", path)
    assert (tally.nodes_added, tally.edges_added, tally.bare_nodes) == (2, 1, 0)
    with pytest.raises(JevGraphError, match="only a store can be written to"):
        await contents(path, writable=True)
    with pytest.raises(JevGraphError, match="left alone"):
        loaded(path, saved(tmp_path, {"boats.csv": BOATS}))
    assert path.read_bytes() == before


def test_load_keeps_the_rows_of_different_tables_apart(tmp_path):
    folder = saved(tmp_path, {"boats.csv": BOATS, "trips.csv": TRIPS})
    first, second = loaded(tmp_path / "store.db", folder), loaded(tmp_path / "store.db", folder)
    assert (first.nodes_added, first.edges_added, first.bare_nodes) == (5, 3, 0)
    assert (second.nodes_added, second.edges_added) == (0, 0)


def test_load_takes_nodes_first_and_edges_later(tmp_path):
    folder = saved(tmp_path, {"boats.csv": BOATS, "people.csv": "id,name\nada,Ada", "e.csv": "source,target\nada,1"})
    loaded(tmp_path / "store.db", folder / "boats.csv", folder / "people.csv")
    tally = loaded(tmp_path / "store.db", folder / "e.csv")
    assert (tally.edges_added, tally.bare_nodes) == (1, 0)
