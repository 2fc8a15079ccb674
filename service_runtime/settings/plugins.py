"""Loads code that a plain install may lack: extras, and what the configuration names as "package.module:attribute"."""

import pkgutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from jev_graph import FailedPreconditionError, InvalidArgumentError


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Wraps the imports of an extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        message = f'{purpose} needs the "{extra}" extra, for {error.name}: in a clone, run pip install ".[{extra}]"'
        raise FailedPreconditionError("MISSING_EXTRA", message) from None


def load_plugin(reference: str, key: str) -> Any:
    try:
        return pkgutil.resolve_name(reference)
    except (ImportError, AttributeError, ValueError) as error:
        raise InvalidArgumentError("INVALID_CONFIG", f"{key}: cannot load {reference!r}: {error}") from None
