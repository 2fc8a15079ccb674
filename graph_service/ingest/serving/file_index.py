"""Indexes files into the user's cache folder, once for each version of them."""

import fcntl
import os
import sqlite3
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Literal, TypeVar

from platformdirs import user_cache_path

from graph_service.ingest.notices import showing_progress
from graph_service.settings import StoreSettings
from graph_service.stores.sqlite.drafts import draft_in
from graph_service.stores.sqlite.layout import FORMAT_VERSION
from jev_graph import FailedPreconditionError
from service_runtime.logs import log

T = TypeVar("T")

_KEEPING = {"include", "exclude", "hide", "reveal", "treat_as", "mapping", "infer_keys"}
# Raise it when a file comes to load as another graph, so that indexes made before are not used.
_READING_VERSION = 6


def cache_folder() -> Path:
    return Path(os.environ.get("JEV_GRAPH_CACHE") or user_cache_path("jev-graph")) / "graphs"


def digest(value: object) -> str:
    return sha256(ascii(value).encode()).hexdigest()[:24]


def names_family(place: str) -> str:
    """How the files start that hold a database's names or its profile."""
    return f"names-{digest(place)}"


def index_path(files: Sequence[Path], settings: StoreSettings, kind: Literal["graph", "tables"]) -> Path:
    """Where the index of this version of `files` is, or will be."""
    reading = settings.model_dump(include={"naming", "columns", "languages", "read_as"})
    rules = _READING_VERSION, settings.edge_text, settings.keep_bookkeeping, "languages" in settings.model_fields_set
    # These decide what is kept out. One file may be served twice, with and without them.
    keeping = settings.tables.model_dump(include=_KEEPING, exclude_defaults=True)
    family = "-".join(map(digest, (str(Path(settings.source).expanduser().resolve()), keeping, reading)))
    # The change time catches an edit that put the modification time back.
    states = [(file.name, (stat := file.stat()).st_size, stat.st_mtime_ns, stat.st_ctime_ns) for file in files]
    return cache_folder() / f"{family}-{digest((states, kind, rules, FORMAT_VERSION, version('jev-graph')))}.sqlite"


def write_index(path: Path, settings: StoreSettings, build: Callable[[Path], object]) -> None:
    """Publishes what `build` writes, and removes the indexes of earlier versions."""
    folder, family = path.parent, path.name.rpartition("-")[0]
    log.info("indexing", source=settings.source)
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with draft_in(folder) as draft, showing_progress("Indexing, which is needed only once"):
            build(draft)
            draft.replace(path)
    except (OSError, sqlite3.DatabaseError) as error:
        message = f"cannot index into {folder}: {error}. Set JEV_GRAPH_CACHE, or store.adapter: memory"
        raise FailedPreconditionError("CACHE_UNWRITABLE", message) from None
    for outdated in set(folder.glob(f"{family}-*.sqlite")) - {path}:
        _remove_if_unused(outdated)


def served_from(index: Path, store: T) -> T:
    """Marks the index as in use for as long as `store` lives.

    Those of the same files that keep other things out are removed, unless they are in use: they may hold what is
    hidden now.
    """
    with suppress(OSError):
        weakref.finalize(store, os.close, held := os.open(index, os.O_RDONLY))
        fcntl.flock(held, fcntl.LOCK_SH | fcntl.LOCK_NB)
    source, keeping, *_ = index.name.split("-")
    for other in index.parent.glob(f"{source}-*.sqlite"):
        if other.name.split("-")[1] != keeping:
            _remove_if_unused(other)
    return store


def _remove_if_unused(index: Path) -> None:
    """An old index goes on serving while the new files cannot, as when their definitions no longer fit."""
    with suppress(OSError), index.open("rb") as file:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        for path in (*index.parent.glob(f"{names_family(str(index.resolve()))}-*"), index):
            path.unlink()
