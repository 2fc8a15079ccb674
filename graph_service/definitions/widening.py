"""Keeps in a metric the rows that no finer row refers to, such as the freight of an order that has no items."""

from collections.abc import Mapping
from typing import TypeAlias

from graph_service.definitions.formulas import Hop, Metric, copied, parts, present, require, variables_in
from graph_service.query.checking.operands import invalid
from jev_graph.v1 import query_pb2 as pb
from service_runtime.language.spelling import quote

# The variable that the query has at the end of a hop from another. UNJOINED if nothing narrows the rows there.
Joins: TypeAlias = dict[tuple[str, Hop], str]
UNJOINED = ""


def widen(query: pb.Query, metrics: Mapping[str, Metric]) -> Joins:
    """Makes a metric's finer tables optional, as far as the query has them only to aggregate them."""
    own = list(parts(query, within_queries=False))
    asked = [each for each in own if isinstance(each, pb.Metric) and each.name in metrics]
    wanted = [(each, path) for each in asked for path in metrics[each.name].formula.coarser]
    if not wanted:
        return {}
    widening = _Widening(query)
    for metric, path in wanted:
        widening.follow(metric, path)
    # Everything else is still of the rows that the query asked for.
    for name in widening.made_optional:
        for each in own:
            if isinstance(each, pb.Aggregate) or (isinstance(each, pb.Metric) and name in variables_in(each)):
                require(each, present(name))
    return widening.joins


def is_unjoined(variable: str, path: tuple[Hop, ...], joins: Joins) -> bool:
    for hop in path:
        if (end := joins.get((variable, hop))) is None:
            return False
        if (variable := end) == UNJOINED:
            return True
    return False


def _narrowing(query: pb.Query) -> set[str]:
    """The variables that decide which rows or groups there are, other than by being joined."""
    for part in list(parts(bare := copied(query), within_queries=False)):
        is_any_node = isinstance(part, pb.Variable) and not part.ids
        is_any_edge = isinstance(part, pb.MatchStep) and not (part.HasField("where") or part.HasField("repeat"))
        if is_any_node or is_any_edge or isinstance(part, pb.Aggregate | pb.Metric):
            part.Clear()
    return variables_in(bare)


class _Widening:
    def __init__(self, query: pb.Query) -> None:
        self._steps, self._narrowing = query.match.steps, _narrowing(query)
        self._labels = {node.name: list(node.labels) for node in query.match.nodes}
        self.joins: Joins = {}
        self.made_optional: list[str] = []

    def follow(self, metric: pb.Metric, path: tuple[Hop, ...]) -> None:
        narrowing, finer, here = self._narrowing | variables_in(metric), "", metric.of
        for hop in path:
            if here in narrowing or self._labels.get(here) != [hop.start.name]:
                return
            steps = [step for step in self._steps if here in (ends := (step.start, step.end)) and finer not in ends]
            if not steps:
                self.joins[here, hop] = UNJOINED
                return
            if len(steps) > 1 or steps[0].edge in narrowing or not (end := self._end(steps[0], here, hop)):
                return
            if not steps[0].optional:
                self._make_optional(steps[0], end, here)
            elif steps[0].end != here:
                fine, coarse = quote(hop.start.name), quote(hop.end.name)
                problem = f"the metric {quote(metric.name)} would lose the rows of {coarse} that have none of {fine}"
                raise invalid(f"{problem}: use an inner join, or start from {coarse}")
            self.joins[here, hop], finer, here = end, here, end

    def _end(self, step: pb.MatchStep, start: str, hop: Hop) -> str | None:
        """Its other variable, if from `start` it is that hop."""
        end, is_out = (step.end, not step.backward) if step.start == start else (step.start, step.backward)
        is_hop = list(step.types) == [hop.type] and not step.either_way and is_out == (hop.way == "out")
        return end if is_hop and end != start and self._labels.get(end) == [hop.end.name] else None

    def _make_optional(self, step: pb.MatchStep, start: str, end: str) -> None:
        turned = copied(step)
        turned.start, turned.end, turned.optional = start, end, True
        turned.backward = step.backward != (step.start != start)
        # Optional steps run in their order, and that to a finer table starts from this one's end.
        self._steps.remove(step)
        self._steps.insert(0, turned)
        self.made_optional.append(end)
