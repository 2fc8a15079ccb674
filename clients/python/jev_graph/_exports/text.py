"""The answer, its paths and facts for a language model's prompt: one a line, best first, within a size."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping

from jev_graph._console import path_text
from jev_graph._errors import InvalidArgumentError
from jev_graph._exports.wording import caveats, clipped, row_text, verdict
from jev_graph._findings import Findings, answers_say_all
from jev_graph._model import Edge, Node, Step, Value
from jev_graph._shared.terminal import escaped

_DEFAULT_BYTES = 4_096
# Room for every caveat, which is never left out.
_FEWEST_BYTES = 256
_NAME_CHARACTERS = 120
_VALUE_CHARACTERS = 300
_MOST_PROPERTIES = 20
_MOST_WARNINGS = 3


def _size(line: str) -> int:
    return len(line.encode()) + 1


def _names(result: Findings) -> dict[str, str]:
    """Nodes that share a name are told apart by their ids."""
    uses = Counter(node.name for node in result.nodes)
    return {
        node.id: clipped(node.name or node.id, _NAME_CHARACTERS)
        + (f" <{clipped(node.id, _NAME_CHARACTERS)}>" if uses[node.name] > 1 else "")
        for node in result.nodes
    }


def _properties(properties: Mapping[str, Value]) -> str:
    pairs = [
        f"{clipped(key, _NAME_CHARACTERS)}: {clipped(json.dumps(value, ensure_ascii=False), _VALUE_CHARACTERS)}"
        for key, value in list(properties.items())[:_MOST_PROPERTIES]
    ]
    more = [f"… {len(properties) - len(pairs)} more"] if len(properties) > len(pairs) else []
    return " {" + ", ".join(pairs + more) + "}" if pairs else ""


def _node_fact(node: Node, name: str) -> str:
    labels = f" ({clipped(', '.join(node.labels), _NAME_CHARACTERS)})" if node.labels else ""
    said = labels + _properties({key: value for key, value in node.properties.items() if value != node.name})
    return f"- {name}{said}" if said else ""


def _edge_fact(edge: Edge, names: Mapping[str, str]) -> str:
    step = Step(clipped(edge.type, _NAME_CHARACTERS), "out")
    return f"- {names[edge.src]} {step} {names[edge.dst]}{_properties(edge.properties)}"


def _answers(result: Findings, names: Mapping[str, str]) -> Iterator[str]:
    """Each with its best path, since the facts hold the others."""
    for number, answer in enumerate(result.answers, 1):
        holder = "the last edge" if answer.edge_id else names[answer.node_id]
        source = f", {clipped(answer.property, _NAME_CHARACTERS)} of {holder}" if answer.property else ""
        paths = [f"\n   {clipped(path_text(path, names), 2_000)}" for path in answer.paths[:1] if path.steps]
        yield f"{number}. {clipped(answer.text, _VALUE_CHARACTERS)} (score {answer.score:.2f}{source}){''.join(paths)}"


def _answer(result: Findings, names: Mapping[str, str]) -> tuple[str, list[str]]:
    """A title, and its entries."""
    if result.table and not answers_say_all(result):
        rows = [f"- {row_text(row, _VALUE_CHARACTERS)}" for row in result.table.rows]
        return f"Answer ({row_text(result.table.columns, _NAME_CHARACTERS)}):\n", rows
    if result.answers:
        return "Answers:\n", list(_answers(result, names))
    return "", [] if any(verdict(result)) else ["No answer was found."]


def _doubts(result: Findings) -> Iterator[str]:
    for doubt in result.doubts:
        options = (
            f"\n  - {clipped(each.text, _VALUE_CHARACTERS)} [choice {escaped(each.id)}]" for each in doubt.options
        )
        yield f'- "{clipped(doubt.text, _NAME_CHARACTERS)}" could mean:{"".join(options)}'


def _facts(result: Findings, names: Mapping[str, str]) -> Iterator[str]:
    """What lies on the answers' paths, then the rest by score, each node after the edges that reach it."""
    paths = [path for answer in result.answers for path in answer.paths]
    by_score = sorted(result.nodes, key=lambda node: -node.score)
    order = dict.fromkeys([*(node_id for path in paths for node_id in path.node_ids), *(n.id for n in by_score)])
    rank = {node_id: number for number, node_id in enumerate(order)}
    ranked = [(max(rank[edge.src], rank[edge.dst]), _edge_fact(edge, names)) for edge in result.edges]
    ranked += [(rank[node.id], _node_fact(node, names[node.id])) for node in result.nodes]
    return (fact for _, fact in sorted(ranked, key=lambda pair: pair[0]) if fact)


def render(result: Findings, max_bytes: int | None) -> str:
    most = _DEFAULT_BYTES if max_bytes is None else max_bytes
    if most < _FEWEST_BYTES:
        raise InvalidArgumentError("INVALID_REQUEST", f"max_bytes is {most}, and text needs at least {_FEWEST_BYTES}")
    names = _names(result)
    sections = [
        ("", [f"Question: {clipped(result.question, min(_VALUE_CHARACTERS, most // 8))}"]),
        ("", list(verdict(result))),
        _answer(result, names),
        ("Doubts, to be settled by asking again with a choice:\n", list(_doubts(result))),
        ("Warnings:\n", [f"- {clipped(warning, _VALUE_CHARACTERS)}" for warning in result.warnings[:_MOST_WARNINGS]]),
        (
            "Facts nearby, which are not the answer:\n" if result.outcome == "unsure" else "Facts:\n",
            list(_facts(result, names)),
        ),
    ]
    entries: list[str] = []
    for title, listed in sections:
        if listed:
            entries += title + listed[0], *listed[1:]
    notes = list(caveats(result))
    if sum(map(_size, entries + notes)) > most:
        entries = _fitted(entries, most - sum(map(_size, notes)))
    return "\n".join(entries + notes) + "\n"


def _fitted(entries: list[str], room: int) -> list[str]:
    note = "This text was cut to fit: {} more entries."
    room -= _size(note.format(len(entries)))
    for kept, entry in enumerate(entries):
        if _size(entry) > room:
            # One long entry would otherwise leave the rest of the room unused.
            start = entry.encode()[: max(room - _size("…"), 0)].decode(errors="ignore")
            partial = [start + "…"] if len(start) > _NAME_CHARACTERS else []
            return [*entries[:kept], *partial, note.format(len(entries) - kept)]
        room -= _size(entry)
    return entries
