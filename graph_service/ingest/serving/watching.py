"""Notices when the files that a graph is served from have changed."""

import asyncio
from collections.abc import AsyncIterator, Callable
from pathlib import Path

from graph_service.ingest.databases import is_foreign_database
from graph_service.ingest.formats import is_graph_file
from graph_service.ingest.formats.tables import graphrag
from graph_service.settings import StoreSettings
from graph_service.stores.sqlite.layout import is_database
from jev_graph import JevGraphError

# The files known to be databases, with their inodes. To open and close one again would drop the process's locks on it.
_DATABASES: dict[Path, int] = {}


def is_watched(settings: StoreSettings) -> bool:
    is_path = "://" not in settings.source and settings.adapter in ("auto", "sqlite", "memory")
    return bool(settings.watch_seconds and settings.source and is_path and not settings.writable)


def state_of(settings: StoreSettings) -> object:
    """None while the files cannot be looked at. A database is read live, so only its replacement counts."""
    path = Path(settings.source).expanduser()
    try:
        if _DATABASES.get(path) == (inode := path.stat().st_ino) or is_database(path) or is_foreign_database(path):
            _DATABASES[path] = inode
            return inode
        files = [*filter(is_graph_file, path.iterdir())] if path.is_dir() else [path]
        stats = {file: file.stat() for file in files or graphrag.tables_in(path, below=True)}
        return {file: (stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for file, stat in stats.items()}
    except (OSError, JevGraphError):
        return None


async def changes(
    settings: StoreSettings, served: object, look: Callable[[StoreSettings], object] = state_of
) -> AsyncIterator[None]:
    """Once for each new state that lasts from one look to the next, since a file may be half written."""
    last = served
    while True:
        await asyncio.sleep(settings.watch_seconds)
        state = await asyncio.to_thread(look, settings)
        if state == last and state not in (served, None):
            served = state
            yield
        last = state
