"""Loads what the configuration names as "package.module:attribute"."""

import pkgutil
from typing import Any

from jev_graph import InvalidArgumentError


def load_plugin(reference: str, key: str) -> Any:
    try:
        return pkgutil.resolve_name(reference)
    except (ImportError, AttributeError, ValueError) as error:
        raise InvalidArgumentError("INVALID_CONFIG", f"{key}: cannot load {reference!r}: {error}") from None
