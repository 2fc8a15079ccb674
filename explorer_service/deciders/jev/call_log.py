"""A JSON Lines log of calls to Jev. Each line's request can be sent again as it is."""

import json
import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from structlog.contextvars import get_contextvars

from jev_graph import FailedPreconditionError
from service_runtime.logs import log

FORMAT_VERSION = 1


class CallLog:
    def __init__(self, path: str) -> None:
        self._path = Path(path).expanduser()
        self._opened = False

    def check(self) -> None:
        """Fails before a first call is paid for, if it could not be logged."""
        if not self._opened:
            try:
                self._path.parent.mkdir(parents=True, exist_ok=True)
                self._append(b"")
            except OSError as error:
                message = f"cannot write the call log {self._path}: {error.strerror}"
                raise FailedPreconditionError("CANNOT_WRITE", message) from None
            self._opened = True

    def write(self, **entry: Any) -> None:
        stamp = {
            "version": FORMAT_VERSION,
            "time": datetime.now(UTC).isoformat(),
            "run_id": get_contextvars().get("run_id"),
        }
        try:
            self._append(json.dumps({**stamp, **entry}, ensure_ascii=False).encode(errors="replace") + b"\n")
        except OSError as error:
            log.warning("call not logged", detail=error.strerror)

    def _append(self, line: bytes) -> None:
        # One unbuffered append a line keeps lines whole between processes. Only the owner may read the questions.
        with open(self._path, "ab", buffering=0, opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(line)
