"""Writes a file whole or not at all."""

import os
import uuid
from pathlib import Path

from jev_graph._errors import FailedPreconditionError


def write_atomically(path: Path, content: str | bytes) -> None:
    draft = path.parent / f".{uuid.uuid4().hex}.tmp"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("xb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise FailedPreconditionError("CANNOT_WRITE", f"cannot write {path}: {error.strerror}") from None
