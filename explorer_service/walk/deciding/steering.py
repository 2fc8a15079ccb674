"""When a run pauses for a person, and what their edit makes of a decision."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace

from explorer_service.walk.branch import Branch
from explorer_service.walk.deciding.decision import Decision, Expansion
from jev_graph import Doubt, InvalidArgumentError, Reading
from jev_graph._shared.wire import read_step
from jev_graph.v1 import event_pb2 as pb
from service_runtime.language.spelling import quote
from service_runtime.serving.limits import check_limit

_MOST_EXPANSIONS = 100
_CLOSE = 0.5


@dataclass(frozen=True)
class Helm:
    """`pauses` is given a round and its doubt, if any. `reply` waits for the steering of that round.

    If it `asks`, a result that would be unsure first waits for a choice among its doubts' options.
    """

    pauses: Callable[[int, str], bool]
    reply: Callable[[int], Awaitable[pb.Steering]]
    seconds: float
    asks: bool = False


def doubt(frontier: Sequence[Branch], decision: Decision, readings: Sequence[Reading]) -> str:
    """Why a person might check the decision, or "" if there is no reason."""
    scores, ambiguous = decision.scores, decision.thresholds.is_ambiguous
    best, second = [*sorted((reading.score for reading in readings), reverse=True), 0, 0][:2]
    if decision.degraded_reason:
        return f"degraded: {decision.degraded_reason}"
    if second > _CLOSE * best:
        return "two readings are nearly as likely"
    if ambiguous(scores.proceed):
        return f"the continue score {scores.proceed:.2f} is ambiguous"
    if decision.action == "stop":
        return ""
    if any(map(ambiguous, scores.expand.values())):
        return "a node's score is ambiguous"
    steps = (max((scores.allow.get((b.id, g.step), 0) for g in b.groups), default=0) for b in frontier)
    return "a branch's best step is ambiguous" if any(map(ambiguous, steps)) else ""


def chosen_nodes(decision: Decision, branch: Branch) -> list[str]:
    return list({node_id: None for e in decision.expansions if e.branch == branch.id for node_id in e.node_ids})


def _bad(message: str) -> InvalidArgumentError:
    return InvalidArgumentError("BAD_STEERING", message)


def chosen_option(doubts: Sequence[Doubt], steering: pb.Steering) -> str:
    """The option that answers a pause for doubts, or "" if they are left open."""
    if steering.verb in (pb.VERB_CONTINUE, pb.VERB_STOP):
        return ""
    if steering.verb != pb.VERB_CHOOSE or all(steering.choice != o.id for each in doubts for o in each.options):
        raise _bad("a pause for doubts takes one of their options, or else continue or stop")
    return steering.choice


def steered(frontier: Sequence[Branch], decision: Decision, steering: pb.Steering, readings: int) -> Decision:
    """The decision after the reply. A step that the person added scores 1."""
    if steering.verb == pb.VERB_CHOOSE:
        raise _bad("this pause has no options to choose from")
    if steering.verb not in (pb.VERB_CONTINUE, pb.VERB_STOP, pb.VERB_EDIT, pb.VERB_READ):
        raise _bad("a steering needs a verb")
    if steering.verb == pb.VERB_READ and steering.reading >= readings:
        raise _bad(f"reading {steering.reading} was not offered: there are {readings}, numbered from 0")
    if (steering.verb == pb.VERB_EDIT) != bool(steering.expansions):
        raise _bad("an edit needs expansions, and no other verb takes them")
    check_limit("expansions", len(steering.expansions), _MOST_EXPANSIONS)
    if steering.verb != pb.VERB_EDIT:
        return decision
    offered = {(branch.id, group.step): branch for branch in frontier for group in branch.groups}
    proposed = {(expansion.branch, expansion.step): expansion for expansion in decision.expansions}
    expansions = []
    for edit in steering.expansions:
        key = edit.branch, read_step(edit.step)
        branch = offered.pop(key, None) if edit.step.direction else None
        if branch is None:
            raise _bad(f"the step {quote(str(key[1]))} of branch {edit.branch} was not offered, or is listed twice")
        if strangers := [node_id for node_id in edit.node_ids if node_id not in branch.reached]:
            raise _bad(f"branch {edit.branch} has no node {quote(strangers[0])}")
        node_ids = list(dict.fromkeys(edit.node_ids)) or chosen_nodes(decision, branch) or list(branch.reached)
        expansions.append(replace(proposed.get(key) or Expansion(*key, ()), node_ids=node_ids))
    return replace(decision, action="continue", expansions=sorted(expansions, key=lambda expansion: -expansion.score))
