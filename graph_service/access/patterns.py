"""Checks the settings' patterns against a graph's keys, since a typo would show what it was meant to hide."""

from collections.abc import Collection, Iterable
from pathlib import Path

from rapidfuzz.distance import OSA

from graph_service.access.guarded import met_by
from graph_service.access.judging import fits, is_named
from graph_service.ingest.formats import is_graph_file
from graph_service.ingest.notices import tell
from graph_service.query.profile.cache import Profiles
from graph_service.settings import StoreSettings
from graph_service.stores import GraphStore, table_keys
from graph_service.stores.filtering import Filter
from jev_graph import InvalidArgumentError
from service_runtime.language.spelling import quote


async def check_patterns(store: GraphStore, settings: StoreSettings, profiles: Profiles) -> None:
    """`store` is guarded. A key may be rare or yet to come, so only a pattern that nearly fits one is an error."""
    wanted: dict[str, Collection[str]] = {"properties": settings.properties}
    names = {(owner, key) for owner, table in table_keys(store).by_owner.items() for key in table.columns}
    # A database has checked these two against its columns, and files have checked `hide` as they were read.
    if not names:
        path = Path(settings.source).expanduser()
        is_files = settings.source and "://" not in settings.source and (is_graph_file(path) or path.is_dir())
        wanted |= {"tables.treat_as": settings.tables.treat_as, "tables.hide": () if is_files else settings.tables.hide}
        if any(wanted.values()):
            await profiles.get(await store.revision(), Filter())
            names = met_by(store)
    for setting, patterns in wanted.items():
        unnamed = {(owner, key) for owner, key in names if not is_named([owner], key, patterns)}
        for pattern in patterns:
            if any(is_named([owner], key, [pattern]) for owner, key in names):
                continue
            problem = f"store.{setting}: {quote(pattern)} fits nothing"
            if meant := _meant(pattern, unnamed, {owner for owner, _ in names}):
                advice = f"did you mean {quote(meant)}? For a key that is rare or yet to come, end the pattern with *"
                raise InvalidArgumentError("INVALID_CONFIG", f"{problem}; {advice}")
            tell(f"{problem} that the graph was seen to hold.")


def _meant(pattern: str, names: Iterable[tuple[str, str]], owners: Collection[str]) -> str:
    """A key that is at most one slip away. It is of the pattern's owners, or of any if the pattern names none."""
    owner, _, key = pattern.partition(".") if "." in pattern else ("", "", pattern)
    named = {each for each in owners if owner and fits(each, owner)} or owners
    near = (f"{o or '*'}.{k}" for o, k in names if o in named and OSA.distance(key, k, processor=str.casefold) <= 1)
    return "" if pattern.endswith("*") else min(near, default="")
