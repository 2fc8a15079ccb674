"""The repair desk example, and what a good chat model would make of it."""

import json
import runpy

from jev_graph._shared.wire import enum_word
from jev_graph.workflow.v1.transcript_pb2 import Rule
from tests.support.chat import calls
from tests.support.processes import ROOT

EXAMPLE = ROOT / "examples/repair-desk"
SOP = (EXAMPLE / "sop.md").read_text()
TOOLS = [runpy.run_path(str(EXAMPLE / "tools.py"))[name] for name in ("look_up_warranty", "book_repair")]
REPAIR = [
    "::TO::repair::",
    "What is its serial number? ::TO::user::",
    calls(("look_up_warranty", {"serial": "KD-1001"})),
    calls(("book_repair", {"serial": "KD-1001"})),
    "Your ticket is R-KD-1001. ::TO::end::",
]


def split(answer="answer", **changes):
    nodes = [
        {
            "name": "triage",
            "type": "connect",
            "passages": [3],
            "routes": {"repair": "A repair is wanted.", answer: "A question was asked.", "user": "It is unclear."},
        },
        {"name": "repair", "passages": ["5-7"], "routes": {"user": "More is needed.", "end": "It is booked."}},
        {"name": answer, "passages": [9], "routes": {"end": "It is answered."}},
    ]
    return json.dumps({"global_passages": [2], "entry_point": "triage", "nodes": nodes, **changes})


def generator(request):
    prompt = request["messages"][0]["content"]
    if "Equip this node" not in prompt:
        return split()
    tools = [tool.__name__ for tool in TOOLS] if "name: repair" in prompt else []
    return json.dumps({"tools": tools, "memories": ["catalogue"] if "name: answer" in prompt else []})


def route(outcome):
    return [(step.node, enum_word(Rule, step.rule), step.target) for step in outcome.transcript.steps]


def saying(*lines):
    left = iter(lines)
    return lambda _: next(left, None)
