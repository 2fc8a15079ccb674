"""The definitions as one caller sees them: only those whose labels and relation types that caller may know of."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from graph_service.definitions.expanding import Expansion
from graph_service.definitions.formulas import Formula, Glossary, Metric, Owner
from graph_service.query.checking.matches import Always
from graph_service.query.profile import Profile
from graph_service.query.profile.properties import PropertyProfile
from graph_service.query.tree import Kind, Scalar
from jev_graph.v1 import query_pb2 as pb

# SQL is told that a computed number may have a fraction, and a computed date a time of day.
_UNROUNDED: dict[Kind, tuple[Kind, Scalar]] = {"number": ("number", 0.5), "date": ("text", "2000-01-01T00:00:01")}


@dataclass(frozen=True)
class View:
    """`stored` is the caller's profile."""

    glossary: Glossary
    stored: Profile

    def expanded(self, query: pb.Query) -> tuple[pb.Query, list[Always]]:
        expansion = Expansion(self.glossary, self.stored)
        return expansion.of(query), expansion.on_paths(query)

    @cached_property
    def fields(self) -> dict[tuple[Owner, str], Formula]:
        return {name: formula for name, formula in self.glossary.fields.items() if formula.is_open_to(self.stored)}

    @cached_property
    def metrics(self) -> dict[str, Metric]:
        return {name: each for name, each in self.glossary.metrics.items() if each.formula.is_open_to(self.stored)}

    @property
    def metric_tables(self) -> dict[str, str]:
        return {name: metric.table for name, metric in self.metrics.items()}

    @property
    def dataset_tables(self) -> dict[str, str]:
        return self.glossary.datasets

    @cached_property
    def profile(self) -> Profile:
        """With each computed field as a column, for SQL to name."""
        added = {}
        for name, formula in self.fields.items():
            values = Counter[tuple[Kind | None, Scalar]](filter(None, [_UNROUNDED.get(formula.kind)]))
            stored = self._aliased(name, formula)
            added[name] = stored or replace(PropertyProfile.of_kind(formula.kind), values=values)
        return self.with_properties(added)

    def _aliased(self, name: tuple[Owner, str], formula: Formula) -> PropertyProfile | None:
        holders = name[0].holders(self.stored)
        return holders.properties.get(formula.value.property.key) if holders and name in self.glossary.aliases else None

    def with_properties(self, added: Mapping[tuple[Owner, str], PropertyProfile]) -> Profile:
        if not added:
            return self.stored
        by_owner: defaultdict[Owner, dict[str, PropertyProfile]] = defaultdict(dict)
        for (owner, key), values in added.items():
            by_owner[owner][key] = values
        labels, relations, keys = dict(self.stored.labels), dict(self.stored.relations), self.stored.keys
        for (name, is_edge), more in by_owner.items():
            if is_edge:
                relations[name] = replace(relations[name], properties=relations[name].properties | more)
            else:
                labels[name] = replace(labels[name], properties=labels[name].properties | more)
        tables = {
            name: replace(table, columns={**table.columns, **dict.fromkeys(more, "")})
            if (more := by_owner.get(Owner.of_table(name, self.stored), {}))
            else table
            for name, table in keys.tables.items()
        }
        return replace(self.stored, labels=labels, relations=relations, keys=replace(keys, tables=tables))
