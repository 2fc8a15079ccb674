"""Finds the form that gives each example's rows, and teaches the reader those."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

from explorer_service.answering.pool import BEAM
from explorer_service.answering.reader import glossary_of, linked_question
from explorer_service.answering.trials import Trials
from explorer_service.evaluation.bench import Bench, Track
from explorer_service.evaluation.examples import Example
from explorer_service.evaluation.learning.adapting import Course, adapt
from explorer_service.evaluation.measures.rows import same_rows
from explorer_service.reading.grammar.compiling import compile_form
from explorer_service.reading.grammar.forms import Form, UnsayableError, find
from explorer_service.reading.language import language_of
from explorer_service.reading.linking.literals import Literal
from explorer_service.reading.linking.pruning import PrunedSchema
from explorer_service.reading.model.adapter import Adapter
from explorer_service.reading.model.decoding import Beam, Decoder
from explorer_service.reading.model.labels import CONSTANT
from explorer_service.reading.model.weights import Weights
from explorer_service.walk.seeding import MATCHES

_WIDE, _MOST_TRIED = Beam(width=20, reach=12.0), 16
# The first examples are few, so that what they teach soon helps to explain the others.
_FIRST_BATCH, _GROWTH = 60, 2.5


@dataclass
class _Case:
    example: Example
    decoder: Decoder
    now: datetime
    verdicts: dict[bytes, bool] = field(default_factory=dict)
    form: Form | None = None
    course: Course | None = None


class Explainer:
    def __init__(self, bench: Bench, weights: Weights) -> None:
        self._bench, self._weights = bench, weights
        self._cases: dict[int, _Case] = {}

    def form(self, example: Example) -> Form | None:
        case = self._cases.get(id(example))
        return case.form if case else None

    async def explain(self, examples: Sequence[Example], adapter: Adapter | None, track: Track) -> Adapter | None:
        """Learns from all examples so far. The last pass looks at each again, with what the others have taught."""
        done = 0
        while done < len(examples):
            batch = examples[done : done + max(int(done * (_GROWTH - 1)), _FIRST_BATCH)]
            for example in track(batch, f"Reading examples from {done + 1}"):
                await self._look(example, adapter)
            done, adapter = done + len(batch), self._learn()
        for example in track(examples, "Reading the examples again"):
            await self._look(example, adapter)
        return self._learn()

    def _learn(self) -> Adapter | None:
        courses = [case.course for case in self._cases.values() if case.course]
        return adapt(courses, self._weights.manifest.network) if courses else None

    async def _case(self, example: Example) -> _Case | None:
        explorer, graph, question = self._bench.explorer, self._bench.graph(), example.question
        fits = len(question.encode()) <= explorer.config.limits.max_question_bytes
        is_new = id(example) not in self._cases and example.table
        if is_new and fits and explorer.deciders.reader_for("").may_read(question):
            start = await graph.start(question, MATCHES, explorer.config.exploration.max_seeds, reading=True)
            glossary = await glossary_of(await graph.catalog(start), self._weights.vocabulary)
            plan = self._bench.start(example).plan
            if glossary.catalog.kinds and language_of(question, start.seeds, glossary):
                schema = PrunedSchema(linked_question(plan, start.mentions, glossary))
                self._cases[id(example)] = _Case(example, Decoder(schema, self._weights), plan.now)
        return self._cases.get(id(example))

    async def _look(self, example: Example, adapter: Adapter | None) -> None:
        if not (case := await self._case(example)):
            return
        decoder = case.decoder
        decoder.bias = adapter.bias if adapter else None
        for beam, most in ((BEAM, 2), (_WIDE, _MOST_TRIED)):
            # A form that leaves out a name or a number gives the rows by chance.
            forms = sorted((each.form for each in decoder.likeliest(beam)), key=lambda form: _dropped(form, decoder))
            for form in forms[:most]:
                with suppress(UnsayableError):
                    if await self._gives_rows(case, form):
                        if form != case.form:
                            case.form, case.course = form, Course(decoder.inputs, decoder.follow(form)[1])
                        return

    async def _gives_rows(self, case: _Case, form: Form) -> bool:
        query, gold = compile_form(form, case.decoder.inputs.schema.catalog, case.now), case.example.table
        if (key := query.SerializeToString(deterministic=True)) not in case.verdicts:
            response = (await Trials(self._bench.graph(), max(2 * len(gold), _MOST_TRIED)).run(query)).response
            case.verdicts[key] = response is not None and same_rows(response.table, gold)
        return case.verdicts[key]


def _dropped(form: Form, decoder: Decoder) -> int:
    taken = {word for literal in find(form, Literal) for word in literal.words}
    return sum(label == CONSTANT and word not in taken for word, label in enumerate(decoder.labels.argmax(axis=1)))
