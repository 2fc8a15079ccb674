"""Looks among all of a property's values for those that a query would misread, since its sample had none like them."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, replace
from typing import TypeAlias, cast

from graph_service.query import tree
from graph_service.query.profile import UNLABELLED, Holders, Profile
from graph_service.query.tree import Condition, Match, Typed
from graph_service.stores.table_keys import DECLARED_KINDS
from jev_graph import InvalidArgumentError, Step, Value

# Gives a query's first rows. With `True` it may decline, as a store that runs other queries itself did.
Run: TypeAlias = Callable[[tree.Query, int, bool], Awaitable[list[list[Value]] | None]]

_MOST_MISFITS = 2_000
_SECONDS = 5


@dataclass
class Audit:
    """Of one query. `warnings` gains one for each property that took too long to look through."""

    profile: Profile
    run: Run
    zone: str

    def __post_init__(self) -> None:
        self.warnings: dict[str, None] = {}
        self._done: set[tuple[str, Typed]] = set()

    async def finds_more(self, query: tree.Query) -> bool:
        """Whether the profile has learnt of other values, so that the query must be checked again."""
        found = False
        for owner, holders, match, read in list(self._reads(query)):
            key = read.property.key
            reading = replace(read, property=tree.Property("", key), spelt=False)
            if (owner, reading) in self._done:
                continue
            self._done.add((owner, reading))
            is_whole = not any(node.ids for node in match.nodes)
            if (finished := holders.audited.get((reading, self.zone))) is None:
                counts = await self._misfits(match, read, bool(holders.properties[key].signs["timed"]))
                finished, found = counts is not None, found or bool(counts)
                if counts:
                    holders.properties[key].learn(key, counts, holders.seen / max(holders.count, 1))
                if is_whole:
                    holders.audited[reading, self.zone] = finished
            if not finished:
                problem = f"the values of {owner}.{key} are too many to check, and any that is no {read.kind}"
                self.warnings[f"{problem} counts as missing"] = None
        return found

    def _reads(self, query: tree.Query) -> Iterator[tuple[str, Holders, Match, Typed]]:
        """Each with a match of at least the nodes or edges whose property it reads."""
        parts = list(tree.walk(query))
        reads = {part: None for part in parts if isinstance(part, Typed) and part.kind in ("number", "date")}
        for match in (part for part in parts if isinstance(part, Match)):
            for read in reads:
                for owner, holders, every in self._holders(match, read.property.variable):
                    seen = holders.properties.get(read.property.key)
                    if not holders.partial or not seen or seen.complete or seen.lists or seen.nested:
                        continue
                    if seen.stated.strict and DECLARED_KINDS.get(seen.stated.declared, "text") != "text":
                        continue
                    # A walk from a few nodes must not cost a pass over a whole label.
                    is_near = any(node.ids for node in match.nodes) and not tree.free_variables(match)
                    yield owner, holders, replace(match, where=tree.TRUE) if is_near else every, read

    def _holders(self, match: Match, variable: str) -> Iterator[tuple[str, Holders, Match]]:
        for node in (node for node in match.nodes if node.name == variable):
            for label in node.labels or self.profile.labels:
                holders = self.profile.labels[label]
                own = tree.Variable(variable, (label,) if label != UNLABELLED else (), size=holders.count)
                yield label, holders, Match((own,))
        for link in (link for link in match.links if link.edge == variable):
            for name in dict.fromkeys(step.type for step in link.steps):
                ends = tree.Variable("from"), tree.Variable("to")
                step = tree.Link("from", "to", variable, (Step(name, "out"),))
                yield name, self.profile.relations[name], Match(ends, (step,))

    async def _misfits(self, match: Match, read: Typed, has_times: bool) -> list[tuple[Value, int]] | None:
        """None if that is too much work."""
        held = read.property
        tests: list[tuple[Condition, bool]] = [(tree.AllOf((tree.Not(tree.Missing(held)), tree.Missing(read))), False)]
        if has_times and not read.zone:
            tests.append((_has_zone(Typed(held, "text"), self.zone), True))
        rows: list[list[Value]] = []
        try:
            async with asyncio.timeout(_SECONDS):
                for test, only_pushed in tests:
                    query = tree.Select(tree.narrowed(match, test), (held, tree.Aggregate("count")), (held,))
                    rows += await self.run(query, _MOST_MISFITS, only_pushed) or ()
        except TimeoutError:
            return None
        except InvalidArgumentError as error:
            if error.reason != "LIMIT_EXCEEDED":
                raise
            return None
        return [(value, cast(int, count)) for value, count in rows]


def _has_zone(text: Typed, zone: str) -> Condition:
    """One that would move the date."""
    offsets = tree.Like(text, "%:%+%"), tree.Like(text, "%:%-%")
    if zone != "UTC":
        return tree.AnyOf((*offsets, tree.Like(text, "%Z"), tree.Like(text, "%UTC")))
    return tree.AllOf((tree.AnyOf(offsets), *(tree.Not(tree.Like(text, f"%+{zero}")) for zero in ("00", "00:00"))))
