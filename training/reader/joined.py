"""The variables of a translated SELECT, as a tree that routes can start anywhere in."""

from collections.abc import Iterator
from typing import Any, TypeAlias

from explorer_service.reading.catalog import Catalog, Field, Hop, Kind
from explorer_service.reading.forms import Route, Term
from graph_service.stores.sql.mapping import GraphMapping

Json: TypeAlias = dict[str, Any]


class UnsayableError(Exception):
    """No form says this."""


class Joined:
    def __init__(self, match: Json, catalog: Catalog, mapping: GraphMapping) -> None:
        self._catalog, self._mapping = catalog, mapping
        self.kinds: dict[str, Kind] = {node["name"]: catalog.kinds[node["labels"][0]] for node in match["nodes"]}
        self.exits: dict[str, list[tuple[Hop, str]]] = {name: [] for name in self.kinds}
        # An edge's variable, with its start, its hop and its end.
        self.edges: dict[str, tuple[str, Hop, str]] = {}
        for step in match.get("steps", ()):
            hop = self._join(step["start"], step["types"][0], step["end"])
            if "edge" in step:
                self.edges[step["edge"]] = step["start"], hop, step["end"]

    def _join(self, start: str, name: str, end: str) -> Hop:
        hop = self._catalog.hop(name, False, self.kinds[start], self.kinds[end])
        if hop is None:
            raise UnsayableError("a relation with no edge")
        self.exits[start].append((hop, end))
        self.exits[end].append((self._catalog.reverse(hop), start))
        return hop

    def routes(self, root: str) -> dict[str, Route]:
        routes: dict[str, Route] = {root: ()}
        waiting = [root]
        for here in waiting:
            for hop, end in self.exits[here]:
                if end not in routes:
                    routes[end] = (*routes[here], hop)
                    waiting.append(end)
        return routes

    def owner(self, variable: str, key: str, follow: bool = False) -> tuple[str, str]:
        """A link table's reference is the key of its end. With `follow`, so is any other reference."""
        if variable in self.edges:
            start, hop, end = self.edges[variable]
            way = next(way for way in self._mapping.ways if way.link and way.type == hop.name)
            ends = [(start, way.link_key), (end, way.key)]
            return next(((node, to.referred[0]) for node, to in ends if to and to.columns == (key,)), (variable, key))
        if variable not in self.kinds:
            raise UnsayableError("a sub-query that refers to the outer one")
        for way in self._mapping.ways:
            if not way.link and way.src.label == self.kinds[variable].name and way.key.columns == (key,):
                joined = [end for hop, end in self.exits[variable] if hop.name == way.type and not hop.backward]
                if follow and not joined:
                    joined = [f"{variable}.{key}"]
                    self.kinds[joined[0]], self.exits[joined[0]] = self._catalog.kinds[way.dst.label], []
                    self._join(variable, way.type, joined[0])
                if follow:
                    return joined[0], way.key.referred[0]
        return variable, key

    def node_of(self, variable: str) -> str:
        return self.edges[variable][0] if variable in self.edges else variable

    def term(self, root: str, variable: str, key: str = "") -> Term:
        routes = self.routes(root)
        if self.node_of(variable) not in routes:
            raise UnsayableError("tables that no key joins")
        if variable in self.edges:
            start, hop, end = self.edges[variable]
            holder, route = self._catalog.edges.get(hop.name), max(routes[start], routes[end], key=len)
        else:
            holder, route = self.kinds[variable], routes[variable]  # type: ignore[assignment]
        item = holder and (self._catalog.fields[holder].get(key) if key else holder)
        if item is None:
            raise UnsayableError("a column with no value")
        return Term(item, route)

    def is_name(self, held: Field) -> bool:
        entity = self._mapping.nodes.get(held.holder.name) if isinstance(held.holder, Kind) else None
        return entity is not None and entity.name == (held.name,)

    def is_key(self, held: Field) -> bool:
        entity = self._mapping.nodes.get(held.holder.name) if isinstance(held.holder, Kind) else None
        return entity is not None and entity.table.key == (held.name,)

    def leaves(self, root: str) -> Iterator[Term]:
        routes = self.routes(root)
        inner = {route[:-1] for route in routes.values() if route}
        yield from (Term(self.kinds[name], route) for name, route in routes.items() if route and route not in inner)
