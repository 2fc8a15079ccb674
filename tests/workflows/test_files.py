from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import settings as example_settings
from hypothesis import strategies as st

from jev_graph import JevGraphError
from jev_graph.workflow import Node, Workflow, check, load, save

BREAKDOWN = """\
global_instruction: Keep it short.
entry_point: sort
nodes:
  - {name: sort, type: connect, duty: Sort., instruction: Ask., next_node_routing_rule: {pay: A bill., user: Unclear.}}
  - {name: pay, type: sop, duty: Pay., instruction: Take the money., next_node_routing_rule: {end: Paid.}}
  - {name: end, type: connect, duty: Stop., instruction: Stop., next_node_routing_rule: {}}
"""
DESCRIPTION = """\
entry_point: sort
global_instruction: Keep it short.
nodes:
  - {name: sort, tools: [], memories: [], instruction: Keep it short. Ask., sop: Ask.}
  - {name: pay, tools: [charge], memories: [bills], instruction: Keep it short. Take the money., sop: null}
edges:
  - {source: sort, type: condition, possible_targets: [pay, user]}
  - {source: pay, type: condition, possible_targets: [end]}
"""


@pytest.mark.parametrize(
    ("node", "kinds"),
    [
        (Node("b", routes={"end": ""}), []),
        (Node("b", routes={"end": "", "c": ""}), ["unknown_target"]),
        (Node("b", routes={"user": "", "b": ""}), ["no_end"]),
        (Node("b", tools=["saw"], memories=["m"], routes={"end": ""}), ["unknown_tool", "unknown_memory"]),
        (Node("c", routes={"end": ""}), ["unknown_target", "unreachable"]),
        (Node("a", routes={"end": ""}), ["duplicate", "unknown_target"]),
        (Node("user", routes={"end": ""}), ["unknown_target", "reserved_name"]),
    ],
)
def test_check_names_each_kind_of_problem(node, kinds):
    workflow = Workflow(entry_point="a", nodes=[Node("a", routes={"b": "", "end": ""}), node])
    assert [problem.kind for problem in check(workflow)] == kinds


@pytest.mark.parametrize("text", [BREAKDOWN, DESCRIPTION], ids=["breakdown", "description"])
def test_evofabrics_files_are_read(tmp_path, text):
    (tmp_path / "w.yaml").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    workflow = load(tmp_path / "w.yaml")
    assert {node.name: [*node.routes] for node in workflow.nodes} == {"sort": ["pay", "user"], "pay": ["end"]}
    assert check(workflow) == []


@example_settings(max_examples=50)
@given(st.text() | st.sampled_from(["no", "null", "1.0", "010", "2026-01-01", "<<", "~", "a: b", " x\n"]))
def test_any_text_survives_the_file(tmp_path, desk, text):
    workflow = replace(desk, global_instruction=text, nodes=[Node("a", instruction=text, routes={text: text})])
    save(workflow, tmp_path / "w.yaml")
    assert load(tmp_path / "w.yaml") == workflow


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("version: 3\nentry_point: a\nnodes: []", "upgrade"),
        ("entry_point: a\nnodes: []", "needs the key version"),
        ("version: 1\nentry_point: a\nnodes: [{name: a, rutes: {}}]", "nodes.0.rutes: unknown key"),
        (
            "version: 1\nentry_point: a\nnodes:\n- name: a\n  routes: {end: x, end: y}",
            "line 5: the key 'end' is repeated",
        ),
        ("", "mapping"),
    ],
)
def test_a_bad_file_is_explained(tmp_path, text, problem):
    (tmp_path / "w.yaml").write_text(text)
    with pytest.raises(JevGraphError, match=problem):
        load(tmp_path / "w.yaml")
