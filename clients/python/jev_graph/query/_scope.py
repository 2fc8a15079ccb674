"""A match's variables, steps and conditions, and which of them a wording has yet to say."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from jev_graph._shared.wire import inner_messages, parts
from jev_graph.query._nouns import is_person, listed, ordinal, plural, quoted, singular, words
from jev_graph.v1 import query_pb2 as pb

_NAMING_FIELDS = {
    "Expression": ("variable", "name", "relation", "src", "dst"),
    "Metric": ("of",),
    "Property": ("of",),
    "Labelled": ("variable",),
    "MatchStep": ("start", "end"),
}


def names_in(message: Any) -> Iterator[str]:
    """The variables that it uses, in its sub-queries too."""
    for part in parts(message):
        yield from filter(None, (getattr(part, name) for name in _NAMING_FIELDS.get(part.DESCRIPTOR.name, ())))


def aggregates_in(message: Any) -> Iterator[pb.Aggregate | pb.Metric]:
    """Those outside its sub-queries."""
    for inner in inner_messages(message):
        if isinstance(inner, pb.Aggregate | pb.Metric):
            yield inner
        elif not isinstance(inner, pb.Query | pb.SubMatch):
            yield from aggregates_in(inner)


def _conjuncts(holder: pb.Query | pb.SubMatch | pb.MatchStep | pb.Source) -> list[pb.Condition]:
    if not holder.HasField("where"):
        return []
    return list(holder.where.all_of.conditions) or [holder.where]


@dataclass(eq=False)
class Thing:
    """A variable. `conditions` are the unsaid ones that are about it alone. A source has `rows`."""

    noun: str
    nouns: str
    ids: tuple[str, ...] = ()
    is_edge: bool = False
    optional: bool = False
    introduced: bool = False
    in_plural: bool = False
    rows: pb.Query | None = None
    conditions: list[pb.Condition] = field(default_factory=list)

    @property
    def proper_name(self) -> str:
        if len(self.ids) != 1:
            return ""
        return quoted(self.ids[0]) if self.noun == _ANY_NOUN else f"the {self.noun} {quoted(self.ids[0])}"

    @property
    def who(self) -> str:
        return "who" if is_person(self.noun) else "that"


_ANY_NOUN = "thing"


def _node(variable: pb.Variable) -> Thing:
    nouns = [singular(label) for label in variable.labels] or [_ANY_NOUN]
    return Thing(listed(nouns, "or"), listed([*map(plural, nouns)], "or"), tuple(variable.ids))


def _edge(step: pb.MatchStep) -> Thing:
    noun = f"{listed([quoted(' '.join(words(name))) for name in step.types], 'or')} link".lstrip()
    return Thing(noun, plural(noun), is_edge=True)


@dataclass(eq=False)
class Link:
    """A step. `conditions` are those that an optional one tests before it is found to be missing."""

    step: pb.MatchStep
    src: Thing
    dst: Thing
    end: Thing
    edge: Thing | None
    conditions: list[pb.Condition] = field(default_factory=list)

    def other(self, thing: Thing) -> Thing:
        return self.dst if thing is self.src else self.src


class Scope:
    def __init__(self, holder: pb.Query | pb.SubMatch, outer: "Scope | None") -> None:
        self.outer = outer
        self.distinct_edges = holder.match.distinct_edges
        self.nodes = [_node(variable) for variable in holder.match.nodes]
        self._own = {variable.name: thing for variable, thing in zip(holder.match.nodes, self.nodes, strict=True)}
        self._sources = [
            (each, Thing("row", "rows", optional=each.optional, rows=each.query)) for each in holder.match.sources
        ]
        self.nodes += [thing for _, thing in self._sources]
        self._own |= {source.name: thing for source, thing in self._sources}
        self._own |= {step.edge: _edge(step) for step in holder.match.steps if step.edge}
        # The things in sight that have been spoken of, in that order, which gives each its ordinal.
        self._met: list[Thing] = list(outer._met) if outer else []
        self.links = [self._link(step) for step in holder.match.steps]
        self.conditions: list[pb.Condition] = []
        # What "it" stands for, and what a count of matches is a count of.
        self.topic: Thing | None = outer.topic if outer else None
        self.counted: Thing | None = None
        # Links that are saved for the introduction of something else.
        self.held: list[Link] = []
        self.headed: dict[str, pb.Expression] = {}
        self._share_out(holder)

    def _link(self, step: pb.MatchStep) -> Link:
        start, end = self.thing(step.start), self.thing(step.end)
        end.optional |= step.optional and end in self.nodes
        src, dst = (end, start) if step.backward else (start, end)
        return Link(step, src, dst, end, self.thing(step.edge) if step.edge else None)

    def _share_out(self, holder: pb.Query | pb.SubMatch) -> None:
        required = _conjuncts(holder)
        for link in self.links:
            if not link.step.optional:
                required += _conjuncts(link.step)
                continue
            for condition in _conjuncts(link.step):
                about_end = link.end in self.nodes and self.things_in(condition) == [link.end]
                (link.end.conditions if about_end else link.conditions).append(condition)
        for source, thing in self._sources:
            (thing.conditions if source.optional else required).extend(_conjuncts(source))
        for condition in required:
            things = self.things_in(condition)
            about_one = len(things) == 1 and not (things[0].optional or things[0].is_edge)
            (things[0].conditions if about_one else self.conditions).append(condition)

    def thing(self, name: str) -> Thing:
        if name in self._own:
            return self._own[name]
        return self.outer.thing(name) if self.outer else Thing(f"undeclared {quoted(name)}", "undeclared things")

    def things_in(self, *messages: Any) -> list[Thing]:
        """Those of this match that the messages use."""
        names = dict.fromkeys(name for message in messages for name in names_in(message))
        return [self._own[name] for name in names if name in self._own]

    def is_new(self, thing: Thing) -> bool:
        return thing in self.nodes and not thing.introduced

    def links_of(self, thing: Thing) -> list[Link]:
        """The unsaid links that describe it. An optional one describes only its end."""
        touching = (link for link in self.links if thing in (link.src, link.dst) and link not in self.held)
        return [link for link in touching if not link.step.optional or link.end is thing]

    def hold_links_of(self, thing: Thing, kept: list[Thing]) -> None:
        """Holds the links that are reached from `thing` without passing one of `kept`."""
        reached = [thing]
        for current in reached:
            for link in self.links:
                if current in (link.src, link.dst) and link not in self.held:
                    self.held.append(link)
                    reached += [link.other(current)] if link.other(current) not in kept else []

    def place(self, thing: Thing) -> tuple[int, int]:
        """Its number among the things met so far that have its noun, and how many those are."""
        if thing not in self._met:
            self._met.append(thing)
        alike = [other for other in self._met if other is thing or (other.noun == thing.noun and not other.proper_name)]
        return alike.index(thing) + 1, len(alike)

    def plural_reference(self, thing: Thing) -> str:
        number, alike = self.place(thing)
        if alike == 1 or thing.in_plural:
            return f"those {thing.nouns}"
        return f"the {thing.nouns} that are the {ordinal(number)} {thing.noun}"

    def reference(self, thing: Thing) -> str:
        if thing.proper_name:
            return thing.proper_name
        number, alike = self.place(thing)
        return f"the {ordinal(number)} {thing.noun}" if alike > 1 else f"the {thing.noun}"
