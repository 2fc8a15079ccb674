"""A result in other formats. Each has a module of its name with `render(result)`, imported when it is needed."""

from importlib import import_module
from pathlib import Path

from jev_graph._errors import InvalidArgumentError
from jev_graph._findings import Findings

SUFFIXES: dict[str, str] = {
    "json": ".json",
    "graphml": ".graphml",
    "mermaid": ".mmd",
    "cypher": ".cypher",
    "text": ".txt",
    "html": ".html",
    "rounds": ".rounds.html",
}


def _unknown(problem: str) -> InvalidArgumentError:
    known = ", ".join(f"{name} ({suffix})" for name, suffix in SUFFIXES.items())
    return InvalidArgumentError("UNKNOWN_FORMAT", f"{problem}; the formats are {known}")


def format_of(path: Path) -> str:
    for name, suffix in reversed(SUFFIXES.items()):
        if path.name.lower().endswith(suffix):
            return name
    raise _unknown(f"the suffix of {path.name!r} names no format")


def export(result: Findings, format: str, max_bytes: int | None) -> str:
    if format not in SUFFIXES:
        raise _unknown(f"unknown format {format!r}")
    render = import_module(f"{__name__}.{format}").render
    content: str = render(result, max_bytes) if format == "text" else render(result)
    if max_bytes is not None and (size := len(content.encode())) > max_bytes:
        message = f"the {format} export has {size:,} bytes, over the limit of {max_bytes:,}; only text is cut to fit"
        raise InvalidArgumentError("LIMIT_EXCEEDED", message, limit="max_bytes", value=str(max_bytes))
    return content
