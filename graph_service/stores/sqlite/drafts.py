"""Builds a database aside, so that a failed or killed build leaves no half of one."""

import shutil
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

_PREFIX, _LOCK = ".loading-", "lock"
# A folder with no lock is from a release that took none.
_UNLOCKED_SECONDS = 86_400


@contextmanager
def draft_in(folder: Path) -> Iterator[Path]:
    """A path that no one else knows. What killed builds have left in the folder is removed first."""
    # It is slow to import, and most starts build nothing.
    from filelock import FileLock, Timeout

    for scratch in folder.glob(f"{_PREFIX}*"):
        with suppress(OSError, Timeout):
            if (scratch / "draft").exists() and _is_abandoned(scratch):
                shutil.rmtree(scratch)
    with tempfile.TemporaryDirectory(prefix=_PREFIX, dir=folder) as name, FileLock(Path(name, _LOCK)):
        yield Path(name, "draft")


def _is_abandoned(scratch: Path) -> bool:
    from filelock import FileLock

    if not (scratch / _LOCK).exists():
        return time.time() > (scratch / "draft").stat().st_mtime + _UNLOCKED_SECONDS
    with FileLock(scratch / _LOCK, timeout=0):
        return True


def is_whole(path: Path) -> bool:
    """Whether a database that is never written to is there, and as long as its header says."""
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as db:
            (size,) = db.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").fetchone()
        return bool(0 < size == path.stat().st_size)
    except (OSError, sqlite3.DatabaseError):
        return False
