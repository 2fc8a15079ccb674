"""One open graph, on which questions are linked and forms are run, as in the explorer."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

import sqlglot
from google.protobuf.json_format import MessageToDict
from sqlglot import exp

from explorer_service.evaluation.bench import Bench
from explorer_service.reading.catalog import Catalog
from explorer_service.reading.grammar.compiling import compile_form
from explorer_service.reading.grammar.compiling.parts import Json
from explorer_service.reading.grammar.forms import Form, UnsayableError
from explorer_service.reading.linking.glossary import Glossary
from explorer_service.reading.linking.links import Linked, link
from explorer_service.reading.linking.literals import Mentions, find_literals
from explorer_service.reading.linking.vocabulary import Vocabulary
from explorer_service.reading.previous import Previous, answers_of, handed_on
from explorer_service.walk.seeding import MATCHES
from graph_service.query.engine import Evaluation
from graph_service.query.profile import Profile
from graph_service.query.sql.selects import translate
from graph_service.settings import StoreSettings
from graph_service.stores.registry import open_store
from jev_graph import JevGraphError
from jev_graph.v1.graph_pb2 import GetSchemaRequest, GetSchemaResponse
from jev_graph.v1.query_pb2 import Table
from jev_graph_app import Session
from service_runtime.language.periods import Calendar
from service_runtime.language.text import tokenize

T = TypeVar("T")

_MOST_ROWS = 2_000
_DAYS_IN = {
    "second": 1 / 86_400,
    "minute": 1 / 1_440,
    "hour": 1 / 24,
    "day": 1,
    "week": 7,
    "month": 30.4375,
    "year": 365.25,
}


@dataclass
class Desk:
    """`profile` is set for a database. Each question is looked up once."""

    graph: Path
    bench: Bench
    pages: list[GetSchemaResponse]
    glossary: Glossary
    profile: Profile | None
    _mentions: dict[str, Mentions] = field(default_factory=dict)

    @property
    def catalog(self) -> Catalog:
        return self.glossary.catalog

    def read_again(self) -> None:
        """After a change to `pages`."""
        self.glossary = Glossary(Catalog(self.pages), self.glossary.vocabulary)

    async def link(self, question: str, now: datetime, earlier: Form | None = None) -> Linked:
        if question not in self._mentions:
            most = self.bench.explorer.config.exploration.max_seeds
            self._mentions[question] = (await self.bench.graph().start(question, MATCHES, most, reading=True)).mentions
        previous = following(earlier, self.catalog, now) if earlier else Previous([], [])
        calendar = Calendar(now, earlier=previous.period)
        literals = find_literals(question, tokenize(question), self._mentions[question], self.catalog, calendar)
        return link(question, [*literals, *previous.literals], self.glossary, previous.actions)

    def from_sql(self, sql: str, dialect: str) -> Json:
        """Takes the likely meaning, where the product would refuse what it cannot say exactly."""
        assert self.profile
        try:
            loose = (
                sqlglot.parse_one(sql, read=dialect).transform(_elapsed).sql(dialect) if "diff" in sql.lower() else sql
            )
            return MessageToDict(translate(loose, dialect, self.profile, True)[0], preserving_proto_field_name=True)
        except (JevGraphError, sqlglot.errors.SqlglotError) as error:
            raise UnsayableError(f"SQL: {getattr(error, 'message', 'it does not parse')[:70]}") from None

    async def table(self, form: Form, now: datetime) -> Table:
        try:
            return (await self.bench.graph().table(compile_form(form, self.catalog, now), _MOST_ROWS)).table
        except JevGraphError as error:
            raise UnsayableError(f"refused: {error.message[:70]}") from None


def following(earlier: Form, catalog: Catalog, now: datetime) -> Previous:
    actions, literals = handed_on(earlier)
    return Previous(actions, [*literals, *answers_of(compile_form(earlier, catalog, now), catalog)])


def _elapsed(node: exp.Expr) -> exp.Expr:
    """SQL counts the hours that begin between two moments, and a person means the time that passes."""
    days = (
        _DAYS_IN.get((node.text("unit") or "day").lower())
        if isinstance(node, exp.DateDiff | exp.TimestampDiff)
        else None
    )
    if not days:
        return node
    seconds = exp.DateDiff(this=node.this, expression=node.expression, unit=exp.var("SECOND"))
    return exp.paren(exp.Div(this=seconds, expression=exp.Literal.number(float(round(days * 86_400)))))


def at_desk(graph: Path, vocabulary: Vocabulary, work: Callable[[Desk], Awaitable[T]]) -> T:
    async def begin(bench: Bench) -> T:
        remote: Any = bench.graph()
        pages = [await remote.schema_page(GetSchemaRequest())]
        while pages[-1].next_page_token:
            pages.append(await remote.schema_page(GetSchemaRequest(page_token=pages[-1].next_page_token)))
        return await work(Desk(graph, bench, pages, Glossary(Catalog(pages), vocabulary), await _profile(graph)))

    with Session(graph, decider="rules") as session:
        return session._on_bench({}, begin)


async def _profile(graph: Path) -> Profile | None:
    if graph.suffix != ".sqlite":
        return None
    store = open_store(StoreSettings(source=str(graph)))
    try:
        return (await Evaluation.of(store)).profile
    finally:
        await store.close()


def first_cells(rows: Sequence[Sequence[object]] | None) -> list[str]:
    return [str(row[0]) for row in rows or ()]
