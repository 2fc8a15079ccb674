"""Reads a domain's file: its schema, and its questions as text. README.md gives the format."""

import re
from dataclasses import dataclass, field
from pathlib import Path


class DomainError(ValueError):
    """A line that does not follow the format."""


@dataclass
class Property:
    names: list[str]
    values: str


@dataclass
class Label:
    names: list[str]
    node_names: str
    properties: dict[str, Property] = field(default_factory=dict)


@dataclass
class Relation:
    """A name that starts with ~ points the other way."""

    names: list[str]
    src: str
    dst: str
    mutual: bool
    many: bool
    properties: dict[str, Property] = field(default_factory=dict)


@dataclass
class Domain:
    name: str
    labels: dict[str, Label] = field(default_factory=dict)
    relations: dict[str, Relation] = field(default_factory=dict)
    # Each question, with its meaning.
    questions: list[tuple[str, str]] = field(default_factory=list)


def listed(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def read_domain(path: Path) -> Domain:
    domain = Domain(path.stem)
    properties: dict[str, Property] = {}
    for line in path.read_text(encoding="utf-8").splitlines():
        opening, _, rest = line.partition(" ")
        match opening, [part.strip() for part in rest.split("|")]:
            case "kind", [name, others, node_names]:
                domain.labels[name] = Label([name, *listed(others)], node_names, properties := {})
            case "relation", [name, ends, "one" | "many" as fan, others] if name not in domain.relations:
                found = re.fullmatch(r"(\w+) ([>~]) (\w+)", ends)
                if not (found and {found[1], found[3]} <= domain.labels.keys()):
                    raise DomainError(f"{path.name}: these are not two kinds: {line}")
                names, mutual = [name, *listed(others)], found[2] == "~" and found[1] == found[3]
                domain.relations[name] = Relation(names, found[1], found[3], mutual, fan == "many", properties := {})
            case "", [name, others, values]:
                properties[name] = Property([name, *listed(others)], values)
            case "ask", [question, meaning]:
                domain.questions.append((question, meaning))
            case _ if line.strip() and not line.startswith("#"):
                raise DomainError(f"{path.name}: not a line of the format, or a relation named twice: {line}")
    return domain
