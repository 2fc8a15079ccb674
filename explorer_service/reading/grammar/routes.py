"""The choices that make a route."""

from dataclasses import replace

from explorer_service.reading.catalog import Hop, Item, Kind, Relation, holder_of
from explorer_service.reading.grammar.choosing import Action, Choice, Choosing, Scope
from explorer_service.reading.grammar.forms import Move, Route
from explorer_service.reading.linking.pruning import PrunedSchema

LONGEST_ROUTE = 5
_MOST_TYPES, _MOST_HOPS = 3, 32


def linked(relation: Relation, start: Kind, end: Kind) -> Move:
    """Along any edge, either way."""
    return Move(Hop(relation, False, start, end), either_way=True)


class Routes:
    def __init__(self, schema: PrunedSchema) -> None:
        self._schema = schema
        self._counts = [each for each in schema.literals if each.number and each.number.value in range(1, _MOST_HOPS)]

    def first(self, item: Item, scope: Scope) -> Choosing[Route]:
        """The first item's node is the subject. For an edge, that is the edge's source."""
        holder = holder_of(item)
        if isinstance(holder, Kind):
            scope.start = holder
            return ()
        hops = [hop for hop in self._schema.hops if hop.relation is holder and not hop.backward]
        hop = yield Choice("route", lambda: hops, scope, item)
        scope.start = hop.start
        scope.routes.add(route := (Move(hop),))
        return route

    def to(self, item: Item, scope: Scope) -> Choosing[Route]:
        if scope.start is None:
            return (yield from self.first(item, scope))
        route: Route = ()
        while True:
            here = route[-1].hop.end if route else scope.start
            chosen = yield Choice("route", lambda: self._ways_on(item, here, route), scope, item, route)  # noqa: B023
            if isinstance(chosen, Hop):
                route = (*route, Move(chosen))
            elif chosen == "linked":
                move, has_arrived = yield from self._linked(item, here, scope)
                route, chosen = (*route, move), "here" if has_arrived else chosen
            elif chosen == "either way":
                route = (*route[:-1], replace(route[-1], either_way=True))
            elif chosen != "here":
                route = (*route[:-1], (yield from self._repeated(route[-1], chosen, item, scope)))
            if chosen == "here":
                scope.routes.update(route[:length] for length in range(len(route) + 1))
                return route

    def _ways_on(self, item: Item, here: Kind, route: Route) -> list[Action]:
        schema, holder, left = self._schema, holder_of(item), LONGEST_ROUTE - len(route)
        on_edge, last = isinstance(holder, Relation), route[-1] if route else None
        arrived = last is not None and last.hop.relation is holder if on_edge else here is holder
        found: list[Action] = ["here"] if arrived else []
        if last and last.hop.start is here and last.hop.relation.name and not last.repeats:
            found += ["either way"] * (not (last.hop.backward or last.either_way))
            found += [] if on_edge else ["repeat", *["within"] * bool(self._counts)]
        if left and schema.hops and not on_edge and schema.distance(here, holder) <= LONGEST_ROUTE:
            found.append("linked")
        for hop in schema.exits.get(here, ()) if left else ():
            if hop.relation is holder or schema.distance(hop.end, holder) < left:
                found.append(hop)
        return found

    def _linked(self, item: Item, here: Kind, scope: Scope) -> Choosing[tuple[Move, bool]]:
        """By edges of any type, or of some that all point one way. It leads to the item, unless a kind is chosen."""
        holder = holder_of(item)
        assert isinstance(holder, Kind)
        move = linked(self._schema.catalog.any_relation, here, holder)

        def options() -> list[Action]:
            ways = (hop for hop in self._schema.typical_hops if hop not in move.types and len(move.types) < _MOST_TYPES)
            agreeing = [hop for hop in ways if not move.types or hop.backward == move.types[0].backward]
            either = ["either way"] * (not move.either_way and not move.hop.backward)
            return ["here", "repeat", *["within"] * bool(self._counts), *either, *agreeing, *self._schema.kinds]

        while (chosen := (yield Choice("types", options, scope, item))) not in ("here", "repeat", "within"):
            if isinstance(chosen, Kind):
                return replace(move, hop=move.hop._replace(end=chosen)), False
            if chosen == "either way":
                move = replace(move, either_way=True)
            else:
                move = Move(move.hop._replace(backward=chosen.backward), types=(*move.types, chosen))
        return move if chosen == "here" else (yield from self._repeated(move, chosen, item, scope)), True

    def _repeated(self, move: Move, how: str, item: Item, scope: Scope) -> Choosing[Move]:
        most = (yield Choice("most", lambda: self._counts, scope, item)) if how == "within" else None
        return replace(move, repeats=True, most=most)
