"""Keeps a graph's profiles, one for each filter in use."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass

from cachetools import LRUCache

from graph_service.query.profile import Profile
from graph_service.query.profile.sampling import is_large, take_profile
from graph_service.query.profile.tables import TableProfiles
from graph_service.settings import PropertySettings
from graph_service.stores import GraphStore, Outline, scans, table_keys
from graph_service.stores.filtering import Filter

# Each tenant has its own.
_FILTERS = 64
# How long a profile is trusted when its store has no revision, and when each sample is a job for a cluster too.
_FRESH_SECONDS, _FRESH_SCANNED_SECONDS = 60, 600


@dataclass
class _Entry:
    revision: str
    began: float
    taking: asyncio.Task[Profile]
    older: Profile | None = None


def _nothing(owner: str) -> bool:
    return False


class Profiles:
    """Callers share one reading, which goes on if they leave: otherwise a short deadline would never see its end."""

    def __init__(
        self, store: GraphStore, outline: Callable[[str], Awaitable[Outline]], settings: Mapping[str, PropertySettings]
    ) -> None:
        self._settings = settings
        self._store = store
        self._outline = outline
        self._fresh_seconds = _FRESH_SCANNED_SECONDS if scans(store) else _FRESH_SECONDS
        self._entries: LRUCache[Filter, _Entry] = LRUCache(_FILTERS)
        self._tables = TableProfiles(store, settings)
        self._running: set[asyncio.Task[Profile]] = set()

    async def get(self, revision: str, wanted: Filter, needs: Callable[[str], bool] = _nothing) -> Profile:
        """With no revision to go by, an old profile serves while the next is taken.

        `needs` tells the labels and relation types that the call is about.
        """
        wanted, keys = Filter(wanted.starts, wanted.relations, wanted.exclude_relations), table_keys(self._store)
        if (
            keys.tables
            and not (wanted or scans(self._store))
            and is_large(keys, outline := await self._outline(revision))
        ):
            return await self._tables.get(outline, needs)
        entry = self._entries.get(wanted)
        if entry is None or entry.revision != revision or (entry.taking.done() and entry.taking.exception()):
            entry = self._entries[wanted] = self._start(revision, wanted)
        elif not revision and entry.taking.done() and time.monotonic() > entry.began + self._fresh_seconds:
            entry = self._entries[wanted] = self._start(revision, wanted, entry.taking.result())
        if entry.taking.done():
            entry.older = None
            return entry.taking.result()
        return entry.older or await asyncio.shield(entry.taking)

    async def recent(self, revision: str, wanted: Filter, needs: Callable[[str], bool] = _nothing) -> Profile:
        """A sample of a large graph is slow to take and tells little of one write, so it serves a while after one."""
        entry = self._entries.get(Filter(wanted.starts, wanted.relations, wanted.exclude_relations))
        if entry and entry.taking.done() and not entry.taking.exception():
            profile, fresh = entry.taking.result(), time.monotonic() < entry.began + self._fresh_seconds
            if fresh and any(holders.sampled for holders in profile.labels.values()):
                for holders in profile.labels.values() if entry.revision != revision else ():
                    holders.freshness = "stale"
                return profile
        return await self.get(revision, wanted, needs)

    def _start(self, revision: str, wanted: Filter, older: Profile | None = None) -> _Entry:
        async def take() -> Profile:
            return await take_profile(self._store, await self._outline(revision), wanted, self._settings)

        task = asyncio.create_task(take())
        self._running.add(task)
        task.add_done_callback(self._finished)
        return _Entry(revision, time.monotonic(), task, older)

    def _finished(self, task: asyncio.Task[Profile]) -> None:
        self._running.discard(task)
        if not task.cancelled():
            task.exception()  # whoever waits is told, and the next caller tries again

    async def close(self) -> None:
        await self._tables.close()
        for task in (tasks := list(self._running)):
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
