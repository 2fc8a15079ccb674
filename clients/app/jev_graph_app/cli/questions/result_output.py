"""A result as text for a terminal: how the question was read, then the answers, the table or the doubts."""

from collections.abc import Iterator, Mapping, Sequence

from jev_graph import Answer, Result, Table
from jev_graph._shared.client import answers_say_all, cell_text, path_text
from jev_graph._shared.terminal import counted, escaped, shown
from jev_graph_app.cli.queries.query_output import statement_lines, table_lines
from jev_graph_app.cli.questions.doubts import doubt_lines

_SHOWN_CUTS, _SHOWN_ROWS, _SHOWN_NODES = 3, 50, 20


def _paths(answer: Answer, names: Mapping[str, str]) -> list[str]:
    return [escaped(path_text(path, names)) for path in answer.paths if path.steps]


def _answers(result: Result, names: Mapping[str, str]) -> Iterator[str]:
    yield "Answers:"
    for number, answer in enumerate(result.answers, 1):
        holder = "the last edge" if answer.edge_id else names[answer.node_id]
        source = f"  [{shown(answer.property)} of {holder}]" if answer.property else ""
        yield f"{number:3}. {shown(answer.text)} ({answer.score:.2f}){source}"
        yield from (f"       {path}" for path in _paths(answer, names))


def _table(table: Table, confidence: float) -> Iterator[str]:
    if len(table.rows) == len(table.columns) == 1:
        yield f"Answer: {shown(cell_text(table.rows[0][0]))} ({confidence:.2f})"
        return
    yield f"Answer, {counted(len(table.rows), 'row')} ({confidence:.2f}):"
    yield from (f"  {line}" for line in table_lines(table.columns, table.rows[:_SHOWN_ROWS]))
    if len(table.rows) > _SHOWN_ROWS:
        yield f"  and {len(table.rows) - _SHOWN_ROWS} more; --json lists them"


def _finding(result: Result, names: Mapping[str, str]) -> Iterator[str]:
    if result.outcome == "unsure":
        yield f"No answer: unsure ({result.confidence:.2f}). --min-confidence 0 gives the best guess."
        yield from [f"Nearest reading: {escaped(result.reading.text)}"] if result.reading else ()
        return
    if result.reading:
        yield f"Read as: {escaped(result.reading.text)}"
    if result.table and not answers_say_all(result):
        yield from _table(result.table, result.confidence)
        yield from (f"Proof of row 1: {path}" for answer in result.answers[:1] for path in _paths(answer, names)[:1])
    elif result.answers:
        yield from _answers(result, names)
    elif result.reading:
        yield f"No answer: the graph holds none ({result.confidence:.2f})."
    else:
        yield "No answer."
        if names:
            yield "Visited: " + ", ".join([*names.values()][:_SHOWN_NODES]) + ", …" * (len(names) > _SHOWN_NODES)


def result_lines(result: Result, chosen: Sequence[str] | None = (), explain: bool = False) -> Iterator[str]:
    """The doubts come last, next to where the person types. `chosen` is as for `doubt_lines`."""
    yield from _finding(result, {node.id: shown(node.name) for node in result.nodes})
    if explain and result.outcome in ("answered", "none"):
        yield from ("", *statement_lines(result.statement), "")
    stats = result.stats
    spent = f", {counted(stats.model_requests, 'model request')}" if stats.model_requests else ""
    yield (
        f"Stopped: {result.stop_reason}. {counted(stats.rounds, 'round')}, {counted(len(result.nodes), 'node')}, "
        f"{counted(len(result.edges), 'edge')}{spent}, {stats.elapsed_ms:.0f} ms, decider {escaped(stats.decider)}."
    )
    yield from (f"Cut by {cut.limit}: {escaped(cut.detail)}" for cut in result.cuts[:_SHOWN_CUTS])
    if len(result.cuts) > _SHOWN_CUTS:
        yield f"And {counted(len(result.cuts) - _SHOWN_CUTS, 'more cut')}; --json lists them."
    yield from (f"Warning: {escaped(warning)}" for warning in result.warnings)
    yield from doubt_lines(result, chosen)
