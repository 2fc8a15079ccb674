"""What a profile's models see of a question. Changing any of it takes a new profile format."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from explorer_service.deciders.local.paths import PathScore, UntrainedPaths
from explorer_service.deciders.local.profile import Action
from explorer_service.walk.branch import Branch
from explorer_service.walk.deciding.decision import Context
from jev_graph import Seed, Step
from service_runtime.language.text import FUNCTION_WORDS, stem, tokenize

# Untrained scores enter both models at this weight, so that the examples only have to teach corrections.
PRIOR = 3.0
# The untrained score of an action that a branch does not offer. It still takes its share, which is what
# marks down a namesake that lacks the relation asked for.
UNOFFERED = -0.6
_NAME = "@"
_MOST_WORDS = 64


@dataclass(frozen=True)
class Wording:
    """A question's stems with its names masked, and its content words from the seed outward."""

    phrases: tuple[str, ...]
    content: tuple[str, ...]

    @classmethod
    def of(cls, question: str, seed: Seed, names: Sequence[Seed]) -> "Wording":
        words: list[str] = []
        left: list[str] = []
        right: list[str] = []
        for token in tokenize(question):
            name = next((name for name in (seed, *names) if name.start <= token.start < name.end), None)
            mask = _NAME if name is seed else _NAME * 2
            word = stem(token.word) if name is None else mask
            if name is None or words[-1:] != [word]:
                words.append(word)
            if name is None and token.word not in FUNCTION_WORDS:
                (left if token.end <= seed.start else right).append(word)
        words = words[:_MOST_WORDS]
        pairs = map(" ".join, pairwise(["^", *words, "$"]))
        return cls(tuple(dict.fromkeys((*words, *pairs))), (*right, *reversed(left))[:_MOST_WORDS])

    @property
    def checksum(self) -> int:
        return zlib.crc32("|".join(self.phrases).encode())

    def for_action(self, steps: Sequence[Step]) -> list[str]:
        hop = len(steps)
        return [
            f"{hop}",
            f"after {steps[-1] if steps else ''}",
            *(f"{hop}|{phrase}" for phrase in self.phrases),
            *(f"near {place - hop}|{word}" for place, word in enumerate(self.content) if -1 <= place - hop <= 2),
            *(f"any|{word}" for word in dict.fromkeys(self.content)),
        ]

    def for_stop(self, steps: Sequence[Step]) -> list[str]:
        hop, last = len(steps), steps[-1] if steps else ""
        return [
            f"{hop}",
            f"after {last}",
            f"left {len(self.content) - hop}",
            *(f"{hop}|{phrase}" for phrase in self.phrases),
            *(f"{last}|{phrase}" for phrase in self.phrases),
        ]


def oddities(paths: UntrainedPaths, seed: Seed, steps: Sequence[Step], path: PathScore, key: str) -> dict[str, str]:
    """Where a path and its question fail to line up, and their shape, each with any word or step that it is about.

    A profile learns which of these are usual among its examples, and steps aside at any other.
    """
    reading = paths.reading(seed)
    alignments = reading.extend(path.alignments, reading.property_fit(key, ""), 0) if key else path.alignments
    found = {f"no step for {stem(word)}": stem(word) for word in reading.unexplained(alignments)}
    roles, content = sum(cue.usage == "role" for cue in reading.cues), sum(bool(cue.forms) for cue in reading.cues)
    found[f"{len(steps)} steps for {roles} roles in {min(content, 8)} words"] = ""
    # Steps are counted from the last in `unnamed`, and a property is one more.
    unnamed = max(alignments).unnamed >> bool(key)
    return found | {f"no word for {step}": str(step) for bit, step in enumerate(reversed(steps)) if unnamed >> bit & 1}


def untrained_actions(context: Context, paths: UntrainedPaths, branch: Branch) -> Mapping[Action, float]:
    """The actions that a branch offers, each with what taking it loses of the path's untrained hopes."""
    hoped = paths.of_branch(branch).prefix
    scores: dict[Action, float] = {}
    for group in branch.groups:
        path = paths.of_step(branch, group)
        scores[group.step] = max(path.answer, path.prefix) - hoped
    for target in context.properties(branch):
        if not target.on_edge:
            score = paths.of_property(context, target)
            scores[target.property, "property"] = -1.5 if score is None else score - hoped
    return scores
