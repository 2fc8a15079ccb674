"""Writes a run's events, numbered, and in parts where one would be too large."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from itertools import chain
from typing import Any

from google.protobuf.message import Message

from explorer_service.walk.branch import Branch
from explorer_service.walk.budget import Budget
from explorer_service.walk.deciding.decision import Context, Decision, Thresholds
from explorer_service.walk.deciding.steering import chosen_nodes
from explorer_service.walk.plan import Plan
from explorer_service.walk.result.ending import Ending
from explorer_service.walk.walk import Growth, Walk
from jev_graph import Answer, Cut, Doubt, Reading, Span, Stats
from jev_graph._shared import wire
from jev_graph.v1 import event_pb2 as pb
from jev_graph.v1 import model_pb2
from jev_graph.v1.query_pb2 import Table
from service_runtime.serving.limits import PART_BYTES, in_parts

_MOST_CUTS = 100
_UNSURE = "the question could mean several things"


class Events:
    def __init__(self, run_id: str) -> None:
        self._run_id = run_id
        self._began = time.monotonic()
        self._sequence = 0

    @property
    def elapsed_ms(self) -> float:
        return round((time.monotonic() - self._began) * 1000, 3)

    def _event(self, **kind: Any) -> pb.Event:
        self._sequence += 1
        return pb.Event(run_id=self._run_id, sequence=self._sequence, elapsed_ms=self.elapsed_ms, **kind)

    def _parts(self, kind: str, whole: Message, lists: Sequence[str]) -> Iterator[pb.Event]:
        if whole.ByteSize() <= PART_BYTES:
            yield self._event(**{kind: whole})
            return
        items = {name: list(getattr(whole, name)) for name in lists}
        shared = {field.name: value for field, value in whole.ListFields() if field.name not in lists}
        parts = [{name: part} for name in lists for part in in_parts(items[name]) if part]
        for number, part in enumerate(parts, 1):
            more = {"more": number < len(parts)} if hasattr(whole, "more") else {}
            yield self._event(**{kind: {**shared, **part, **more}})

    def started(self, plan: Plan) -> pb.Event:
        settings = plan.settings
        started = pb.RunStarted(
            question=plan.question,
            graph=plan.graph_name,
            decider=plan.decider_name,
            budget=pb.Budget(**{name: getattr(settings, name) for name in Budget.model_fields}),
            filter=plan.filter,
            thresholds=_thresholds(plan.thresholds) if plan.thresholds else None,
            group_cap=settings.group_cap,
            stall_rounds=settings.stall_rounds,
            seed_ids=plan.seed_ids,
            max_seeds=settings.max_seeds,
            min_confidence=plan.min_confidence if plan.reader else None,
            time_zone=plan.time_zone,
            choices=plan.choices,
        )
        return self._event(run_started=started)

    def seeded(self, walk: Walk, revision: str) -> Iterator[pb.Event]:
        seeds = [wire.seed_message(branch.seed) for branch in walk.branches]
        yield self._event(seeds_resolved=pb.SeedsResolved(seeds=seeds, revision=revision))
        yield from self.grown(0, Growth(walk.branches, list(walk.nodes.values())))

    def decided(
        self, context: Context, decision: Decision, readings: Sequence[Reading], latency_ms: float
    ) -> Iterator[pb.Event]:
        scores, answer_only = decision.scores, context.answer_only
        message = pb.DecisionReceived(
            round=context.round,
            answer_only=answer_only,
            action=pb.Action.Value(f"ACTION_{'STOP' if answer_only else decision.action.upper()}"),
            continue_score=scores.proceed,
            model=scores.model,
            latency_ms=latency_ms,
            degraded_reason=decision.degraded_reason,
            thresholds=_thresholds(decision.thresholds),
            whole_path=scores.whole_path,
            readings=map(_reading, readings),
            doubts=map(_doubt, context.doubts),
            option=[pb.OptionScore(id=option_id, score=score) for option_id, score in scores.option.items()],
            choices=scores.picks(context.doubts),
        )
        for (branch, step), score in scores.allow.items():
            message.allow.add(branch=branch, step=wire.step_message(step), score=score)
        for (branch, node_id), score in scores.expand.items():
            message.expand.add(branch=branch, node_id=node_id, score=score)
        for target, score in scores.answer.items():
            message.answer.add(branch=target.branch, property=target.property, on_edge=target.on_edge, score=score)
        return self._parts(
            "decision_received", message, ("allow", "expand", "answer", "readings", "doubts", "option", "choices")
        )

    def paused(
        self, number: int, doubt: str, seconds: float, frontier: Sequence[Branch], decision: Decision
    ) -> Iterator[pb.Event]:
        message = pb.RunPaused(round=number, doubt=doubt, timeout_seconds=seconds)
        followed = {(expansion.branch, expansion.step) for expansion in decision.expansions}
        for branch in (branch for branch in frontier if branch.groups):
            for group in branch.groups:
                step, chosen = wire.step_message(group.step), (branch.id, group.step) in followed
                message.steps.add(branch=branch.id, step=step, edge_count=group.edge_count, chosen=chosen)
            expanded = set(chosen_nodes(decision, branch))
            for node_id in branch.reached:
                message.nodes.add(branch=branch.id, node_id=node_id, chosen=node_id in expanded)
        return self._parts("run_paused", message, ("steps", "nodes"))

    def asked(self, number: int, seconds: float, doubts: Sequence[Doubt]) -> Iterator[pb.Event]:
        message = pb.RunPaused(round=number, doubt=_UNSURE, timeout_seconds=seconds, doubts=map(_doubt, doubts))
        return self._parts("run_paused", message, ("doubts",))

    def resumed(self, steering: pb.Steering, timed_out: bool) -> pb.Event:
        return self._event(run_resumed=pb.RunResumed(steering=steering, timed_out=timed_out))

    def grown(self, number: int, growth: Growth) -> Iterator[pb.Event]:
        message = pb.SubgraphUpdated(round=number)
        scores = {node_id: branch.score for branch in reversed(growth.branches) for node_id in branch.reached}
        for node in growth.nodes:
            bare = model_pb2.Node(id=node.id, labels=node.labels, name=node.name)
            message.nodes.add(node=bare, depth=number, score=scores[node.id])
        for edge in growth.edges:
            message.edges.add(id=edge.id, type=edge.type, src=edge.src, dst=edge.dst)
        return self._parts("subgraph_updated", message, ("nodes", "edges"))

    def round_finished(self, number: int, growth: Growth) -> pb.Event:
        branches = [
            pb.Branch(
                id=branch.id,
                parent=branch.parent.id,
                step=wire.step_message(branch.steps[-1]),
                score=branch.score,
                node_count=len(branch.reached),
                truncated=branch.truncated,
            )
            for branch in growth.branches
            if branch.parent
        ]
        finished = pb.RoundFinished(
            round=number, branches=branches, new_nodes=len(growth.nodes), new_edges=len(growth.edges)
        )
        return self._event(round_finished=finished)

    def result(self, ending: Ending) -> Iterator[pb.Event]:
        subgraph, table = ending.subgraph, ending.table
        conclusion = ending.conclusion
        reading = _reading(conclusion.reading) if conclusion.reading else None
        remarks: dict[str, Any] = {
            "doubts": [*map(_doubt, conclusion.doubts)],
            "spans": [*map(_span, conclusion.spans)],
            "statement": conclusion.response.statement if conclusion.response and ending.outcome != "unsure" else "",
        }
        message = pb.ResultPart(
            answers=map(_answer, subgraph.answers),
            nodes=[pb.VisitedNode(node=wire.node_message(n), depth=n.depth, score=n.score) for n in subgraph.nodes],
            edges=map(wire.edge_message, subgraph.edges),
        )
        if table is None:
            yield from self._parts("result", message, ("answers", "nodes", "edges"))
        elif message.ByteSize() + table.ByteSize() <= PART_BYTES:
            message.MergeFrom(pb.ResultPart(reading=reading, table=table, **remarks))
            yield self._event(result=message)
        else:
            for rows in in_parts(table.rows):
                part = Table(columns=table.columns, rows=rows, complete=table.complete)
                yield self._event(result=pb.ResultPart(reading=reading, table=part, **remarks))
                remarks = {}
            yield from self._parts("result", message, ("answers", "nodes", "edges"))

    def finished(
        self, ending: Ending, reason: str, cuts: Sequence[Cut], warnings: Iterable[str], stats: Stats
    ) -> pb.Event:
        if len(cuts) > _MOST_CUTS:
            limits = dict.fromkeys(cut.limit for cut in cuts[_MOST_CUTS:])
            cuts = list(chain(cuts[:_MOST_CUTS], (Cut(limit, "more cuts than are listed") for limit in limits)))
        finished = pb.RunFinished(
            stop_reason=pb.StopReason.Value(f"STOP_REASON_{reason.upper()}"),
            truncated=bool(cuts),
            cuts=[pb.Cut(limit=cut.limit, detail=cut.detail) for cut in cuts],
            stats=pb.Stats(**asdict(stats)),
            warnings=dict.fromkeys(warnings),
            outcome=pb.Outcome.Value(f"OUTCOME_{ending.outcome.upper()}"),
            confidence=ending.confidence,
        )
        return self._event(run_finished=finished)


def _reading(reading: Reading) -> pb.Reading:
    return pb.Reading(text=reading.text, query=reading.query, score=reading.score, trace=reading.trace)


def _span(span: Span) -> pb.Span:
    return pb.Span(text=span.text, start=span.start, end=span.end, meaning=span.meaning, id=span.id)


def _doubt(doubt: Doubt) -> pb.Doubt:
    options = [pb.Option(id=each.id, text=each.text) for each in doubt.options]
    return pb.Doubt(text=doubt.text, start=doubt.start, end=doubt.end, options=options)


def _thresholds(thresholds: Thresholds) -> pb.Thresholds:
    low, high = thresholds.ambiguous_band
    values = {name: getattr(thresholds, name) for name in Thresholds.model_fields if name != "ambiguous_band"}
    return pb.Thresholds(**values, ambiguous_low=low, ambiguous_high=high)


def _answer(answer: Answer) -> pb.Answer:
    message = pb.Answer(
        node_id=answer.node_id, property=answer.property, text=answer.text, edge_id=answer.edge_id, score=answer.score
    )
    for path in answer.paths:
        message.paths.add(node_ids=path.node_ids, edge_ids=path.edge_ids, steps=map(wire.step_message, path.steps))
    if answer.property:
        wire.write_value(answer.value, message.value)
    return message
