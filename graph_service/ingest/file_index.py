"""Indexes graph files into the user's cache folder, once for each version of them."""

import os
import sqlite3
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

from platformdirs import user_cache_path

from graph_service.settings import StoreSettings
from graph_service.stores.records import Record
from graph_service.stores.sqlite.layout import FORMAT_VERSION
from graph_service.stores.sqlite.loading import build
from jev_graph import FailedPreconditionError
from service_runtime.logs import log


def cache_folder() -> Path:
    return Path(os.environ.get("JEV_GRAPH_CACHE") or user_cache_path("jev-graph")) / "graphs"


def _digest(value: object) -> str:
    return sha256(ascii(value).encode()).hexdigest()[:24]


def indexed(files: Sequence[Path], records: Iterable[Record], settings: StoreSettings) -> Path:
    """The store that holds `files`. `records` is read only if there is none yet."""
    folder = cache_folder()
    reading = settings.model_dump(include={"naming", "columns", "languages"})
    family = _digest((str(Path(settings.source).expanduser().resolve()), reading))
    # The change time catches an edit that put the modification time back.
    states = [(file.name, (stat := file.stat()).st_size, stat.st_mtime_ns, stat.st_ctime_ns) for file in files]
    path = folder / f"{family}-{_digest((states, FORMAT_VERSION, version('jev-graph')))}.sqlite"
    if path.exists():
        return path
    log.info("indexing", source=settings.source)
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Each process builds its own copy, so two at once both succeed and a killed one leaves no half index.
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            draft = Path(scratch, "draft.sqlite")
            build(draft, records, settings.naming)
            draft.replace(path)
    except (OSError, sqlite3.DatabaseError) as error:
        message = f"cannot index into {folder}: {error}. Set JEV_GRAPH_CACHE, or store.adapter: memory"
        raise FailedPreconditionError("CACHE_UNWRITABLE", message) from None
    for outdated in set(folder.glob(f"{family}-*.sqlite")) - {path}:
        with suppress(OSError):
            outdated.unlink()
    return path
