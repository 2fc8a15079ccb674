"""Generates and runs workflows with the chat model at BENCH_CHAT_PORT on this machine."""

from collections import Counter
from dataclasses import replace

from jev_graph import JevGraphError
from jev_graph.workflow import WorkflowClient, check, load
from jev_graph_app import Session
from tests.benchmarks.measuring import local_chat, say, timed
from tests.workflows.desk import EXAMPLE, TOOLS

_REPLIES = ("The serial number is KD-1001.", "Yes, please book it.", "No, that is all. Thank you.")


def _generate(client, file):
    events = Counter()
    took, made = timed(
        client.generate, file.read_text(), method="stepwise", on_event=lambda e: events.update([e.WhichOneof("kind")])
    )
    counts = f"{len(made.workflow.nodes)} nodes, {len(check(made.workflow))} problems, {len(made.uncovered)} uncovered"
    say(f"  {file.stem}: {counts}, {events['reply_refused']} retries, {took / 1000:.0f} s")
    for node in made.workflow.nodes[1:5]:
        say(f"    {node.name}: {node.duty}")


def _converse(client, router):
    replies, workflow = iter(_REPLIES), replace(load(EXAMPLE / "workflow.yaml"), router=router)
    opening = "My drone is broken and I want it repaired."
    took, outcome = timed(client.run, workflow, opening, tools=TOOLS, user=lambda _: next(replies, None))
    say(f"  by {router}: {outcome.stop_reason}, {outcome.usage.chat_requests} requests, {took / 1000:.0f} s")
    for step in outcome.transcript.steps:
        calls = [(call.name, call.arguments_json) for call in step.tool_calls]
        say(f"    {step.node} -> {step.target}: {step.text[:200]!r} {calls}")


def measure(metaqa, scratch, parts=("run", "generate")):
    if not (url := local_chat()):
        return
    chat = {"base_url": url, "model": "local", "max_concurrency": 1, "total_timeout_seconds": 1_800}
    chat["parameters"] = {"temperature": 0, "max_tokens": 300}
    with Session(
        config={"graphs": {"catalogue": {"source": "sample:makers"}}, "workflows": {"chat": chat, "guided": True}}
    ) as session:
        client = WorkflowClient(session)
        works = [(_converse, router) for router in ("marker", "local") if "run" in parts]
        works += [(_generate, file) for file in sorted((metaqa.parent / "sop").glob("*.md")) if "generate" in parts]
        for work, given in works:
            try:
                work(client, given)
            except JevGraphError as error:
                say(f"  {given}: {error}")
