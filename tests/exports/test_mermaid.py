"""Diagrams, parsed and drawn by Mermaid itself in Chromium."""

import pytest

from jev_graph import Edge, Node, workflow
from tests.exports.graphs import HOSTILE, hostile_records, shown, whole
from tests.support.graphs import write_graph
from tests.support.processes import ROOT, missing, run

pytestmark = pytest.mark.tools
MERMAID = ROOT / "tests/support/mermaid/node_modules/mermaid/dist/mermaid.min.js"
DRAW = """async (source) => {
    await mermaid.parse(source);
    document.body.innerHTML = (await mermaid.render("diagram", source)).svg;
    const texts = (selector) => [...document.querySelectorAll(selector)].map((element) => element.textContent);
    return [texts(".node .nodeLabel"), texts("span.edgeLabel")];
}"""


@pytest.fixture
def mermaid(page):
    if not MERMAID.exists():
        missing("Mermaid, which .ci/browser fetches,")
    page.add_script_tag(path=MERMAID)
    return page


def test_names_are_drawn_as_text(mermaid, hostile):
    nodes, edges = mermaid.evaluate(DRAW, hostile.export("mermaid"))
    names = [shown(text).strip() for text in HOSTILE]
    assert sorted(nodes) == sorted([*names, "Hub", "other types", "The walk stopped as max_depth_reached."])
    assert sorted(edges) == sorted([*names, *["LINKS"] * 3])


def test_a_schemas_labels_and_types_are_drawn_as_text(mermaid, tmp_path):
    records = [record for record in hostile_records() if record.id not in ("typed", "parallel", "loop", "Hub")]
    done = run("schema", "--graph", write_graph(tmp_path / "graph.json", records), "--format", "mermaid")
    assert done.returncode == 0, done.stderr
    nodes, edges = mermaid.evaluate(DRAW, done.stdout)
    assert sorted(nodes) == sorted([*(shown(text).strip() for text in HOSTILE), "no label"])
    assert sorted(edges) == sorted(f"{shown(text)} 1" for text in HOSTILE)


@pytest.mark.parametrize("name", ["leaf", "(.)" * 19])
def test_a_large_result_is_cut_to_what_mermaid_accepts_and_says_so(mermaid, name):
    result = whole([Node("Hub"), *(Edge("", "HAS", "Hub", f"{name}{number}") for number in range(700))])
    diagram = result.export("mermaid")
    assert mermaid.evaluate("(source) => mermaid.parse(source)", diagram)["diagramType"].startswith("flowchart")
    limit, length = mermaid.evaluate("(source) => [mermaid.mermaidAPI.getConfig().maxTextSize, source.length]", diagram)
    assert length <= limit
    assert "Left out to fit Mermaid" in diagram


def test_a_workflows_names_and_conditions_are_drawn_as_text(mermaid):
    names = ['a"b', "end]", "<b>x</b>", "direction LR", "退款", "../x"]
    nodes = [workflow.Node(name, "connect", routes={"end": f"if {name} | --> %%"}) for name in names]
    drawn, edges = mermaid.evaluate(DRAW, workflow.mermaid(workflow.Workflow(entry_point=names[0], nodes=nodes)))
    assert sorted(drawn) == sorted([*names, "start", "end", "With no route: end."])
    assert sorted(filter(None, edges)) == sorted(node.routes["end"] for node in nodes)
