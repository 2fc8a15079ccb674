"""A match's variables, as a tree that routes can start anywhere in."""

from dataclasses import replace

from explorer_service.reading.catalog import Field, Hop, Kind, Relation
from explorer_service.reading.grammar.compiling.parts import Json
from explorer_service.reading.grammar.forms import Move, Route, UnsayableError
from explorer_service.reading.grammar.routes import LONGEST_ROUTE, linked
from graph_service.stores.table_keys import LinkKeys
from training.data.lifting.setting import Setting


class Variables:
    """`outer` gives the kinds of the variables around it. Those that its steps use are `borrowed`."""

    def __init__(self, match: Json, setting: Setting, outer: dict[str, Kind]) -> None:
        self._setting, self._catalog = setting, setting.catalog
        self.kinds: dict[str, Kind] = {}
        self.steps: list[Json] = []
        self.borrowed: list[str] = []
        self.add(match, outer)

    def add(self, match: Json, outer: dict[str, Kind]) -> None:
        if match.get("sources"):
            raise UnsayableError("a sub-query that is joined")
        steps = [step for step in match.get("steps", ()) if step not in self.steps]
        self.steps += steps
        unlabelled = []
        for node in match.get("nodes", ()):
            label = (node.get("labels") or [""])[0]
            if label and label not in self._catalog.kinds:
                raise UnsayableError("a label with no node")
            self.kinds[node["name"]] = self._catalog.kinds.get(label, self._catalog.anything)
            unlabelled += [node["name"]] * (not label)
        for name in (step[end] for step in steps for end in ("start", "end") if step[end] not in self.kinds):
            self.kinds[name] = outer[name]
            self.borrowed.append(name)
        for name in unlabelled:
            self.kinds[name] = self._inferred(name)

    def _inferred(self, name: str) -> Kind:
        """The one kind that its typed steps allow, if there is just one."""
        possible = set(self._catalog.kinds.values())
        for step, other in self.at(name):
            if types := step.get("types"):
                ways = [hop for hop in self._catalog.hops if hop.relation.name in types and _agrees(hop, step, name)]
                reaching = self.kinds[other] is self._catalog.anything or "repeat" in step
                possible &= {hop.start for hop in ways if reaching or hop.end is self.kinds[other]}
        return possible.pop() if len(possible) == 1 else self._catalog.anything

    def at(self, name: str) -> list[tuple[Json, str]]:
        """Its steps, each with the variable at the other end."""
        ends = (("start", "end"), ("end", "start"))
        return [(step, step[far]) for step in self.steps for near, far in ends if step[near] == name]

    def edge(self, name: str) -> Json | None:
        return next((step for step in self.steps if step.get("edge") == name), None)

    def relation(self, step: Json) -> Relation:
        types = step.get("types", ())
        if len(types) > 1 or (types and types[0] not in self._catalog.relations):
            raise UnsayableError("an edge of no one type")
        return self._catalog.relations[types[0]] if types else self._catalog.any_relation

    def move(self, step: Json, name: str, other: str) -> Move:
        catalog, start, end, types = self._catalog, self.kinds[name], self.kinds[other], step.get("types", ())
        typed = [hop for hop in catalog.hops if hop.relation.name in types and _agrees(hop, step, name)]
        if len({hop.relation for hop in typed}) < len(types):
            raise UnsayableError("a relation with no edge")
        own = [hop for hop in typed if hop.start is start and hop.end is end]
        if len(types) == 1 and own and ("repeat" not in step or start is end):
            move = Move(min(own, key=lambda hop: hop.backward), either_way=len(own) > 1)
        else:
            move, either = linked(catalog.any_relation, start, end), bool(step.get("either_way"))
            first = {hop.relation: hop for hop in reversed(typed) if not (either and hop.backward)}
            if chosen := tuple(hop for hop in catalog.hops if hop in first.values()):
                move = Move(move.hop._replace(backward=chosen[0].backward), either, types=chosen)
        most = step.get("repeat", {}).get("most")
        if most is None or most == 1:
            return replace(move, repeats="repeat" in step and most is None)
        said = (each for each in self._setting.linked.literals if each.number and each.number.value == most)
        if not (literal := next(said, None)):
            raise UnsayableError("a number that is not said")
        return replace(move, repeats=True, most=literal)

    def routes(self, root: str) -> dict[str, tuple[Route, tuple[str, ...]]]:
        """Each variable's route, and the variables along it."""
        found: dict[str, tuple[Route, tuple[str, ...]]] = {root: ((), (root,))}
        waiting = [root]
        for here in waiting:
            route, names = found[here]
            for step, other in self.at(here):
                if other not in found:
                    found[other] = (*route, self.move(step, here, other)), (*names, other)
                    waiting.append(other)
        if len(found) < len(self.kinds):
            raise UnsayableError("tables that no key joins")
        if len(self.steps) >= len(found):
            raise UnsayableError("a cycle")
        return found

    def owner(self, name: str, key: str) -> tuple[str, str]:
        """A foreign key is the key of the node that it refers to, which joins the tree if it is not in it."""
        tables = self._setting.keys.tables
        if step := self.edge(name):
            link = next((t for t in tables.values() if isinstance(t, LinkKeys) and [t.type] == step.get("types")), None)
            src, dst = ("end", "start") if step.get("backward") else ("start", "end")
            ends = ((link.src, step[src]), (link.dst, step[dst])) if link else ()
            return next(
                ((end, to.referred[to.columns.index(key)]) for to, end in ends if key in to.columns), (name, key)
            )
        if name not in self.kinds:
            raise UnsayableError("a sub-query that uses the outer one's values")
        kind = self.kinds[name]
        references = (
            tables[kind.name].relations if kind.name in tables and key not in self._catalog.fields[kind] else {}
        )
        for reference, relation in references.items():
            if key in reference.columns and relation in self._catalog.relations:
                leaving = (
                    o
                    for s, o in self.at(name)
                    if s.get("types") == [relation] and (s["start"] == name) != bool(s.get("backward"))
                )
                if not (parent := next(leaving, None)):
                    if name.count(".") > LONGEST_ROUTE:
                        raise UnsayableError("keys that refer to each other")
                    parent = f"{name}.{key}"
                    self.kinds[parent] = self._catalog.kinds[reference.label]
                    self.steps.append({"start": name, "end": parent, "types": [relation], "implied": True})
                return self.owner(parent, reference.referred[reference.columns.index(key)])
        return name, key

    def is_only_key(self, held: Field) -> bool:
        return [each for each in self._catalog.fields[held.holder].values() if each.is_key] == [held]


def _agrees(hop: Hop, step: Json, start: str) -> bool:
    return bool(step.get("either_way")) or hop.backward == ((step["start"] == start) == bool(step.get("backward")))
