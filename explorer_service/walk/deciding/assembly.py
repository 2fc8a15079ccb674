"""Turns scores into a decision. Pure: the same scores on the same frontier give the same decision."""

import math
from collections.abc import Iterator, Sequence

from explorer_service.walk.branch import Branch
from explorer_service.walk.deciding.decision import Decision, Expansion, Scores, Thresholds

# Models round to two decimals, so exact zeros are common.
_FLOOR = 0.005


def assemble(frontier: Sequence[Branch], scores: Scores, thresholds: Thresholds) -> Decision:
    if scores.proceed < thresholds.continue_threshold:
        return Decision("stop", (), scores, thresholds)
    expansions = [expansion for branch in frontier for expansion in _expansions(branch, scores, thresholds)]
    expansions.sort(key=lambda expansion: (-expansion.score, expansion.branch, expansion.step))
    return Decision("last_hop" if scores.last_hop else "continue", expansions[: thresholds.beam], scores, thresholds)


def _expansions(branch: Branch, scores: Scores, thresholds: Thresholds) -> Iterator[Expansion]:
    judged = {g.step: scores.allow[branch.id, g.step] for g in branch.groups if (branch.id, g.step) in scores.allow}
    steps = [step for step, score in judged.items() if score >= thresholds.allow_threshold]
    steps = steps or [step for step, score in judged.items() if score > thresholds.deny_threshold]
    if not steps:
        return
    node_scores = {node_id: scores.expand.get((branch.id, node_id), branch.score) for node_id in branch.reached}
    passing = {
        s for s in set(node_scores.values()) if s >= thresholds.expand_threshold and not thresholds.is_ambiguous(s)
    }
    node_ids = sorted((n for n, score in node_scores.items() if score in passing), key=lambda n: -node_scores[n])
    for step in steps if node_ids else ():
        path = (judged[step],) if scores.whole_path else (*branch.step_scores, judged[step])
        mean = math.exp(sum(math.log(max(score, _FLOOR)) for score in path) / len(path))
        yield Expansion(branch.id, step, node_ids, judged[step] if scores.whole_path else round(mean, 9), judged[step])
