"""One graph's definitions while it is served: compiled once, and replaced only by ones that compile."""

import asyncio
import sys
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from cachetools import LRUCache

from graph_service.definitions.compiling import questions
from graph_service.definitions.describing import Meanings, with_computed
from graph_service.definitions.formats.files import Files, read_files, state_of
from graph_service.definitions.formulas import Glossary
from graph_service.definitions.opening import withheld_in
from graph_service.definitions.view import View
from graph_service.ingest.notices import tell
from graph_service.query.engine import Evaluation
from graph_service.query.profile import Profile
from graph_service.query.reference.source import Work
from graph_service.seeds.values import Mention
from graph_service.settings import StoreSettings
from graph_service.stores import GraphStore
from graph_service.stores.filtering import Filter
from jev_graph import JevGraphError
from jev_graph.v1.graph_pb2 import VerifiedQuestion

_CALLERS, _MOST_MENTIONS = 64, 100


@dataclass
class Shown:
    """What one caller is told. `profile` has the computed fields among its properties."""

    view: View
    profile: Profile
    meanings: Meanings
    # With the digest of the files that they are from.
    questions: tuple[str, Sequence[VerifiedQuestion]] = ("", ())

    async def mentions(self, find: Callable[[Profile], Awaitable[list[Mention]]]) -> list[Mention]:
        """The values that `find` finds, and the codes whose meanings it does."""
        found = await find(self.profile)
        if not self.meanings:
            return found
        codes = self.meanings.as_codes(await find(self.meanings.profile))
        return sorted(dict.fromkeys([*found, *codes]), key=lambda each: each.start - each.end)[:_MOST_MENTIONS]


@dataclass
class Compiled:
    files: Files
    glossary: Glossary
    questions: dict[str, VerifiedQuestion]
    notes: list[str]
    _shown: LRUCache[Filter, Shown] = field(default_factory=lambda: LRUCache(_CALLERS))

    def applied(self, graph: Evaluation) -> Evaluation:
        return replace(graph, defined=View(self.glossary, graph.profile)) if self.files.models else graph

    async def shown(self, graph: Evaluation) -> Shown:
        if not self.files.digest:
            return Shown(View(self.glossary, graph.profile), graph.profile, Meanings(self.glossary, graph.profile))
        known = self._shown.get(graph.wanted)
        if not (known and known.view.stored is graph.profile):
            profile = await with_computed(view := View(self.glossary, graph.profile), graph)
            known = self._shown[graph.wanted] = Shown(view, profile, Meanings(self.glossary, profile))
        return known

    async def verified(self, graph: Evaluation) -> list[VerifiedQuestion]:
        shown = await self.shown(graph)
        if shown.questions[0] != self.files.digest:
            seen = await questions.visible(list(self.questions.values()), self.applied(graph), shown.profile)
            shown.questions = self.files.digest, seen
        return list(shown.questions[1])


class Definitions:
    """`whole` gives the graph with no caller's filter. `files` are the last that compiled, or else the first read."""

    def __init__(
        self, files: Files, store: GraphStore, settings: StoreSettings, whole: Callable[[], Awaitable[Evaluation]]
    ) -> None:
        self.files, self._looked_at = files, files.state
        self._store, self._settings, self._whole = store, settings, whole
        self._compiled = None if files.digest else Compiled(files, Glossary(), {}, [])
        self._updating = asyncio.Lock()

    async def current(self) -> Compiled:
        """A question that was just taught is in it. A model may be half written, so that waits for `update`."""
        paths = self._settings.definitions
        if self._compiled and not (self._settings.watch_seconds and paths and state_of(paths) != self._looked_at):
            return self._compiled
        async with self._updating:
            if not self._compiled:
                return await self._compile(self.files)
            if (state := state_of(paths)) != self._looked_at:
                # Whoever watches the files reports what is wrong with them.
                with suppress(JevGraphError):
                    if (files := await asyncio.to_thread(read_files, paths)).models == self.files.models:
                        await self._compile(files)
                self._looked_at = state
            return self._compiled

    async def update(self, files: Files) -> None:
        """If it raises, nothing has changed."""
        async with self._updating:
            await self._compile(files)

    async def _compile(self, files: Files) -> Compiled:
        # sqlglot is slow to import.
        from graph_service.definitions.compiling.binding import bind

        graph = replace(await self._whole(), work=Work(sys.maxsize))
        withheld, old = withheld_in(self._store, self._settings), self._compiled
        if old and old.files.models == files.models:
            new = replace(old, files=files, notes=[*old.glossary.notes])
        else:
            glossary = await bind(files.models, graph, withheld)
            new = Compiled(files, glossary, {}, [*glossary.notes])
        new.questions = await questions.compiled(
            files.questions, new.applied(graph), withheld, new.notes, new.questions
        )
        _tell_new(new.notes, old.notes if old else ())
        self.files, self._looked_at, self._compiled = files, files.state, new
        return new


def _tell_new(notes: Sequence[str], told: Sequence[str]) -> None:
    for note in notes:
        if note not in told:
            tell(note)
