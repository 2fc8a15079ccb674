"""What the workflow commands print and write."""

from hashlib import sha256
from pathlib import Path

from jev_graph import FailedPreconditionError
from jev_graph._shared.files import write_atomically
from jev_graph._shared.terminal import counted, escaped, shown
from jev_graph._shared.wire import enum_word
from jev_graph._shared.workflow import render
from jev_graph.workflow import Generated
from jev_graph.workflow.v1.service_pb2 import Event
from jev_graph.workflow.v1.transcript_pb2 import Rule
from jev_graph_app.cli.output import note

_DRAFT = "This is a draft, made from the procedure's layout alone: check each node's routes and tools."


def narrate(event: Event) -> None:
    match event.WhichOneof("kind"):
        case "reply_refused":
            refused = event.reply_refused
            note(f"  {refused.node or 'The split'}: reply {refused.attempt} was refused: {shown(refused.problem)}")
        case "stage_finished":
            stage = event.stage_finished
            note(f"  {f'Completed {stage.node}' if stage.node else 'Split the SOP'}{' (cached)' * stage.cached}")
        case "memory_recalled":
            recalled = event.memory_recalled
            found = "facts" if recalled.facts else "nothing"
            note(f"  Memory {shown(recalled.memory)}: {found} on {shown(recalled.question)}")
        case "tool_requested":
            note(f"  Tool {event.tool_requested.call.name} {shown(event.tool_requested.call.arguments_json)}")
        case "entry" if event.entry.tool_result.failed:
            note(f"  The tool failed: {shown(event.entry.tool_result.content)}")
        case "entry" if event.entry.HasField("step"):
            step = event.entry.step
            why = ": ".join(filter(None, [enum_word(Rule, step.rule), shown(step.detail)]))
            note(f"  {step.node} -> {step.target} ({why})")


def _sealed(body: bytes) -> bytes:
    return f"# Generated as {sha256(body).hexdigest()[:16]}. Once edited, this file is not replaced.\n".encode() + body


def write_generated(generated: Generated, out: Path, force: bool) -> None:
    """No file is named after a node."""
    file, report, workflow = out / "workflow.yaml", out / "uncovered.txt", generated.workflow
    if file.is_file() and not force and (old := file.read_bytes()) != _sealed(old.partition(b"\n")[2]):
        message = f"{file} was edited, and is kept: move it or pass --force, which will use the cached stages"
        raise FailedPreconditionError("WOULD_OVERWRITE", message)
    write_atomically(file, _sealed((f"# {_DRAFT}\n" * generated.draft + render(workflow)).encode()))
    lines = [f"line {each.line}: {escaped(' '.join(each.text.split()))}\n" for each in generated.uncovered]
    write_atomically(report, "".join(lines))
    requests = counted(generated.usage.chat_requests, "chat request")
    print(escaped(f"Wrote {file}: {counted(len(workflow.nodes), 'node')}, from {requests}."))
    if generated.draft:
        print(_DRAFT)
    if lines:
        print(escaped(f"No node carries {counted(len(lines), 'passage')} of the SOP, listed in {report}."))
    else:
        print("Every passage of the SOP is carried.")
