"""The local router, in real workflows: FloDial's replies to yes/no questions, and our own nodes with more routes."""

import json
from collections import Counter
from statistics import median

import yaml

from jev_graph.workflow import Node, Workflow, WorkflowClient
from jev_graph_app import Session
from tests.benchmarks.measuring import say, timed
from tests.support.processes import ROOT


def routed(client, asked, routes, reply):
    """The route taken, or "" if the node asked again."""
    ends = [Node(target, say=target, routes={"end": ""}) for target in routes]
    workflow = Workflow(entry_point="ask", router="local", nodes=[Node("ask", say=asked, routes=routes), *ends])
    replies = iter([reply])
    outcome = client.run(workflow, user=lambda _: next(replies, None))
    return outcome.text if outcome.succeeded else ""


def own_cases():
    for node in yaml.safe_load((ROOT / "tests/workflows/routes.yaml").read_text()):
        yield from (
            (node["say"], node["routes"], r, route) for route, replies in node["replies"].items() for r in replies
        )


def measure(metaqa, scratch):
    lines = [line for file in (metaqa.parent / "flodial").glob("*.jsonl") for line in file.read_text().splitlines()]
    flodial = [(c["asked"], {"yes": "yes", "no": "no"}, c["reply"], c["route"]) for c in map(json.loads, lines)]
    with Session(None) as session:
        for name, cases in (("three to six routes", list(own_cases())), ("FloDial", flodial)):
            runs = [(*timed(routed, WorkflowClient(session), *case[:3]), case[3]) for case in cases]
            counts = Counter("right" if got == wanted else "wrong" if got else "asked again" for _, got, wanted in runs)
            shares = ", ".join(f"{kind} {count / len(runs):.3f}" for kind, count in sorted(counts.items()))
            say(f"  {name}, {len(runs)} replies: {shares}; a run takes {median(run[0] for run in runs):.0f} ms")
