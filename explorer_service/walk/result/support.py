"""Where the walks from different things named in one question meet."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from explorer_service.walk.branch import Branch
from jev_graph import Seed

# A mention constrains the answer if its best seed has this score, and this share of the best of all.
_LEAST_SCORE, _LEAST_SHARE = 0.45, 0.5
_LEAST_PASSAGE_SCORE = 0.35
# Further out, everything meets everything.
_FURTHEST = 2
_MOST_MENTIONS = 8
_FAR = _FURTHEST + 1
# Meeting at the end of a path says more about that end than meeting a step earlier.
_EARLIER = 0.05


@dataclass(eq=False)
class Mention:
    """Words of the question, with the fewest hops from any node that they may name to each node met."""

    seed: Seed
    hops: dict[str, int] = field(default_factory=dict)
    origins: dict[str, int] = field(default_factory=dict)

    def add(self, seed: Seed) -> None:
        # A node that only holds the words in a property is a hop from what they name.
        self.hops[seed.node_id] = self.origins[seed.node_id] = int(seed.match in ("text", "passage"))

    def holds(self, seed: Seed) -> bool:
        return seed is self.seed or (seed.start < self.seed.end and self.seed.start < seed.end)


class Support:
    def __init__(self, seeds: Sequence[Seed]) -> None:
        """`seeds`, best first, may hold more nodes than the walk starts from."""
        self.mentions: list[Mention] = []
        for seed in seeds:
            least = _LEAST_PASSAGE_SCORE if seed.match == "passage" else _LEAST_SCORE
            if mention := self.mention_of(seed):
                if seed.score >= mention.seed.score * _LEAST_SHARE:
                    mention.add(seed)
            elif seed.score >= max(least, seeds[0].score * _LEAST_SHARE) and len(self.mentions) < _MOST_MENTIONS:
                self.mentions.append(Mention(seed))
                self.mentions[-1].add(seed)
        self._gaps: dict[tuple[int, Mention], dict[str, float]] = {}

    def mention_of(self, seed: Seed) -> Mention | None:
        return next((mention for mention in self.mentions if mention.holds(seed)), None)

    def others(self, seed: Seed) -> list[Mention]:
        return [mention for mention in self.mentions if not mention.holds(seed)]

    def add(self, branch: Branch) -> None:
        self._gaps.clear()
        mention = self.mention_of(branch.seed)
        if mention and len(self.mentions) > 1:
            hops = mention.origins.get(branch.seed.node_id, _FAR) + len(branch.steps)
            for node_id in branch.reached if hops <= _FURTHEST else ():
                mention.hops[node_id] = min(hops, mention.hops.get(node_id, hops))

    def gaps(self, branch: Branch, mention: Mention, through_end: bool = True) -> dict[str, float]:
        """For each node of the branch, the fewest hops from the mention to a node on its path.

        Without `through_end`, ending on a node that the mention itself names does not count.
        """
        if through_end and (branch.id, mention) in self._gaps:
            return self._gaps[branch.id, mention]
        before = self.gaps(branch.parent, mention) if branch.parent else {}
        gaps = {}
        for node_id, reach in branch.reached.items():
            own = mention.hops.get(node_id, _FAR)
            inherited = min((before[arrival.source] for arrival in reach.arrivals), default=_FAR) + _EARLIER
            gaps[node_id] = min(own, inherited) if own or through_end else _FAR + 1
        if through_end:
            self._gaps[branch.id, mention] = gaps
        return gaps

    def closeness(self, branch: Branch, mention: Mention, through_end: bool) -> float:
        """1 if a path of the branch touches the mention or its neighbours, falling to 0 if they never meet."""
        gap = int(min(self.gaps(branch, mention, through_end).values()))
        return 1.0 if gap <= 1 else 0.6 if gap <= _FURTHEST else 0.0
