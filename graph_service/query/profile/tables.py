"""Profiles a large or a wide database a table at a time: each at a glance, and thoroughly once a call needs it."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import cast

from graph_service.access.guarded import for_queries
from graph_service.access.profiling import without_ids
from graph_service.query import tree
from graph_service.query.profile import UNLABELLED, Freshness, Holders, Profile, RelationProfile
from graph_service.query.profile.kept import Kept, Piece
from graph_service.query.profile.names import Names, names_of
from graph_service.query.profile.properties import PropertyProfile, profile_properties
from graph_service.query.profile.stated import stated_of
from graph_service.settings import PropertySettings
from graph_service.stores import GraphStore, Outline, TableStore, push_down, table_keys
from graph_service.stores.table_keys import LinkKeys
from jev_graph import JevGraphError, Step, Value
from service_runtime.logs import log

# The glances at all tables share the first number of cells, and a thorough look at one has the second.
_GLANCED_CELLS, _THOROUGH_CELLS = 120_000, 100_000
_FEWEST_ROWS, _MOST_ROWS = 12, 5_000
# A call waits for a changed table to be read again only if that takes no more cells.
_QUICK_CELLS = 20_000
# After this long, a table that may have changed is read again in the background: if it is in use, and if it is not.
_NEEDED_SECONDS, _OTHER_SECONDS = 60, 600
# A column with no more values in its sample has all of them listed, up to the second number.
_FEW_IN_SAMPLE, _MOST_LISTED = 200, 1_000
# For all the listing that one call waits for.
_LISTING_SECONDS = 8


class TableProfiles:
    """For callers with no filter. They share one reading, which goes on if they leave."""

    def __init__(self, store: GraphStore, settings: Mapping[str, PropertySettings]) -> None:
        self._store, self._keys = for_queries(store), table_keys(store)
        self._stated = partial(stated_of, keys=self._keys, settings=settings)
        self._kept = Kept(self._keys.kept_at, self._keys) if self._keys.kept_at else None
        self._pieces: dict[str, Piece] = {}
        self._reading: asyncio.Task[None] | None = None
        self._renewing: asyncio.Task[None] | None = None
        self._made: tuple[str, Outline, Profile] | None = None

    async def get(self, outline: Outline, needs: Callable[[str], bool]) -> Profile:
        """`needs` tells the labels and relation types that the call is about."""
        state, owners = await cast(TableStore, self._store).state(), self._keys.by_owner
        needed = {owner for owner in owners if needs(owner) or not (self._pieces or self._keys.is_wide)}
        while self._awaited(needed, state) and self._reading and not self._reading.done():
            await asyncio.shield(self._reading)
        if self._awaited(needed, state):
            self._reading = asyncio.create_task(self._read_awaited(outline, needed, state))
            self._reading.add_done_callback(lambda task: task.cancelled() or task.exception())
            await asyncio.shield(self._reading)
        due = [o for o in owners if self._is_due(o, state, _NEEDED_SECONDS if o in needed else _OTHER_SECONDS)]
        if due and not (self._renewing and not self._renewing.done()):
            self._renewing = asyncio.create_task(self._renew(outline, due, state))
        if not (self._made and self._made[0] == state and self._made[1] is outline):
            self._made = state, outline, self._assembled(outline, state)
        return self._made[2]

    def _awaited(self, needed: Collection[str], state: str) -> list[str]:
        def lacks(owner: str) -> bool:
            if (piece := self._pieces.get(owner)) is None:
                return True
            is_quick = piece.holders.count * len(piece.holders.properties) <= _QUICK_CELLS
            has_changed = piece.state != state if state else self._is_due(owner, state, _NEEDED_SECONDS)
            return owner in needed and (not piece.thorough or (is_quick and has_changed))

        return [*filter(lacks, self._keys.by_owner)]

    def _is_due(self, owner: str, state: str, seconds: float) -> bool:
        piece = self._pieces[owner]
        return (not state or piece.state != state) and time.time() > piece.taken + seconds

    async def _read_awaited(self, outline: Outline, needed: Collection[str], state: str) -> None:
        if self._kept and not self._pieces:
            self._pieces = await asyncio.to_thread(self._kept.load, self._stated)
        await self._read(outline, {owner: owner in needed for owner in self._awaited(needed, state)}, state)

    async def _renew(self, outline: Outline, owners: Sequence[str], state: str) -> None:
        try:
            await self._read(outline, {owner: self._pieces[owner].thorough for owner in owners}, state)
        except JevGraphError as error:
            log.warning("a table's profile cannot be renewed", detail=error.message)

    async def _read(self, outline: Outline, thorough: Mapping[str, bool], state: str) -> None:
        deadline, read = asyncio.get_running_loop().time() + _LISTING_SECONDS, {}
        glance = _GLANCED_CELLS // max(self._keys.width, 1)
        for owner, is_thorough in thorough.items():
            rows = _THOROUGH_CELLS // max(len(self._keys.by_owner[owner].columns), 1) if is_thorough else glance
            holders = await self._sampled(owner, outline, min(max(rows, _FEWEST_ROWS), _MOST_ROWS))
            without_ids(Profile({owner: holders}, {}), self._store)
            if is_thorough and holders.sampled:
                # What is not listed in time is still looked up for each question.
                with suppress(TimeoutError):
                    async with asyncio.timeout_at(deadline):
                        await self._list_values(owner, holders)
            read[owner] = self._pieces[owner] = Piece(holders, state, time.time(), is_thorough or not holders.sampled)
        self._made = None
        if self._kept and read:
            await asyncio.to_thread(self._kept.save, read)

    def _rows_of(self, owner: str) -> tree.Match:
        """Each is the variable "row"."""
        if not isinstance(self._keys.by_owner[owner], LinkKeys):
            return tree.Match((tree.Variable("row", (owner,)),))
        link = tree.Link("from", "to", "row", (Step(owner, "out"),))
        return tree.Match((tree.Variable("from"), tree.Variable("to")), (link,))

    async def _sampled(self, owner: str, outline: Outline, most: int) -> Holders:
        table, names = self._keys.by_owner[owner], Names()
        records: Sequence[Mapping[str, Value]]
        if isinstance(table, LinkKeys):
            count, columns = outline.relations[owner].count, tuple(tree.Property("row", key) for key in table.columns)
            rows = await push_down(self._store, tree.Select(self._rows_of(owner), columns), most) if columns else None
            records = [dict(zip(table.columns, row, strict=True)) for row in rows or ()]
            records = records or [edge.properties for edge in outline.relations[owner].examples]
            count = max(count, len(records) + (len(records) == most))
        else:
            nodes = await cast(TableStore, self._store).sample_nodes(owner, most)
            count, records, names = outline.labels[owner], [node.properties for node in nodes], names_of(nodes)
        properties = await asyncio.to_thread(profile_properties, records, partial(self._stated, owner))
        return Holders(max(count, len(records)), len(records), len(records) < count, properties, names=names)

    async def _list_values(self, owner: str, holders: Holders) -> None:
        for key, seen in holders.properties.items():
            if _has_few(seen):
                held = tree.Property("row", key)
                query = tree.Select(self._rows_of(owner), (held, tree.Aggregate("count")), (held,))
                rows = await push_down(self._store, query, _MOST_LISTED + 1)
                if rows is not None and len(rows) <= _MOST_LISTED:
                    counts = [(value, cast(int, count)) for value, count in rows]
                    holders.properties[key] = seen.listed(key, counts, holders.seen / max(holders.count, 1))

    def _assembled(self, outline: Outline, state: str) -> Profile:
        def holders(owner: str) -> Holders:
            piece = self._pieces[owner]
            freshness: Freshness = "trusted" if not state else "current" if piece.state == state else "stale"
            audited = {} if freshness == "stale" else piece.holders.audited
            return replace(piece.holders, freshness=freshness, audited=audited)

        relations = {}
        for name, known in outline.relations.items():
            link = holders(name) if isinstance(self._keys.by_owner.get(name), LinkKeys) else Holders()
            relations[name] = RelationProfile(
                **vars(replace(link, count=known.count, sampled=True)),
                joins=Counter(self._keys.joins[name]),
                many_out=name not in self._keys.one_out,
                many_in=name not in self._keys.one_in,
            )
        labels = {UNLABELLED: Holders(freshness="current")} | {
            label: holders(label) for label in sorted(outline.labels)
        }
        for label, count in outline.labels.items():
            labels[label].count = max(count, labels[label].seen)
        return Profile(labels, dict(sorted(relations.items())), self._keys)

    async def close(self) -> None:
        for task in (tasks := [*filter(None, (self._reading, self._renewing))]):
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


def _has_few(seen: PropertyProfile) -> bool:
    is_text = seen.stated.declared in ("text", "caseless", "other", "any") and seen.commonest_kind == "text"
    return (
        is_text
        and not (seen.lists or seen.complete)
        and len(seen.values) <= min(_FEW_IN_SAMPLE, max(seen.holders // 2, 1))
    )
