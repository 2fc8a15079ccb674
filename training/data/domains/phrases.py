"""Reads the ways in which a domain's parts are said. README.md gives the format."""

from pathlib import Path
from typing import TypeAlias

from training.data.domains.files import Domain, DomainError

# By sort and part: the ways, each with its forms.
Phrases: TypeAlias = dict[tuple[str, str], list[list[str]]]

_FORMS = {"noun": 2, "does": 4}


def read_phrases(path: Path, domain: Domain) -> Phrases:
    arrows = {arrow + name for name in domain.relations for arrow in "<>"}
    properties = {f"{name}.{key}" for name, label in domain.labels.items() for key in label.properties}
    parts = {"noun": set(domain.labels), "does": arrows, "of": arrows | properties, "ask": arrows | properties}
    parts |= dict.fromkeys(("with", "over", "under", "most", "least"), properties)
    phrases: Phrases = {}
    for line in filter(str.strip, path.read_text(encoding="utf-8").splitlines()):
        head, _, rest = line.partition(" | ")
        sort, _, part = head.strip().partition(" ")
        if part not in parts.get(sort, ()):
            raise DomainError(f"{path.name}: no such sort, or no such part for it: {line}")
        ways = [[form.strip() for form in way.split(" / ")] for way in rest.split(";")]
        holes = {form.count("{}") for way in ways for form in way}
        if holes != {int(sort != "noun")} or any(len(way) != _FORMS.get(sort, 1) for way in ways):
            raise DomainError(f"{path.name}: a way has the wrong number of forms, or a form of holes: {line}")
        if sort == "does" and any(way[-1].count("[]") != 1 for way in ways):
            raise DomainError(f"{path.name}: a yes-or-no question has one []: {line}")
        phrases.setdefault((sort, part), []).extend(ways)
    return phrases
