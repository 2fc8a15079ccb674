"""The constants of untrained scoring, the same for every graph.

Gains and costs share one scale, on which a question word that names a relation exactly is worth 1.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Weights:
    # A similarity counts for nothing at `floor`, and in full at `full`.
    floor: float = 0.08
    full: float = 0.5
    # How fast a relation loses a word that fits another one better.
    rivalry: float = 0.12
    # What a relation keeps of such a word even so.
    leftover: float = 0.15
    # How much of the direction that all of a graph's relation names share is taken out of each.
    domain: float = 0.5
    # What one word of a longer name is worth beside the whole name.
    part: float = 0.9
    # A word set off by "of" or "'s" surely stands for a step, whichever it is.
    role: float = 0.6
    # A word for the kind of node that a step reaches, and how much of it the relations then lose.
    kind: float = 0.6
    kind_rivalry: float = 0.7
    # What the question asks for ("who", "which city") fits the last step.
    focus: float = 1.0
    # A further word of a relation's name, and a word that only repeats a step.
    more_words: float = 0.9
    repeat: float = 0.3

    step: float = 0.4
    unnamed_step: float = 0.4
    property: float = 0.3
    # Two words side by side seldom stand for two steps.
    split_phrase: float = 0.5
    out_of_order: float = 0.5
    # Against the direction that the wording implies, where both ends are alike and where they are not.
    wrong_way: float = 0.45
    wrong_way_unlike: float = 0.05
    only_way: float = 0.6
    incoming: float = 0.05
    # For each e-fold of neighbours that a step fans out to, beyond a handful.
    fan_out: float = 0.06
    turning_back: float = 0.25
    # The seed as its own answer, when the question names it.
    named_answer: float = 1.0
    # A passage, such as a note, says more than a name: as a seed, and as one of a few that a path ends at.
    passage_seed: float = 0.9
    passage_end: float = 0.9

    seed: float = 2.0
    meeting: float = 0.8
    # How much of the words further out a path may still hope to explain.
    hope: float = 0.65
    # The least that a small step scores, when it reads as well as the best.
    insurance: float = 0.1
    temperature: float = 0.2
    # The walk stops once the best answer leads every way on by this much.
    margin: float = 0.5
