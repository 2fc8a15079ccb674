"""The choices that make a whole form. Only those are offered that keep it valid on the graph."""

from dataclasses import replace

from explorer_service.reading.catalog import Kind, Relation
from explorer_service.reading.grammar import forms
from explorer_service.reading.grammar.choosing import Action, Choice, Choosing, Scope
from explorer_service.reading.grammar.conditions import Conditions
from explorer_service.reading.grammar.forms import Block, Form, Path, Ref, Term, is_aggregated
from explorer_service.reading.grammar.terms import ANY, KEY, Wanted
from explorer_service.reading.linking.pruning import PrunedSchema

MOST_COLUMNS = 6
_MOST_ROWS, _MOST_TYPES = 10_000, 3


class Grammar:
    def __init__(self, schema: PrunedSchema) -> None:
        self._schema = schema
        self._conditions = Conditions(schema, self._inner)
        self._terms = self._conditions.terms
        self._limits = [each for each in schema.literals if each.number and each.number.value in range(1, _MOST_ROWS)]

    def form(self) -> Choosing[Form]:
        scope, terms = Scope(), self._terms
        keywords = ["yes or no", "everything", *(forms.PATHS if self._schema.hops else ())]
        opening = yield Choice("first column", lambda: [*keywords, *terms.openings(scope, ANY)], scope)
        if opening in forms.PATHS:
            return Form(self._schema.catalog.anything, path=(yield from self._path(opening, scope)))
        if opening in keywords:
            columns = [(yield from terms.choose("subject", scope, KEY._replace(types=("node",))))]
        else:
            columns = yield from self._columns(opening, scope)
        assert scope.start
        form = Form(scope.start, tuple(columns), yes_no=opening == "yes or no", everything=opening == "everything")
        listed = not (form.yes_no or any(map(is_aggregated, columns)))
        blocks = (*forms.NODE_BLOCKS, *(forms.ROW_BLOCKS if listed else ()))
        tests = yield from self._conditions.choose("test", scope, aggregates=True, blocks=blocks)
        return (yield from self._shaped(replace(form, tests=tests), scope))

    def _columns(self, opening: Action, scope: Scope) -> Choosing[list[Term]]:
        terms, columns = self._terms, list[Term]()

        def options() -> list[Action]:
            return ["end", *(terms.openings(scope, ANY) if len(columns) < MOST_COLUMNS else ())]

        while opening != "end":
            columns.append((yield from terms.converted((yield from terms.opened(opening, scope, ANY)), scope)))
            opening = yield Choice("column", options, scope)
        return columns

    def _inner(self, kind: str) -> Choosing[Form]:
        """One that a test compares with."""
        scope = Scope()
        wanted = Wanted(aggregates=kind != "node", types=(kind,), depth=1, figures=False)
        column = yield from self._terms.choose("inner column", scope, wanted)
        assert scope.start
        tests = yield from self._conditions.choose("inner test", scope, depth=1, aggregates=True)
        return (yield from self._shaped(Form(scope.start, (column,), tests), scope))

    def _shaped(self, form: Form, scope: Scope) -> Choosing[Form]:
        """With its order, its limit and its groups."""
        terms = self._terms
        fixed = form.yes_no or any(isinstance(each, Block) and each.kind in forms.ROW_BLOCKS for each in form.tests)
        direction = yield Choice("direction", lambda: ["end", *(() if fixed else ("ascending", "descending"))], scope)
        if direction != "end":
            order = yield from terms.choose("order", scope, ANY)
            limit = yield Choice("limit", lambda: ["end", "one", *self._limits], scope)
            form = replace(form, order=order, descending=direction == "descending")
            if limit != "end":
                form = replace(form, limit=limit, within=(yield from self._optional_key("within", scope)))
        inner = [each for block in form.tests if isinstance(block, Block) for each in block.tests]
        if any(map(is_aggregated, (*form.columns, form.order, *form.tests, *inner))):
            form = replace(form, group=(yield from self._optional_key("group", scope)))
        return form

    def _optional_key(self, slot: str, scope: Scope) -> Choosing[Ref | None]:
        opening = yield Choice(slot, lambda: ["end", *self._terms.openings(scope, KEY)], scope)
        key = None if opening == "end" else (yield from self._terms.opened(opening, scope, KEY))
        assert key is None or isinstance(key, Ref)
        return key

    def _path(self, kind: str, scope: Scope) -> Choosing[Path]:
        anything: Kind = self._schema.catalog.anything
        named = [each for each in self._schema.literals if each.seeds(anything)]
        path = Path(kind, ())

        def ends() -> list[Action]:
            return [*(each for each in named if each not in path.ends), "text"]

        for slot in ("start", "finish")[: 1 if kind == "about" else 2]:
            end = yield Choice(slot, ends, scope, anything)
            end = (yield from self._conditions.text(scope, anything)) if end == "text" else end
            path = replace(path, ends=(*path.ends, end))

        def options() -> list[Action]:
            unused = [
                each for each in self._schema.relations if each not in path.types and len(path.types) < _MOST_TYPES
            ]
            return ["end", *["directed"] * (kind != "about"), *unused]

        while isinstance(chosen := (yield Choice("way", options, scope)), Relation):
            path = replace(path, types=(*path.types, chosen))
        return replace(path, directed=chosen == "directed")
