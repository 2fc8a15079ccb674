"""One offline page of what the result holds. It is drawn from events, as the live page is."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict

from jev_graph._exports.page import saved_page
from jev_graph._findings import Answer, Findings
from jev_graph._shared import wire
from jev_graph._table import NodeCell, Table
from jev_graph.v1 import event_pb2 as pb
from jev_graph.v1 import query_pb2


def _answer(answer: Answer) -> pb.Answer:
    message = pb.Answer(
        node_id=answer.node_id, property=answer.property, text=answer.text, edge_id=answer.edge_id, score=answer.score
    )
    for path in answer.paths:
        message.paths.add(node_ids=path.node_ids, edge_ids=path.edge_ids, steps=map(wire.step_message, path.steps))
    return message


def _table(table: Table) -> query_pb2.Table:
    message = query_pb2.Table(columns=table.columns, complete=table.complete)
    for row in table.rows:
        cells = message.rows.add().cells
        for cell in row:
            if isinstance(cell, NodeCell):
                cells.add(node=query_pb2.NodeCell(node_id=cell.node_id, name=cell.name))
            else:
                wire.write_value(cell, cells.add().value)
    return message


def events_of(result: Findings, rounds: Iterable[pb.Event] = ()) -> Iterator[pb.Event]:
    """Not `result.events`, which hold more than the result, and which a caller's edits of it do not change."""
    yield pb.Event(run_started=pb.RunStarted(question=result.question))
    yield pb.Event(seeds_resolved=pb.SeedsResolved(seeds=map(wire.seed_message, result.seeds)))
    yield from rounds
    subgraph = pb.ResultPart(
        answers=map(_answer, result.answers),
        nodes=[pb.VisitedNode(node=wire.node_message(n), depth=n.depth, score=n.score) for n in result.nodes],
        edges=map(wire.edge_message, result.edges),
    )
    if result.reading and result.table:
        subgraph.MergeFrom(pb.ResultPart(reading=pb.Reading(text=result.reading.text), table=_table(result.table)))
    subgraph.doubts.extend(pb.Doubt(**asdict(doubt)) for doubt in result.doubts)
    subgraph.spans.extend(pb.Span(**asdict(span)) for span in result.spans)
    subgraph.statement = result.statement or ""
    yield pb.Event(result=subgraph)
    finished = pb.RunFinished(
        stop_reason=pb.StopReason.Value(f"STOP_REASON_{result.stop_reason.upper()}"),
        truncated=result.truncated,
        cuts=[pb.Cut(**asdict(cut)) for cut in result.cuts],
        stats=pb.Stats(**asdict(result.stats)),
        warnings=result.warnings,
        outcome=pb.Outcome.Value(f"OUTCOME_{result.outcome.upper() or 'UNSPECIFIED'}"),
        confidence=result.confidence,
    )
    yield pb.Event(run_finished=finished)


def render(result: Findings) -> str:
    return saved_page(events_of(result))
