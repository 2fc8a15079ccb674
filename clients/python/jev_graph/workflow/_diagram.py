"""A workflow as a Mermaid flowchart."""

from jev_graph._shared.mermaid import mermaid_text
from jev_graph.workflow._model import END, START, USER, Workflow

# Mermaid refuses more than 500 edges or 50,000 characters.
_MOST_EDGES = 500
_MOST_CHARACTERS = 48_000
_LABEL_CHARACTERS = 80
_SHAPES = {"sop": "[{}]", "connect": "{{{{{}}}}}", "built in": "([{}])", "unknown": "[{}]:::unknown"}


def _label(text: str) -> str:
    text = " ".join(text.split())
    text = text if len(text) <= _LABEL_CHARACTERS else text[:_LABEL_CHARACTERS] + "…"
    # Mermaid takes any line that holds "direction LR" for that statement, even inside quotes.
    return mermaid_text(text).replace("direction ", "direction#32;")


def mermaid(workflow: Workflow) -> str:
    """Boxes are `sop` nodes and hexagons `connect` nodes. A target that does not exist is drawn in red."""
    kinds: dict[str, str] = {node.name: node.type for node in workflow.nodes}
    kinds |= dict.fromkeys((START, END, USER), "built in")
    edges = [(START, "-->", "", workflow.entry_point)]
    for node in workflow.nodes:
        edges += [
            (node.name, "<-->" if target == USER else "-->", condition, target)
            for target, condition in node.routes.items()
        ]
    notes = [f"With no route: {workflow.fallback}."]
    notes += [f"{workflow.exit_function} ends the run."] if workflow.exit_function else []
    notes += ["Any node may repeat."] if workflow.self_loops else []

    ids: dict[str, str] = {}
    body = []
    names = [START, *(node.name for node in workflow.nodes), *(edge[3] for edge in edges), workflow.fallback, END]
    for name in dict.fromkeys(names):
        ids[name] = f"n{len(ids)}"
        body.append(f"  {ids[name]}{_SHAPES[kinds.get(name, 'unknown')].format(_label(name))}")
    for source, arrow, condition, target in edges:
        label = f"|{_label(condition)}|" if condition.strip() else ""
        body.append(f"  {ids[source]} {arrow}{label} {ids[target]}")

    lines, room = ["flowchart TD", "  classDef unknown stroke:#c53030,stroke-dasharray:4"], _MOST_CHARACTERS
    for line in body[: len(ids) + _MOST_EDGES]:
        # JavaScript counts UTF-16 units.
        room -= len(line.encode("utf-16-le")) // 2 + 1
        if room >= 0:
            lines.append(line)
    if left_out := len(body) + 2 - len(lines):
        notes.append(f"Left out to fit Mermaid: {left_out} nodes and routes.")
    lines += (f"  note{number}>{_label(note)}]" for number, note in enumerate(notes))
    return "\n".join(lines) + "\n"
