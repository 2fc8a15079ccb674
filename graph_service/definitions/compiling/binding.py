"""Checks the models against a graph, and compiles them. Of two files that define one name, the later wins."""

from collections.abc import Sequence
from dataclasses import replace

from sqlglot import exp

from graph_service.definitions.compiling.datasets import Datasets, Withheld
from graph_service.definitions.compiling.expressions import Compiler, is_aggregated, own_nodes, parsed, sql_of
from graph_service.definitions.compiling.grain import stated_hop, sure_hops
from graph_service.definitions.errors import UnusableError, defining, wrong
from graph_service.definitions.formats import ossie
from graph_service.definitions.formulas import Formula, Glossary, Hop, Metric, Owner, Words
from graph_service.definitions.opening import is_same
from graph_service.query.engine import Evaluation
from graph_service.query.profile import UNLABELLED
from graph_service.query.sql.passes import function_name
from graph_service.query.sql.tables import Tables, spelt_as
from graph_service.stores.table_keys import Reference
from service_runtime.language.spelling import quote, unknown
from service_runtime.language.units import BY_SPELLING, UNITS
from service_runtime.serving.limits import check_limit

_MOST_METRICS, _MOST_PARTS = 1_000, 2_000


async def bind(models: Sequence[tuple[str, ossie.Model]], graph: Evaluation, withheld: Withheld) -> Glossary:
    """`graph` has no caller's filter."""
    glossary, lost = Glossary(), set[tuple[str, str]]()
    for file, model in models:
        await _Binder(file, model, graph, withheld, glossary, lost).bind()
    with defining("the definitions"):
        check_limit("metrics", len(glossary.metrics), _MOST_METRICS)
    return glossary


