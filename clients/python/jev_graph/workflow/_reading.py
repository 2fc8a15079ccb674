"""Reads a user's file, within a size and a format version."""

from pathlib import Path

from jev_graph._errors import FailedPreconditionError, InvalidArgumentError, NotFoundError


def read_bytes(path: Path, most: int, reason: str) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(most + 1)
    except FileNotFoundError:
        raise NotFoundError("NO_SUCH_FILE", f"there is no file {path}") from None
    except OSError as error:
        raise InvalidArgumentError(reason, f"cannot read {path}: {error.strerror}") from None
    if len(content) > most:
        message = f"{path} is over the limit of {most:,} bytes"
        raise InvalidArgumentError("LIMIT_EXCEEDED", message, limit="file_bytes", value=str(most))
    return content


def check_version(version: object, newest: int, path: Path, reason: str) -> None:
    if type(version) is not int or version < 1:
        raise InvalidArgumentError(reason, f"{path} needs the key version, which is {newest} for this jev-graph")
    if version > newest:
        message = f"{path} has format {version}, and this jev-graph reads up to {newest}: upgrade it"
        raise FailedPreconditionError("NEWER_FORMAT", message)
