"""Lets a question's readings guide the walk."""

from dataclasses import replace

from explorer_service.walk.deciding.decision import Context, Scores
from explorer_service.walk.trails import Trail, trail_of
from jev_graph import Step

# The walk follows a reading that is a path with this score, so that it can judge it.
_WORTH_WALKING = 0.1
# With this much on readings that are no paths, and under `_WORTH_WALKING` on any that is, the walk has nothing to add.
_SETTLED = 0.6
# The walk ends where a reading with this score does, unless another that is worth walking goes on.
_SURE = 0.8
# With this score on a path of several steps, the walk takes no other. One step is cheap, and so keeps its surroundings.
_BEYOND_DOUBT = 0.9


def is_settled(context: Context) -> bool:
    paths = [reading.score for reading in context.readings if trail_of(reading.query, roughly=True)]
    others = sum(reading.score for reading in context.readings) - sum(paths)
    return not context.frontier or (others >= _SETTLED and max(paths, default=0) < _WORTH_WALKING)


def _ways_on(context: Context, trail: Trail) -> dict[int, tuple[Step, ...]]:
    """For each branch of the frontier that can take the trail's next step, the steps that are left."""
    left = {branch: trail.steps[len(branch.steps) :] for branch in context.frontier if trail.passes(branch)}
    return {branch.id: ahead for branch, ahead in left.items() if ahead and branch.offered(ahead[0])}


def along_sure_path(context: Context) -> Scores | None:
    """Scores that only follow the first reading, if it is beyond doubt and has not run into a dead end."""
    first = context.readings[0] if context.readings else None
    trail = trail_of(first.query) if first and first.score >= _BEYOND_DOUBT else None
    if not (first and trail and len(trail.steps) > 1):
        return None
    if ways := _ways_on(context, trail):
        allow = {(branch, ahead[0]): first.score for branch, ahead in ways.items()}
        return Scores(first.score, allow, whole_path=True, last_hop=all(len(ahead) == 1 for ahead in ways.values()))
    ended = any(trail.passes(branch) and branch.steps == trail.steps for branch in context.frontier)
    return Scores(0) if ended else None


def _is_led(context: Context) -> bool:
    """Whether a sure reading is a path that the walk has followed to its end, or can follow on."""
    trails = (trail_of(reading.query) for reading in context.readings if reading.score >= _SURE)
    if not (trail := next(trails, None)):
        return False
    on_it = [branch for branch in context.branches if trail.passes(branch)]
    ended = any(len(branch.steps) == len(trail.steps) for branch in on_it)
    return ended or any(len(ahead) == 1 for ahead in _ways_on(context, trail).values())


def guided(context: Context, scores: Scores) -> Scores:
    allow, further = dict[tuple[int, Step], float](), False
    for reading in (reading for reading in context.readings if reading.score >= _WORTH_WALKING):
        trail = trail_of(reading.query)
        for branch, ahead in _ways_on(context, trail).items() if trail else ():
            key = branch, ahead[0]
            allow[key] = max(reading.score, allow.get(key, 0), scores.allow.get(key, 0))
            further |= len(ahead) > 1
    sure = not scores.fitted and _is_led(context)
    if not allow:
        return replace(scores, proceed=0) if sure else scores
    proceed = max(scores.proceed, 0.5 + max(allow.values()) / 2)
    return replace(
        scores, proceed=proceed, allow={**scores.allow, **allow}, last_hop=(scores.last_hop or sure) and not further
    )