class _Binder:
    """Adds one model to `glossary`. `lost` are the fields that were left out, by table and folded name."""

    def __init__(
        self,
        file: str,
        model: ossie.Model,
        graph: Evaluation,
        withheld: Withheld,
        glossary: Glossary,
        lost: set[tuple[str, str]],
    ) -> None:
        self._file, self._model, self._graph, self._glossary, self._lost = file, model, graph, glossary, lost
        self._profile = profile = graph.profile
        known = profile.keys.tables.keys() or (profile.labels.keys() - {UNLABELLED}) | profile.relations.keys()
        self._datasets = Datasets(file, model, known, withheld, glossary.notes)
        self._stored = Tables(profile)
        self._metrics = {metric.name: (metric, dataset) for metric, dataset in model.every_metric()}

    def _part(self, kind: str, name: str) -> str:
        return f"{self._file}: the {kind} {quote(name)}"

    async def bind(self) -> None:
        glossary, model = self._glossary, self._model
        glossary.fiscal_year_start = model.custom_extensions.fiscal_year_start or glossary.fiscal_year_start
        for dataset in model.datasets:
            if table := self._datasets.tables.get(dataset.name):
                await self._add_dataset(dataset, table)
        stated = []
        for each in model.relationships:
            with defining(self._part("relationship", each.name), glossary.notes):
                stated.append(hop := self._hop(each))
                if each.gloss or each.synonyms:
                    glossary.words[Owner(hop.type, True), ""] = Words(each.gloss or ", ".join(each.synonyms))
        compiler, hops = Compiler(self._graph, glossary.fields), [stated, [*stated, *sure_hops(self._profile)]]
        for name, (metric, _) in self._metrics.items():
            glossary.metrics.pop(name, None)
            with defining(part := self._part("metric", name), glossary.notes):
                tree, tables = self._written_out(name, Tables(compiler.view.profile), ())
                formula = await compiler.metric(tree, tables, hops)
                table = next(each for each in tables.values() if self._owner(each) == formula.owner)
                words = Words(metric.gloss, metric.synonyms, self._unit(metric.custom_extensions.unit, part))
                glossary.metrics[name] = Metric(formula, table, sql_of(metric.expression), words)

    def _owner(self, table: str) -> Owner:
        return Owner.of_table(table, self._profile)

    def _unit(self, unit: str, part: str) -> str:
        symbol = unit if unit in UNITS else BY_SPELLING.get(unit.lower(), "")
        if unit and not symbol:
            self._glossary.notes.append(f"{part} has its unit left out: {unknown('unit', unit, BY_SPELLING)}")
        return symbol

    async def _add_dataset(self, dataset: ossie.Dataset, table: str) -> None:
        glossary, owner, extra = self._glossary, self._owner(table), dataset.custom_extensions
        self._describe(owner, "", Words(dataset.gloss, _with_name(dataset.name, owner.name, dataset.synonyms)))
        if dataset.name.casefold() != table.casefold():
            glossary.datasets[dataset.name] = table
        if keys := self._profile.keys.tables.get(table):
            with defining(self._part("key of", dataset.name), glossary.notes):
                self._datasets.columns(table, dataset.primary_key, keys.columns)
        waiting: dict[str, ossie.Field | ossie.NamedFilter] = {each.name: each for each in dataset.fields}
        waiting |= {each.name: each for each in extra.filters}
        while waiting:
            each = self._next(waiting, table)
            with defining(part := self._part("field", f"{dataset.name}.{each.name}"), glossary.notes):
                try:
                    await self._add_field(each, dataset.name, table, part)
                except Exception:
                    self._lost.add((table, each.name.casefold()))
                    raise
        if extra.always:
            # To leave it out would change every answer.
            with defining(self._part("filter that always applies to", dataset.name)):
                glossary.always.append(await self._compiled(parsed(extra.always), dataset.name, table, as_test=True))

    def _next(self, waiting: dict[str, ossie.Field | ossie.NamedFilter], table: str) -> ossie.Field | ossie.NamedFilter:
        """The first that needs none of the others. If they go round in a circle, the first, which then fails."""
        computed = {name.casefold() for name in waiting} - set(map(str.casefold, self._stored.find(table).names))

        def is_ready(each: ossie.Field | ossie.NamedFilter) -> bool:
            needed = set[str]()
            with defining(self._part("field", each.name), []):
                needed = {column.name.casefold() for column in parsed(each.expression).find_all(exp.Column)}
            return needed.isdisjoint(computed)

        return waiting.pop(next(filter(is_ready, waiting.values()), next(iter(waiting.values()))).name)

    async def _add_field(self, given: ossie.Field | ossie.NamedFilter, dataset: str, table: str, part: str) -> None:
        glossary, owner, stored = self._glossary, self._owner(table), self._stored.find(table).names
        tree, key = parsed(given.expression), spelt_as(given.name, stored) or given.name
        words = Words(given.description, given.synonyms)
        column = None
        if isinstance(given, ossie.Field):
            extra = given.custom_extensions
            words = Words(given.gloss, given.synonyms, self._unit(extra.unit, part), extra.meanings, given.is_time)
            is_bare = isinstance(tree, exp.Column) and tree.table.casefold() in ("", dataset.casefold())
            column = spelt_as(tree.name, stored) if is_bare else None
        glossary.fields.pop((owner, key), None)
        glossary.aliases.discard((owner, key))
        if column != key:
            is_filter = isinstance(given, ossie.NamedFilter)
            glossary.fields[owner, key] = await self._compiled(tree, dataset, table, is_filter)
        if column and key not in stored:
            glossary.aliases.add((owner, key))
            key, words = column, replace(words, synonyms=_with_name(key, column, words.synonyms))
        self._describe(owner, key, words)

    def _describe(self, owner: Owner, key: str, new: Words) -> None:
        old = self._glossary.words.get((owner, key), Words())
        synonyms = tuple(dict.fromkeys((*old.synonyms, *new.synonyms)))
        self._glossary.words[owner, key] = Words(
            new.gloss or old.gloss, synonyms, new.unit or old.unit, {**old.meanings, **new.meanings}, new.main_date
        )

    async def _compiled(self, tree: exp.Expr, dataset: str, table: str, as_test: bool) -> Formula:
        if table.casefold() not in (inner.alias_or_name.casefold() for inner in tree.find_all(exp.Table)):
            for column in (each for each in tree.find_all(exp.Column) if each.table.casefold() == table.casefold()):
                column.set("table", exp.to_identifier(dataset, quoted=True))
        self._check_usable(tree, {dataset: table})
        # In a field, a name that is both stored and computed is the stored one.
        stored = self._stored.find(table).names
        fields = {
            (owner, key): formula
            for (owner, key), formula in self._glossary.fields.items()
            if not (owner == self._owner(table) and key in stored)
        }
        return await Compiler(self._graph, fields).field(tree, dataset, table, as_test)

    def _check_usable(self, tree: exp.Expr, tables: dict[str, str]) -> None:
        """Gives each table of a sub-query the name that the graph has for it, too."""
        tables = dict(tables)
        for inner in list(tree.find_all(exp.Table)) if not tree.find(exp.CTE) else ():
            tables[alias := inner.alias_or_name] = name = self._datasets.table(inner.name)
            inner.replace(exp.table_(name, quoted=True, alias=exp.to_identifier(alias, quoted=True)))
        for column in tree.find_all(exp.Column):
            for name, table in tables.items():
                if column.table.casefold() not in ("", name.casefold()):
                    continue
                if (table, column.name.casefold()) in self._lost:
                    raise UnusableError(f"it needs the field {quote(column.name)}")
                is_shown = spelt_as(column.name, self._stored.find(table).names)
                if not is_shown and self._datasets.withheld(table, column.name):
                    raise UnusableError(f"the column {quote(column.name)} is hidden")

    def _hop(self, given: ossie.Relationship) -> Hop:
        child, parent, keys = self._datasets.table(given.from_), self._datasets.table(given.to), self._profile.keys
        if self._owner(child).is_edge or self._owner(parent).is_edge:
            raise UnusableError("the rows of one of its datasets are edges, which have their ends already")
        if not keys.tables:
            return stated_hop(child, parent, given.name, given.custom_extensions.relation, self._profile)
        own = self._datasets.columns(child, given.from_columns, keys.tables[child].columns)
        wanted = Reference(own, parent, self._datasets.columns(parent, given.to_columns, keys.tables[parent].columns))
        for reference, name in keys.tables[child].relations.items():
            if is_same(reference, wanted):
                if name not in keys.one_out:
                    raise UnusableError(f"its `to_columns` are not the key of {quote(parent)}")
                return Hop(Owner(child), name, "out", Owner(parent))
        raise UnusableError("the store lacks this foreign key: add it to store.tables.mapping")

    def _written_out(self, name: str, tables: Tables, within: tuple[str, ...]) -> tuple[exp.Expr, dict[str, str]]:
        """A metric's expression, with those of the metrics that it names, and each column beside its table's name."""
        if name in within:
            raise wrong(f"the metric {quote(name)} is defined by itself")
        metric, dataset = self._metrics[name]
        tree = exp.Paren(this=parsed(metric.expression))
        used = {table: table for table in ([self._datasets.table(dataset)] if dataset else ())}
        columns = [node for node in own_nodes(tree) if isinstance(node, exp.Column)]
        for column in sorted(columns, key=lambda each: not each.table):
            is_called = column.parent and function_name(column.parent) in ("agg", "measure")
            other = spelt_as(column.name, self._metrics) if is_called or not is_aggregated(column) else None
            if other:
                inner, more = self._written_out(other, tables, (*within, name))
                (column.parent if is_called and column.parent else column).replace(inner)
                check_limit("parts of a metric", sum(1 for _ in tree.dfs()), _MOST_PARTS)
                used |= more
            elif is_called:
                raise wrong(unknown("metric", column.name, self._metrics))
            else:
                table = self._table_of(column, dataset, list(used), tables)
                used[table] = table
                column.set("table", exp.to_identifier(table, quoted=True))
        if not used and len(self._model.datasets) != 1:
            raise UnusableError("it names no dataset: give it a `dataset` in our extension")
        used = used or {table: table for table in [self._datasets.table(self._model.datasets[0].name)]}
        self._check_usable(tree, used)
        return tree, used

    def _table_of(self, column: exp.Column, dataset: str, used: list[str], tables: Tables) -> str:
        if dataset and column.table.casefold() in ("", "source"):
            return self._datasets.table(dataset)
        if column.table:
            return self._datasets.table(column.table)
        every = list(self._datasets.tables.values())
        for some in (used, every):
            having = [table for table in some if spelt_as(column.name, tables.find(table).names)]
            if len(having) > 1:
                raise wrong(f"several datasets have the field {quote(column.name)}: say which is meant")
            if having:
                return having[0]
        self._check_usable(column.copy(), {table: table for table in every})
        known = {name for table in every for name in tables.find(table).names}
        raise wrong(unknown("field", column.name, {*known, *self._metrics}))


def _with_name(name: str, stored: str, synonyms: tuple[str, ...]) -> tuple[str, ...]:
    return synonyms if name.casefold() == stored.casefold() else (name, *synonyms)
