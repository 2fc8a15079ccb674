"""A query's match, with a variable for each of a form's routes."""

from collections.abc import Sequence
from itertools import count

from explorer_service.reading.catalog import Kind, Relation, holder_of
from explorer_service.reading.grammar.compiling.parts import Json, all_of, compared
from explorer_service.reading.grammar.forms import Move, Ref, Route
from service_runtime.language.text import identifier_words


class Pattern:
    """It may go on from the variables of one around it. While it is `optional`, so is each new step."""

    def __init__(self, names: set[str], nodes: dict[Route, Json], steps: dict[Route, Json] | None = None) -> None:
        self._names = names
        self._nodes, self._steps = dict(nodes), dict(steps or {})
        self._own_nodes: list[Json] = []
        self._own_steps: list[Json] = []
        self.optional = False
        self.tests: list[Json | None] = []

    @classmethod
    def of(cls, subject: Kind, names: set[str]) -> "Pattern":
        pattern = cls(names, {})
        pattern._add((), subject)
        return pattern

    def name(self, wanted: str) -> str:
        base = "_".join(identifier_words(wanted)) or "node"
        name = next(name for number in count(1) if (name := base + str(number) * (number > 1)) not in self._names)
        self._names.add(name)
        return name

    def _add(self, route: Route, kind: Kind) -> Json:
        self._nodes[route] = {"name": self.name(kind.name), "labels": [kind.name] if kind.name else []}
        self._own_nodes.append(self._nodes[route])
        return self._nodes[route]

    def node(self, route: Route) -> str:
        if route not in self._nodes:
            move, start = route[-1], self.node(route[:-1])
            end = self._add(route, move.hop.end)["name"]
            step = self._steps[route] = {"start": start, "end": end, **_way(move), "optional": self.optional}
            self._own_steps.append(step)
            # My colleagues are not me, and I am not within reach of myself.
            back = route[:-1] if move.repeats else route[:-2] if route[1:] and move.undoes(route[-2]) else None
            apart = None if back is None else compared({"variable": end}, "!=", {"variable": self.node(back)})
            if self.optional:
                step["where"] = apart
            else:
                self.tests.append(apart)
        return str(self._nodes[route]["name"])

    def variable(self, ref: Ref) -> str:
        node = self.node(ref.route)
        if not isinstance(holder_of(ref.item), Relation):
            return node
        step = self._steps[ref.route]
        if "edge" not in step:
            step["edge"] = self.name(ref.route[-1].hop.relation.name or "link")
        return str(step["edge"])

    def pin(self, route: Route, ids: Sequence[str]) -> bool:
        """Gives one of its own variables these ids, so that the match starts there."""
        self.node(route)
        node = self._nodes[route]
        if "ids" in node or not any(node is own for own in self._own_nodes) or self.branch(route):
            return False
        node["ids"] = list(dict.fromkeys(ids))
        return True

    def branch(self, route: Route) -> Route:
        """The route as far as its first optional step, or nothing if it has none."""
        starts = (route[:length] for length in range(1, len(route) + 1))
        return next((start for start in starts if self._steps.get(start, {}).get("optional")), ())

    def unknown(self, route: Route) -> Route:
        """The moves that it would add."""
        return next(route[length:] for length in range(len(route), -1, -1) if route[:length] in self._nodes)

    def may_repeat(self, route: Route, on_edge: bool, towards: dict[Move, bool]) -> bool:
        """Whether several matches may have one node or edge. `towards` says if a move is to many when taken back."""
        for other in self._steps:
            if other != route[: len(other)]:
                if other[-1].many:
                    return True
            elif towards[other[-1]] and not (on_edge and other == route):
                return True
        return False

    @property
    def moves(self) -> list[Move]:
        return [route[-1] for route in self._steps]

    def inner(self, anchor: Route | None = None) -> "Pattern":
        """With an `anchor`, routes start there and share no other variable."""
        if anchor is None:
            return Pattern(self._names, self._nodes, self._steps)
        self.node(anchor)
        return Pattern(self._names, {(): self._nodes[anchor]})

    def match(self) -> Json:
        return {"nodes": self._own_nodes, "steps": self._own_steps}

    def holds(self) -> Json | None:
        """None if it always does."""
        where = all_of(self.tests)
        return {"exists": {"match": self.match(), "where": where}} if self._own_nodes else where


def _way(move: Move) -> Json:
    types = [hop.relation.name for hop in move.types or (move.hop,) if hop.relation.name]
    way: Json = {"types": types, **({"either_way": True} if move.either_way else {"backward": move.hop.backward})}
    if move.repeats:
        way["repeat"] = {"most": int(move.most.number.value)} if move.most and move.most.number else {}
    return way
