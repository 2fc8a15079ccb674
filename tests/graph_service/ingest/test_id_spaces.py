import pytest

from tests.support.graph_files import json_lines, loaded, refusal

NODES = {
    "people.csv": "id,name,labels\n1,Ada,Pilot\n2,Bo,Pilot",
    "boats.csv": "id,name,labels\n1,Tern,Boat\n2,Skua,Boat",
}


def named(read):
    return sorted((read.nodes[src].name, read.nodes[dst].name) for src, _, dst, _ in read.edges)


@pytest.mark.parametrize(
    ("edges", "settings"),
    [
        ({"e.csv": "source,target,source_type,target_type\n1,1,Pilot,Boat\n2,1,person,boats"}, {}),
        ({"person_sails_boat.csv": "source,target\n1,1\n2,1"}, {}),
        ({"sails.csv": "person_id,boat_id\n1,1\n2,1"}, {}),
        ({"e.csv": "pilot,boat\n1,1\n2,1"}, {"columns": {"src": "pilot", "dst": "boat"}}),
    ],
    ids=range(4),
)
def test_nodes_stay_apart_where_the_edges_say_which_is_meant(tmp_path, edges, settings):
    read = loaded(tmp_path, NODES | edges, **settings)
    assert (sorted(read.nodes), named(read)) == (
        ["boats:1", "boats:2", "people:1", "people:2"],
        [("Ada", "Tern"), ("Bo", "Tern")],
    )
    assert "They were kept apart" in read.told


@pytest.mark.parametrize("edges", [{"e.csv": "source,target\n1,2"}, {}])
def test_otherwise_both_files_are_named(tmp_path, edges):
    message = refusal(tmp_path, NODES | edges)
    assert f"{tmp_path}/boats.csv and {tmp_path}/people.csv use the same ids" in message
    assert "'1' ('Tern' and 'Ada')" in message


def test_the_sheets_of_a_workbook_are_kept_apart_too(tmp_path):
    sheets = {
        "People": [["id", "name"], [1, "Ada"]],
        "Boats": [["id", "name"], [1, "Tern"]],
        "Notes": [["Checked in May"]],
    }
    sheets["Links"] = [["source", "target", "source type", "target type"], [1, 1, "person", "boat"]]
    read = loaded(tmp_path, {"fleet.xlsx": sheets})
    assert (named(read), "the sheet 'Notes' was left out" in read.told) == ([("Ada", "Tern")], True)


def test_edges_can_show_that_nameless_rows_are_other_things(tmp_path):
    files = {"people.csv": "id,name\n1,Ada", "trips.csv": "id,miles\n1,9"}
    read = loaded(tmp_path, files | {"e.csv": "source,target,from_type,to_type\n1,1,person,trip"})
    assert read.triples == ["people:1|related_to|trips:1"]


def test_each_whole_graph_keeps_its_own_edges(tmp_path):
    def graphml(one, other):
        nodes = "".join(f'<node id="n{n}"><data key="name">{name}</data></node>' for n, name in enumerate((one, other)))
        return f'<graphml><graph>{nodes}<edge id="e0" source="n0" target="n1"/></graph></graphml>'

    read = loaded(tmp_path, {"a.graphml": graphml("Ada", "Tern"), "b.graphml": graphml("Bo", "Skua")})
    assert named(read) == [("Ada", "Tern"), ("Bo", "Skua")]


def test_a_third_file_joins_the_nodes_that_it_describes(tmp_path):
    files = NODES | {"sails.csv": "person_id,boat_id\n1,2"}
    read = loaded(tmp_path, files | {"boat_sizes.csv": "id,feet\n1,20"})
    assert (read.nodes["boats:1"].name, read.nodes["boats:1"].properties["feet"]) == ("Tern", "20")
    assert "ages.csv may describe the nodes of" in refusal(tmp_path, {"ages.csv": "id,age\n1,20"})


@pytest.mark.parametrize(
    "more",
    [
        {"ages.csv": "id,age\n1,31\n2,40"},
        {"staff.csv": "id,name,labels,age\n1,ADA,Employee,31\n2,Bo Rask,Employee,40"},
        {"update.csv": "id,name,labels,age\n1,Adele,Pilot,31"},
        {"more.jsonl": json_lines({"id": 1, "name": "Ada", "age": "31"})},
    ],
    ids=range(4),
)
def test_files_that_describe_the_same_nodes_merge(tmp_path, more):
    read = loaded(tmp_path, {"people.csv": NODES["people.csv"], "e.csv": "source,target\n1,2", **more})
    assert (sorted(read.nodes), read.nodes["1"].properties["age"]) == (["1", "2"], "31")
    assert "share, and were merged" in read.told
