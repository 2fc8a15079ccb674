"""Words errors about workflows."""

from collections.abc import Iterable
from difflib import get_close_matches

from pydantic import ValidationError

_MOST_QUOTED = 80


def quoted(text: str) -> str:
    return repr(text if len(text) <= _MOST_QUOTED else text[:_MOST_QUOTED] + "…")


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    nearest = get_close_matches(name[:_MOST_QUOTED], [each[:_MOST_QUOTED] for each in known], n=1)
    return f"unknown {kind} {quoted(name)}" + (f"; did you mean {quoted(nearest[0])}?" if nearest else "")


def described(error: ValidationError, skip: int = 0) -> str:
    """The first few problems, by key, less the first `skip` parts of each key."""
    problems = []
    for problem in error.errors()[:3]:
        place = ".".join(str(part)[:_MOST_QUOTED] for part in problem["loc"][skip:])
        stray = problem["type"] in ("unexpected_keyword_argument", "extra_forbidden")
        mapping = problem["type"] in ("dataclass_type", "model_type")
        said = "unknown key" if stray else "Input should be a mapping" if mapping else problem["msg"]
        problems.append(f"{place}: {said}" if place else said)
    return "; ".join(problems)
