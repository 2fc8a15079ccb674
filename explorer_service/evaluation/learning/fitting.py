"""Learns a profile from questions and answers alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import NamedTuple

from explorer_service.deciders.local.profile import Profile, read_profile
from explorer_service.evaluation.bench import Bench, Track
from explorer_service.evaluation.examples import Example
from explorer_service.evaluation.learning.explaining import Explainer
from explorer_service.evaluation.learning.lessons import Lesson
from explorer_service.evaluation.learning.training import train
from explorer_service.evaluation.measures.figures import Figures, mean_figures, measure
from explorer_service.evaluation.measures.marks import Whole, mark, whole
from explorer_service.reading.grammar.paths import is_plain
from explorer_service.reading.model.adapter import Adapter
from jev_graph import InvalidArgumentError

_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.15, 300
_TRIAL = "trial"


class Trial(NamedTuple):
    figures: Figures
    whole: Whole


@dataclass(frozen=True)
class Fit:
    """The profile learned from all examples. The figures are of one learned without those held out."""

    profile: Profile
    unexplained: Sequence[Example]
    held_out: int
    untrained: Trial | None = None
    fitted: Trial | None = None


def kept_examples(profile: Path) -> list[Example]:
    if not (kept := read_profile(profile).kept):
        raise InvalidArgumentError("BAD_PROFILE", f"{profile} keeps no examples: give their file instead")
    return [Example.model_validate(each) for each in kept]


async def fit(bench: Bench, examples: Sequence[Example], track: Track) -> Fit:
    deciders = bench.explorer.deciders
    encoder, weights = await deciders.local.encoder(), await deciders.reader.weights()
    # A repeated question is held out whole, or it would be scored on itself.
    questions = sorted({example.question for example in examples})
    held = set(Random(0).sample(questions, min(int(len(questions) * _HELD_OUT_SHARE), _MOST_HELD_OUT)))
    trials, rest = ([each for each in examples if (each.question in held) == wanted] for wanted in (True, False))
    explainer, adapters = Explainer(bench, weights), list[Adapter | None]([None])
    for part in (rest, trials):
        adapters.append(await explainer.explain(part, adapters[-1], track))
    lessons: list[tuple[Example, Lesson]] = []
    unexplained = []
    for example in track([each for each in examples if each.answers], "Finding paths"):
        form = explainer.form(example)
        gold = await bench.gold(example) if (is_plain(form) if form else example.rows is None) else None
        if gold and gold.paths:
            lessons.append((example, bench.lesson(example, gold, encoder)))
        elif not form:
            unexplained.append(example)
    if not (lessons or adapters[-1]):
        message = (
            "no path or reading leads from any example's question to its answers: are they this graph's ids or values?"
        )
        raise InvalidArgumentError("NOTHING_TO_LEARN", message)
    relations = sorted((await bench.graph().start(None, 0)).schema.relations)
    kept = [example.model_dump(mode="json", exclude_defaults=True, exclude={"graph"}) for example in examples]

    def learn(chosen: Sequence[Lesson], adapter: Adapter | None) -> Profile:
        walk = train(chosen, encoder.name) if chosen else Profile.blank(encoder.name, relations)
        learned = sum(bool(example.answers) for example in examples) - len(unexplained)
        return walk.model_copy(update={"reader": adapter, "examples": learned, "kept": kept})

    profile = learn([lesson for _, lesson in lessons], adapters[-1])
    others = [lesson for example, lesson in lessons if example.question not in held]
    if not (trials and (others or adapters[1])):
        return Fit(profile, unexplained, 0)
    deciders.profiles[_TRIAL] = learn(others, adapters[1])
    return Fit(
        profile,
        unexplained,
        len(trials),
        await _trial(bench, trials, "", track),
        await _trial(bench, trials, _TRIAL, track),
    )


async def _trial(bench: Bench, examples: Sequence[Example], profile: str, track: Track) -> Trial:
    title = "Scoring held-out examples, " + ("fitted" if profile else "untrained")
    figures, marks = [], []
    for example in track(examples, title):
        outcome = await bench.run(example, profile=profile)
        figures.append(measure(example, outcome.result))
        marks.append(mark(example, outcome))
    return Trial(mean_figures(figures), whole(marks))
