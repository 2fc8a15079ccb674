"""Turns a SELECT's tables, and the equalities between their columns, into nodes and steps."""

from collections.abc import Iterable, Iterator

from sqlglot import exp

from graph_service.stores.sql.mapping import Entity
from graph_service.stores.sql.tables import ForeignKey
from training.from_sql.scope import Field, Json, Scope, Source


class _Equalities:
    """Sets of columns that are equal, directly or through others."""

    def __init__(self) -> None:
        self._sets: dict[Field, set[Field]] = {}

    def equal_to(self, field: Field) -> set[Field]:
        return self._sets.get(field, {field})

    def hold(self, pairs: Iterable[tuple[Field, Field]]) -> bool:
        return all(other in self.equal_to(one) for one, other in pairs)

    def add(self, pairs: Iterable[tuple[Field, Field]]) -> None:
        for one, other in pairs:
            merged = self.equal_to(one) | self.equal_to(other)
            self._sets |= dict.fromkeys(merged, merged)


class Joins:
    """`match` has a step for each join along a foreign key, and `tests` are the conditions that it leaves unsaid."""

    def __init__(self, select: exp.Select, scope: Scope) -> None:
        self._scope = scope
        self._stated, self._stepped = _Equalities(), _Equalities()
        clauses = [join.args.get("on") for join in select.args.get("joins", ())]
        clauses += [where.this] if (where := select.args.get("where")) else []
        tests = [test for clause in clauses if clause for test in conjuncts(clause) if test != exp.true()]
        self._stated.add(pair for test in tests if (pair := self._joined(test)))
        steps = [*self._link_steps(), *self._key_steps()]
        nodes = [{"name": source.variable, "labels": [source.entity.label]} for source in self._nodes()]
        self.match: Json = {"nodes": nodes, "steps": steps}
        self.tests = [test for test in tests if not ((pair := self._joined(test)) and self._stepped.hold([pair]))]

    def node_keyed_by(self, field: Field) -> Source | None:
        """The node whose whole key this column is, or refers to along a step."""
        equal = self._stepped.equal_to(field)
        keyed = [node for node in self._nodes() if len(node.key()) == 1 and node.key()[0] in equal]
        return field.source if field.source in keyed else next(iter(keyed), None)

    def determined_by(self, fields: Iterable[Field]) -> set[Field]:
        """The columns that have one value wherever these have."""
        known: set[Field] = set()
        found = set(fields)
        while found - known:
            known |= found
            found = {equal for field in known for equal in self._stated.equal_to(field)}
            for source in self._scope.sources:
                if source.key() and known.issuperset(source.key()):
                    found.update(source.fields())
        return known

    def _nodes(self) -> list[Source]:
        return [source for source in self._scope.sources if not source.way]

    def _joined(self, test: exp.Expr) -> tuple[Field, Field] | None:
        if not isinstance(test, exp.EQ):
            return None
        one, other = self._scope.find(test.this), self._scope.find(test.expression)
        if one and other and one.source is not other.source and {one.source, other.source} <= {*self._scope.sources}:
            return one, other
        return None

    def _parents(self, child: Source, key: ForeignKey) -> list[Source]:
        candidates = (node for node in self._nodes() if node.entity.label == key.table and node is not child)
        return [node for node in candidates if self._stated.hold(_references(child, key, node))]

    def _link_steps(self) -> Iterator[Json]:
        for link in list(self._scope.sources):
            if (way := link.way) and way.link_key:
                start, end = self._end(link, way.link_key, way.src), self._end(link, way.key, way.dst)
                yield {"start": start.variable, "types": [way.type], "end": end.variable, "edge": link.variable}

    def _end(self, link: Source, key: ForeignKey, entity: Entity) -> Source:
        """Every edge has both its ends, so adding one that the statement leaves out loses no row."""
        parents = self._parents(link, key)
        end = parents[0] if parents else self._scope.add(entity)
        self._stated.add(_references(link, key, end))
        self._stepped.add(_references(link, key, end))
        return end

    def _key_steps(self) -> Iterator[Json]:
        for child in self._nodes():
            for way in (way for way in self._scope.mapping.ways if way.src is child.entity and not way.link):
                for parent in self._parents(child, way.key):
                    if not self._stepped.hold(references := _references(child, way.key, parent)):
                        self._stepped.add(references)
                        yield {"start": child.variable, "types": [way.type], "end": parent.variable}


def _references(child: Source, key: ForeignKey, parent: Source) -> list[tuple[Field, Field]]:
    return [(Field(child, own), Field(parent, to)) for own, to in zip(key.columns, key.referred, strict=True)]


def conjuncts(test: exp.Expr) -> list[exp.Expr]:
    test = test.unnest()
    return [*conjuncts(test.this), *conjuncts(test.expression)] if isinstance(test, exp.And) else [test]
