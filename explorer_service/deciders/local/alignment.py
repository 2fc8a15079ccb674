"""Lines a question's words up with a path's steps, reading outward from the seed's name.

Each step may take one word for its relation and one for the kind of node that it reaches. Words nearer
the name belong to earlier steps, on either side of it: "the A of X's B" is B, then A.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from explorer_service.deciders.local.grammar import Cue, implied_direction
from explorer_service.deciders.local.lexicon import Concept, Lexicon
from jev_graph import Step
from service_runtime.language.text import is_unspaced

_KEPT = 5
_OPTIONS = 4
_LEAST_GAIN = 0.06
_TELLING = 0.45


class Alignment(NamedTuple):
    """`used` has a bit for each cue taken, and `named` for those taken as relations, as far as `left` and `right`."""

    score: float = 0.0
    used: int = 0
    left: int = 0
    right: int = 0
    named: int = 0
    # A bit for each step that took no word, the lowest for the last.
    unnamed: int = 0


class Option(NamedTuple):
    gain: float
    cues: int
    anchor: Cue | None = None


class Fit(NamedTuple):
    """How a question's cues fit one step or property: each cue's gain, the ways to use them, and the focus."""

    gains: Sequence[float]
    relation: Sequence[Option]
    kind: Sequence[Option]
    focus: float


def _asked(kind: str, kinds: Mapping[str, float]) -> float:
    return max(kinds.get(kind, 0), 0.7 * kinds.get("organisation", 0) * (kind in ("person", "place")))


class Reading:
    """A question as read from one seed."""

    def __init__(self, cues: Sequence[Cue], lexicon: Lexicon) -> None:
        self.cues = cues
        self._lexicon = lexicon
        self._weights = weights = lexicon.weights
        self._fits: dict[tuple[Step, bool] | tuple[str, str], Fit] = {}
        self._kindness = [max(map(lexicon.names_kind, cue.forms), default=0) for cue in cues]
        # For each position, the cues right beside it, with which it would make one phrase if words are spaced.
        self._phrases = {
            cue.position: sum(1 << bit for bit, other in enumerate(cues) if abs(other.position - cue.position) == 1)
            * (cue.size == 1)
            for cue in cues
        }
        self._hoped: dict[tuple[int, int, int], float] = {}
        # The most that each cue could give.
        self._hopes = [
            max(
                self._named(bit, max(map(lexicon.best_similarity, cue.forms))),
                weights.kind * self._kindness[bit] * cue.size,
            )
            if cue.forms
            else 0
            for bit, cue in enumerate(cues)
        ]

    def _named(self, bit: int, similarity: float) -> float:
        cue, weights = self.cues[bit], self._weights
        strength = self._lexicon.strength(similarity)
        if cue.usage == "role" and cue.size == 1:
            strength += weights.role * (1 - strength)
        return cue.size * strength * (1 - weights.kind_rivalry * self._kindness[bit] * (similarity < 0.85))

    def _gains(self, concept: Concept) -> list[float]:
        gains = []
        for bit, cue in enumerate(self.cues):
            similarity, form = max(
                ((self._lexicon.similarity(form, concept), form) for form in cue.forms), default=(0, "")
            )
            gains.append(self._named(bit, similarity) * self._lexicon.share(form, similarity) if form else 0.0)
        return gains

    def _options(self, concept: Concept, gains: Sequence[float]) -> list[Option]:
        options = []
        for bit in sorted(range(len(gains)), key=lambda bit: -gains[bit])[:_OPTIONS]:
            if gains[bit] >= _LEAST_GAIN:
                options.append(Option(gains[bit], 1 << bit, self.cues[bit]))
                if more := self._rest_of_name(concept, gains, bit):
                    factor = 1 if self.cues[bit].size < 1 else self._weights.more_words
                    gain = gains[bit] + factor * sum(gains[other] for other in more)
                    options.append(Option(gain, sum(1 << other for other in (bit, *more)), self.cues[bit]))
        return options

    def _rest_of_name(self, concept: Concept, gains: Sequence[float], bit: int) -> list[int]:
        """The cues for the other words of a name, one of whose words the cue `bit` stands for."""
        cues = self.cues
        if is_unspaced(cues[bit].forms[0]):
            run: list[int] = []
            for way in (-1, 1):
                other = bit + way
                while (
                    0 <= other < len(cues)
                    and gains[other] > 0.2
                    and abs(cues[other].position - cues[other - way].position) == 1
                ):
                    run.append(other)
                    other += way
            return run
        terms = (*concept.terms, *concept.gloss_terms)
        if len(terms) < 2:
            return []

        def nearest(other: int) -> tuple[float, str]:
            return max((self._lexicon.word_similarity(cues[other].forms[0], term), term) for term in terms)

        covered, more = {nearest(bit)[1]}, []
        for other in sorted(range(len(cues)), key=lambda other: abs(other - bit)):
            if other != bit and gains[other] > 0.3 and abs(other - bit) <= 2:
                similarity, term = nearest(other)
                if similarity > 0.55 and term not in covered:
                    covered.add(term)
                    more.append(other)
        return more

    def _kind_fits(self, step: Step) -> list[float]:
        lexicon = self._lexicon
        return [
            _asked(cue.asks, lexicon.kinds_of_end(step))
            if cue.asks
            else cue.size * max((lexicon.kind_fit(form, step) for form in cue.forms), default=0)
            for cue in self.cues
        ]

    def _kind_options(self, fits: Sequence[float]) -> list[Option]:
        best = sorted((bit for bit, cue in enumerate(self.cues) if cue.forms), key=lambda bit: -fits[bit])[:2]
        return [Option(self._weights.kind * fits[bit], 1 << bit, self.cues[bit]) for bit in best if fits[bit] > 0.1]

    def _focus(self, gains: Sequence[float], kinds: Sequence[float]) -> float:
        fits = [max(gains[bit], kinds[bit]) / cue.size for bit, cue in enumerate(self.cues) if cue.focus]
        return self._weights.focus * (max(fits) + sum(fits) / len(fits)) / 2 if fits else 0.0

    def step_fit(self, step: Step, both_ways: bool) -> Fit:
        """`both_ways` says that the relation could also be followed the other way from here."""
        if (step, both_ways) not in self._fits:
            lexicon, weights = self._lexicon, self._weights
            concept = lexicon.relation(step.type)
            gains, kinds = self._gains(concept), self._kind_fits(step)
            options = self._options(concept, gains)
            # Grammar is read for English words only, but word order alone tells something where the ends are alike.
            astray = [
                bool(cue.forms)
                and implied_direction(cue, concept.words) != step.direction
                and (cue.size == 1 or (gain > _LEAST_GAIN and lexicon.ends_alike(step)))
                for cue, gain in zip(self.cues, gains, strict=True)
            ]
            if any(astray) and options:
                # With only one way to go, the relation may well be one that holds both ways.
                alike = weights.wrong_way * (1 if both_ways else weights.only_way)
                cost = alike if lexicon.ends_alike(step) else weights.wrong_way_unlike
                options = [
                    o._replace(gain=o.gain - cost * astray[self.cues.index(o.anchor)]) if o.anchor else o
                    for o in options
                ]
            # A relation's name tells what is at its far end only when it is followed the way that the words say.
            focus = self._focus([gain * (0.4 if lost else 1) for gain, lost in zip(gains, astray, strict=True)], kinds)
            self._fits[step, both_ways] = Fit(gains, options, self._kind_options(kinds), focus)
        return self._fits[step, both_ways]

    def property_fit(self, key: str, kind: str) -> Fit:
        if (key, f":{kind}") not in self._fits:
            concept = self._lexicon.key(key)
            gains = self._gains(concept)
            kinds = [float(bool(kind) and cue.asks == kind) * 0.6 for cue in self.cues]
            self._fits[key, f":{kind}"] = Fit(gains, self._options(concept, gains), (), self._focus(gains, kinds))
        return self._fits[key, f":{kind}"]

    def start(self, leaving: Step | None) -> tuple[list[Alignment], float]:
        """Alignments of the seed alone, which may take the word beside it for its kind, and how it fits the focus."""
        if leaving is None:
            return [Alignment()], 0.0
        fits = self._kind_fits(leaving.reverse())
        beside = [fit * (cue.distance == 1 and not cue.focus) for cue, fit in zip(self.cues, fits, strict=True)]
        taken = [Alignment(option.gain, option.cues) for option in self._kind_options(beside)]
        return [*taken, Alignment()], self._focus([0] * len(fits), fits)

    def extend(self, alignments: Sequence[Alignment], fit: Fit, cost: float) -> list[Alignment]:
        weights = self._weights
        options = [*fit.relation, Option(-weights.unnamed_step, 0)]
        best: dict[int, Alignment] = {}
        for score, used, left, right, named, unnamed in alignments:
            for gain, cues, anchor in options:
                if cues & used:
                    continue
                total, taken, far_left, far_right = score + gain - cost, used | cues, left, right
                names, gaps = named | cues if anchor else named, unnamed << 1 | (not cues)
                if anchor:
                    total -= weights.split_phrase * bool(named & self._phrases[anchor.position])
                    total -= weights.out_of_order * (anchor.distance < (left if anchor.left else right))
                    far_left = max(left, anchor.distance * anchor.left)
                    far_right = max(right, anchor.distance * (not anchor.left))
                found = [Alignment(total, taken, far_left, far_right, names, gaps)]
                for gain, cues, anchor in fit.kind:
                    if anchor and not cues & taken:
                        late = anchor.distance < (left if anchor.left else right)
                        found.append(
                            Alignment(
                                total + gain * (0.4 if late else 1), taken | cues, far_left, far_right, names, gaps
                            )
                        )
                for alignment in found:
                    if alignment.used not in best or alignment > best[alignment.used]:
                        best[alignment.used] = alignment
        ranked = sorted(best.values(), key=lambda alignment: -alignment.score - self._hope(alignment))
        top = max(ranked)
        return ranked[:_KEPT] if top in ranked[:_KEPT] else [*ranked[: _KEPT - 1], top]

    def _hope(self, alignment: Alignment) -> float:
        _, used, left, right, *_ = alignment
        if (used, left, right) not in self._hoped:
            self._hoped[used, left, right] = self._weights.hope * sum(
                hope * (1 if cue.distance > (left if cue.left else right) else 0.5)
                for bit, (cue, hope) in enumerate(zip(self.cues, self._hopes, strict=True))
                if not used >> bit & 1
            )
        return self._hoped[used, left, right]

    def as_answer(self, alignments: Sequence[Alignment], fits: Sequence[Fit]) -> float:
        """The score of a path that ends here. `fits` are those of all its steps."""
        repeats = [self._weights.repeat * max(gains) for gains in zip(*(fit.gains for fit in fits), strict=True)]
        return fits[-1].focus + max(
            score + sum(gain for bit, gain in enumerate(repeats) if not used >> bit & 1)
            for score, used, *_ in alignments
        )

    def unexplained(self, alignments: Sequence[Alignment]) -> list[str]:
        """The words that could well stand for a step, but that the best alignment leaves out."""
        best = max(alignments)
        return [
            cue.forms[0]
            for bit, cue in enumerate(self.cues)
            if cue.forms
            and not (best.named if cue.usage == "role" else best.used) >> bit & 1
            and self._hopes[bit] >= _TELLING * cue.size
        ]

    def as_prefix(self, alignments: Sequence[Alignment]) -> float:
        """The score that a path through here may yet reach, with at least one step more."""
        return self._weights.focus - self._weights.step / 2 + max(a.score + self._hope(a) for a in alignments)
