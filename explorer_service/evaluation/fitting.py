"""Learns a profile from questions and answers alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from explorer_service.deciders.local.profile import Profile
from explorer_service.evaluation.bench import Bench, Track
from explorer_service.evaluation.examples import Example
from explorer_service.evaluation.figures import Figures, mean_figures, measure
from explorer_service.evaluation.lessons import Lesson
from explorer_service.evaluation.training import train
from jev_graph import InvalidArgumentError

_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.15, 300
_TRIAL = "trial"


@dataclass(frozen=True)
class Fit:
    """The profile learned from all examples. The figures are of one learned without those held out."""

    profile: Profile
    unexplained: Sequence[Example]
    held_out: int
    untrained: Figures | None = None
    fitted: Figures | None = None


async def fit(bench: Bench, examples: Sequence[Example], track: Track) -> Fit:
    deciders = bench.explorer.deciders
    encoder = await deciders.local.encoder()
    lessons: list[tuple[Example, Lesson]] = []
    unexplained = []
    for example in track(examples, "Finding paths"):
        gold = await bench.gold(example)
        if gold.paths:
            lessons.append((example, bench.lesson(example, gold, encoder)))
        else:
            unexplained.append(example)
    if not lessons:
        message = (
            "no path leads from any example's question to its answers: are the answers this graph's ids or values?"
        )
        raise InvalidArgumentError("NOTHING_TO_LEARN", message)

    # A repeated question is held out whole, or it would be scored on itself.
    questions = sorted({example.question for example in examples})
    held = set(Random(0).sample(questions, min(int(len(questions) * _HELD_OUT_SHARE), _MOST_HELD_OUT)))
    trials = [example for example in examples if example.question in held]
    rest = [lesson for example, lesson in lessons if example.question not in held]
    sets = [[lesson for _, lesson in lessons], *([rest] if trials and rest else [])]
    profile, *trial = [train(chosen, encoder.name) for chosen in track(sets, "Learning")]
    if not trial:
        return Fit(profile, unexplained, 0)
    deciders.profiles[_TRIAL] = trial[0]
    before, after = [], []
    for example in track(trials, "Scoring held-out examples"):
        before.append(measure(example, (await bench.run(example)).result))
        after.append(measure(example, (await bench.run(example, profile=_TRIAL)).result))
    return Fit(profile, unexplained, len(trials), mean_figures(before), mean_figures(after))
