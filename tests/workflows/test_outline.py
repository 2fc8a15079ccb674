import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer_service.workflows.writing.outline import outline
from explorer_service.workflows.writing.passages import passages, uncovered
from jev_graph.workflow import Workflow, check, load
from tests.support.chat import check_schema
from tests.support.processes import invoke
from tests.workflows.desk import EXAMPLE, SOP, TOOLS

BASE = Workflow(entry_point="", nodes=[])
MANUAL = """# Help desk

Be kind.

## Glossary

If a word is unclear, see here.

## Reset a password

### Step 1: Check the identity
Ask for the staff number.

**If the number is unknown:**
- Go to Step 3

### Step 2: Send the link
```
# not a heading
```

### Step 3: Escalate
Call security.

## Lost laptops

The user must report it within a day.
"""


def routes(workflow):
    return {n.name: {t: c for t, c in n.routes.items() if t not in ("user", "end", "triage")} for n in workflow.nodes}


def test_tasks_are_nodes_and_conditions_are_routes():
    workflow = outline(MANUAL, BASE)
    found = routes(workflow)
    assert found["triage"] == {
        "reset_a_password": "The user wants to reset a password.",
        "lost_laptops": "The user's request is about Lost laptops.",
    }
    assert list(found["step_1_check_the_identity"]) == ["step_2_send_the_link", "step_3_escalate"]
    assert found["step_1_check_the_identity"]["step_3_escalate"] == "The number is unknown."
    assert (len(found), "see here" in workflow.global_instruction) == (6, True)


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("Refunds\n=======\nAsk why.\n\nReturns\n=======\nCheck the box.", 3),
        ("REFUNDS\r\nAsk why.\r\n\r\nRETURNS:\r\nCheck the box.", 3),
        ("1. Ask the name.\n2. If it is known, go to step 4.\n3. Register it.\n4. Say goodbye.", 4),
        ("Be kind to all.", 1),
        ("## 退款\n请先核实订单。\n## 换货\n必须在七天内。", 3),
        ("".join(f"## Fix part {n}\nDo it.\n" for n in range(150)), 99),
    ],
)
def test_other_layouts(text, count):
    workflow = outline(text, BASE)
    assert (len(workflow.nodes), check(workflow), uncovered(passages(text), workflow)) == (count, [], [])


LINES = [
    "# End",
    "## Fix it",
    "## user",
    "### Step 1",
    "### Step 2: Go",
    "## Rules",
    "#",
    "",
    "Go to step 1.",
    "1. Ask.",
]


@given(
    st.lists(
        st.sampled_from([*LINES, "If so, see Step 2:", "Plain", "---", "```", "**Bold**", "## 3", "## !"]), min_size=1
    )
)
def test_any_layout_gives_a_valid_workflow_that_carries_it_all(lines):
    workflow = outline(text := "\n".join(lines), BASE)
    assert (check(workflow), uncovered(passages(text), workflow)) == ([], [])


def test_the_command_needs_no_model_and_says_that_it_is_a_draft(tmp_path):
    done = invoke(
        "workflow", "generate", EXAMPLE / "sop.md", "--outline", "--out", tmp_path, "--tools", EXAMPLE / "tools.py"
    )
    assert "draft" in done.stdout
    assert "draft" in (tmp_path / "workflow.yaml").read_text()
    assert [len(node.tools) for node in load(tmp_path / "workflow.yaml").nodes] == [0, 2, 2]
    assert "--outline" in invoke("workflow", "generate", EXAMPLE / "sop.md", "--out", tmp_path).stderr


def test_stepwise_asks_about_one_node_at_a_time_under_a_schema(client, chat):
    def describe(request):
        tools = ["book_repair"] if "serial number, and" in request["messages"][0]["content"] else []
        return json.dumps({"duty": "Helps.", "tools": tools, "memories": []})

    chat.judge = describe
    generated = client.generate(SOP, method="stepwise", tools=TOOLS)
    assert [node.tools for node in generated.workflow.nodes] == [[], ["book_repair"], []]
    assert (len(chat.requests), generated.uncovered, generated.draft) == (2, [], False)
    check_schema(chat.requests[0])
    offered = chat.requests[0]["response_format"]["json_schema"]["schema"]["properties"]["tools"]["items"]["enum"]
    assert offered == [tool.__name__ for tool in TOOLS]
