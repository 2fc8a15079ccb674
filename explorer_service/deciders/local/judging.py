"""Turns path scores into a round's scores: each says how a path compares with the best."""

import math
from collections.abc import Callable, Iterable, Mapping

from explorer_service.deciders.local.paths import Paths
from explorer_service.deciders.local.weights import Weights
from explorer_service.walk.branch import Branch
from explorer_service.walk.deciding.decision import Context, Scores, Target
from explorer_service.walk.result.support import Mention
from jev_graph import Step

# The most that a step scores for being the best way from a lesser mention, which the answer may have to meet.
_FOR_MEETING = 0.4
_MEETING_HOPS = 2
_SMALL_STEP = 3
_NO_ANSWER = 10.0


def _sigmoid(x: float) -> float:
    return 0.5 + 0.5 * math.tanh(x / 2)


def judge(
    context: Context, paths: Paths, weights: Weights, model: str, bias: Callable[[Step], float] = lambda step: 0
) -> Scores:
    """`bias` is added to a path's score for each of its steps."""
    support, temperature = context.support, weights.temperature

    def extra(branch: Branch, through_end: bool | None) -> float:
        """With `through_end` None, what the branch may yet gain from meeting the other mentions."""
        meeting = sum(
            mention.seed.score * (1 if through_end is None else support.closeness(branch, mention, through_end))
            for mention in support.others(branch.seed)
        )
        return weights.meeting * meeting + sum(map(bias, branch.steps))

    def refused(labels: Iterable[str]) -> float:
        """What a path loses for ending on labels that the caller does not take as answers."""
        return _NO_ANSWER * bool(context.answer_labels and context.answer_labels.isdisjoint(labels))

    answers: dict[Target, float] = {}
    known: dict[Target, float | None] = context.memo.setdefault(paths, {})
    for branch in context.branches:
        given = any(all(m.hops.get(node_id) == 0 for node_id in branch.reached) for m in support.others(branch.seed))
        answers[Target(branch.id)] = (
            paths.of_branch(branch).answer + extra(branch, False) - weights.named_answer * given
        ) - refused(label for node_id in branch.reached for label in context.nodes[node_id].labels)
    for branch in context.frontier if known else context.branches:
        known.update({Target(branch.id): None})
        known.update({target: paths.of_property(context, target) for target in context.properties(branch)})
    for target, score in known.items():
        if score is not None:
            branch = context.branches[target.branch]
            # An edge between two things that the question names is likely what it is about.
            named = [m.seed for m in support.others(branch.seed) if any(m.hops.get(n) == 0 for n in branch.reached)]
            answers[target] = score + extra(branch, True)
            if target.on_edge and named and not any(m.seed.match == "passage" for m in support.mentions):
                as_written = (branch.seed.start < named[0].start) == (branch.steps[-1].direction == "out")
                answers[target] += weights.meeting + weights.wrong_way * as_written
    best, runner_up = [*sorted(answers.values(), reverse=True), -math.inf][:2]

    ending: dict[tuple[int, Step], float] = {}
    going_on: dict[tuple[int, Step], float] = {}
    small = []
    for branch in context.frontier:
        hoped = extra(branch, None)
        for group in branch.groups:
            if group.edge_count <= _SMALL_STEP and not branch.only_turns_back(group):
                small.append((branch.id, group.step))
            path = paths.of_step(branch, group)
            ending[branch.id, group.step] = (
                path.answer + hoped + bias(group.step) - refused(context.schema.end(group.step).labels)
            )
            going_on[branch.id, group.step] = path.prefix + hoped + bias(group.step)
    ways = {key: max(score, going_on[key]) for key, score in ending.items()}
    best_way = max(ways.values(), default=-math.inf)
    allow = {
        key: math.exp((score - max(best_way, best - weights.margin / 2)) / temperature) for key, score in ways.items()
    }
    _keep_other_mentions(context, ways, allow, temperature)
    if len(context.nodes) < context.meter.budget.max_nodes:
        # While the result has room, a small step is cheap insurance against a word misread.
        for key in small:
            allow[key] = max(allow[key], weights.insurance * math.exp(ways[key] - best_way))

    best_end = max([best, *ending.values()])
    unmet = len(support.mentions) > 1
    further = max(going_on.values(), default=-math.inf) + weights.margin * (1 if unmet else 0.5)
    return Scores(
        # With no way on, the walk ends for that reason unless it has reached something.
        _sigmoid((best_way + weights.margin - best) / temperature) if ways or context.round > 1 else 1.0,
        allow={key: round(score, 6) for key, score in allow.items()},
        answer={
            t: round(_sigmoid((s - (runner_up if s == best else best)) / temperature), 6) for t, s in answers.items()
        },
        model=model,
        whole_path=True,
        last_hop=further < best_end,
    )


def _keep_other_mentions(
    context: Context, ways: Mapping[tuple[int, Step], float], allow: dict[tuple[int, Step], float], temperature: float
) -> None:
    """Walks a little way from every mention, so that there is something for the best walk to meet."""
    if len(context.support.mentions) < 2 or context.round > _MEETING_HOPS:
        return
    by_mention: dict[Mention, list[tuple[int, Step]]] = {}
    for key in ways:
        if mention := context.support.mention_of(context.branches[key[0]].seed):
            by_mention.setdefault(mention, []).append(key)
    for mention, keys in by_mention.items():
        best = max(ways[key] for key in keys)
        for key in keys:
            share = _FOR_MEETING * mention.seed.score * math.exp((ways[key] - best) / temperature) / context.round
            allow[key] = max(allow[key], share)
