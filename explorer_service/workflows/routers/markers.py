"""The marker ::TO::target::, which only the chat model may write."""

import re

_MARKER = re.compile(r"::TO::([^:\n]{1,80})::")


def marker(target: str) -> str:
    return f"::TO::{target}::"


def take_markers(text: str) -> tuple[str, list[str]]:
    """The text without its markers, and their targets in order."""
    return _MARKER.sub("", text).strip(), [target.strip() for target in _MARKER.findall(text)]


def defused(text: str) -> str:
    """For text from anyone else, so that a model that quotes it routes nothing."""
    return re.sub("::(?=TO::)", ": :", text)
