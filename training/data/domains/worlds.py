"""Fills a domain with random data, under one of the many sets of names that a graph might give it."""

import random
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from service_runtime.language.text import identifier_words
from training.data.domains.files import Domain, Property
from training.data.domains.values import Datum, Source

_UNLISTED_NODES = 24
_PRESENT, _LIFTED = 0.93, 0.15


@dataclass(eq=False)
class Thing:
    id: str
    name: str
    values: dict[str, Datum]
    # By relation and whether it is followed backward: the neighbours, each with its edge's values.
    ways: defaultdict[tuple[str, bool], list[tuple["Thing", dict[str, Datum]]]] = field(
        default_factory=lambda: defaultdict(list)
    )


class Lifted(NamedTuple):
    """A property that the graph holds as an edge to a node."""

    type: str
    label: str


def _styled(name: str, style: str) -> str:
    first, *others = words = identifier_words(name)
    humped = "".join(map(str.title, others))
    return {"upper": "_".join(words).upper(), "camel": first + humped, "title": first.title() + humped}.get(
        style, style.join(words)
    )


class World:
    """With `bare`, it is triples: no node has a label, and every property is an edge."""

    def __init__(self, domain: Domain, bare: bool, chance: random.Random) -> None:
        self.domain, self.bare, self._chance = domain, bare, chance
        self._label_style = chance.choice(("title", "title", "_"))
        self._type_style = chance.choice(("upper", "_", "_", "camel", " " if bare else "upper"))
        self._key_style = self._type_style if bare else chance.choice(("_", "camel"))
        self._taken: set[str] = set()
        self.labels = {
            name: "" if bare else self._pick(each.names, self._label_style) for name, each in domain.labels.items()
        }
        self._taken = set()
        self.types = {name: self._pick(each.names, self._type_style) for name, each in domain.relations.items()}
        self.keys: dict[tuple[str, str], str | Lifted] = {}
        self.sources: dict[tuple[str, str], Source] = {}
        for holders in (domain.labels, domain.relations):
            for name, holder in holders.items():
                self._name_properties(name, holder.properties)
        self.things = {name: self._things(name) for name in domain.labels}
        self._edges = [edge for name in domain.relations for edge in self._join(name)]

    def _pick(self, names: list[str], style: str) -> str:
        """Keeps any ~, which says that the relation is stored the other way round."""
        free = [name for name in names if _styled(name, "_") not in self._taken] or [f"{names[0]} {len(self._taken)}"]
        name = free[0] if self._chance.random() < 0.3 else self._chance.choice(free)
        self._taken.add(_styled(name, "_"))
        return "~" * name.startswith("~") + _styled(name, style)

    def _name_properties(self, owner: str, properties: dict[str, Property]) -> None:
        types = set(self._taken)
        for key, each in properties.items():
            source = self.sources[owner, key] = Source(each.values, self._chance)
            name = self._pick(each.names, self._key_style)
            self.keys[owner, key] = name
            liftable = source.choices or each.values in ("email", "phone", "address")
            if owner in self.labels and self.bare:
                self.keys[owner, key] = Lifted(name, "")
            elif owner in self.labels and liftable and self._chance.random() < _LIFTED:
                relation = _styled(self._chance.choice(("has ", "")) + name, self._type_style)
                if _styled(name, self._label_style) not in self.labels.values() and relation not in self.types.values():
                    self.keys[owner, key] = Lifted(relation, _styled(name, self._label_style))
        self._taken = types

    def _values(self, owner: str) -> dict[str, Datum]:
        sources = {key: source for (name, key), source in self.sources.items() if name == owner}
        return {key: source.draw() for key, source in sources.items() if self._chance.random() < _PRESENT}

    def _things(self, label: str) -> list[Thing]:
        written = self.domain.labels[label].node_names
        source = Source(written, self._chance)
        names = source.choices or [*dict.fromkeys(str(source.draw()) for _ in range(_UNLISTED_NODES))]
        unnamed = written == "none" and not self.bare
        return [
            Thing(f"{label}:{number}", "" if unnamed else name, self._values(label))
            for number, name in enumerate(names)
        ]

    def _join(self, name: str) -> list[tuple[str, Thing, Thing, dict[str, Datum]]]:
        relation, chance, edges = self.domain.relations[name], self._chance, []
        for src in self.things[relation.src]:
            others = [each for each in self.things[relation.dst] if each is not src]
            wanted = chance.choice((0, 1, 1, 2, 2, 3) if relation.many else (0, *[1] * 7))
            for dst in chance.sample(others, min(wanted, len(others))):
                edges.append((name, src, dst, values := self._values(name)))
                src.ways[name, False].append((dst, values))
                dst.ways[name, not relation.mutual].append((src, values))
        return edges

    def to_json(self) -> dict[str, Any]:
        nodes: dict[str, dict[str, Any]] = {}
        edges = []
        for label, things in self.things.items():
            # Many graphs hold a name or an id as a property too.
            repeated = [key for key in ("name", "id") if not self.bare and self._chance.random() < 0.3]
            for number, thing in enumerate(things, 1):
                properties: dict[str, Any] = {key: thing.name if key == "name" else number for key in repeated}
                properties = {key: value for key, value in properties.items() if value}
                for key, value in thing.values.items():
                    name, stored = self.keys[label, key], self.sources[label, key].stored(value)
                    if isinstance(name, str):
                        properties[name] = stored
                        continue
                    end = f"{name.label}={stored}"
                    nodes[end] = {"id": end, "name": str(stored), "labels": [name.label] * (not self.bare)}
                    edges.append({"type": name.type, "src": thing.id, "dst": end})
                labels = [self.labels[label]] * (not self.bare)
                nodes[thing.id] = {"id": thing.id, "name": thing.name, "labels": labels, "properties": properties}
        for name, src, dst, values in self._edges:
            ends = (dst, src) if self.types[name].startswith("~") else (src, dst)
            held = {self.keys[name, key]: self.sources[name, key].stored(value) for key, value in values.items()}
            edge = {"type": self.types[name].lstrip("~"), "src": ends[0].id, "dst": ends[1].id}
            edges.append(edge | ({} if self.bare else {"properties": held}))  # type: ignore[arg-type]
        return {"version": 1, "nodes": list(nodes.values()), "edges": edges}
