"""Finds the form that gives each example's rows, and teaches the reader those."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from explorer_service.evaluation.adapting import Course, adapt
from explorer_service.evaluation.bench import Bench, Track
from explorer_service.evaluation.examples import Example
from explorer_service.evaluation.rows import same_rows
from explorer_service.reading.adapter import Adapter
from explorer_service.reading.compiling import compile_form
from explorer_service.reading.coverage import Coverage
from explorer_service.reading.forms import Form
from explorer_service.reading.language import is_english
from explorer_service.reading.linking import link
from explorer_service.reading.reader import BEAM, glossary_of
from explorer_service.reading.search import Beam, Search
from explorer_service.reading.sight import Sight
from explorer_service.reading.trials import Trials
from explorer_service.reading.weights import Weights
from explorer_service.walk.seeding import MATCHES
from service_runtime.encoder import Encoder

_WIDE, _MOST_TRIED = Beam(width=20, reach=12.0), 16
# The first examples are few, so that what they teach soon helps to explain the others.
_FIRST_BATCH, _GROWTH = 60, 2.5


@dataclass
class _Case:
    example: Example
    sight: Sight
    verdicts: dict[bytes, bool] = field(default_factory=dict)
    form: Form | None = None
    course: Course | None = None


class Explainer:
    def __init__(self, bench: Bench, encoder: Encoder, weights: Weights) -> None:
        self._bench, self._encoder, self._weights = bench, encoder, weights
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
        return adapt(courses, self._weights.checksum) if courses else None

    async def _case(self, example: Example) -> _Case | None:
        explorer, graph, question = self._bench.explorer, self._bench.graph(), example.question
        fits = len(question.encode()) <= explorer.config.limits.max_question_bytes
        if (
            id(example) not in self._cases
            and example.table
            and fits
            and explorer.deciders.reader_for("").may_read(question)
        ):
            start = await graph.start(question, MATCHES, explorer.config.exploration.max_seeds, reading=True)
            catalog = await graph.catalog(start)
            if catalog.kinds and is_english(question, start.seeds, self._encoder):
                linked = link(question, start.mentions, glossary_of(catalog, self._encoder))
                self._cases[id(example)] = _Case(example, Sight(linked))
        return self._cases.get(id(example))

    async def _look(self, example: Example, adapter: Adapter | None) -> None:
        if not (case := await self._case(example)):
            return
        search, linked = Search(case.sight, self._weights, adapter.bias if adapter else None), case.sight.linked
        trials = Trials(self._bench.graph(), max(2 * len(example.table), _MOST_TRIED))
        for beam, most in ((BEAM, 2), (_WIDE, _MOST_TRIED)):
            forms = [each.form for each in search.likeliest(beam)]
            # A form that leaves out a name or a number gives the rows by chance.
            forms.sort(key=lambda form: sum(e.marked and e.linked for e in Coverage(linked, form, ()).unused))
            for form in forms[:most]:
                query = compile_form(form, linked.glossary.catalog)
                if (key := query.SerializeToString(deterministic=True)) not in case.verdicts:
                    response = (await trials.run(query)).response
                    case.verdicts[key] = response is not None and same_rows(response.table, example.table)
                if case.verdicts[key]:
                    if form != case.form and (followed := search.follow(form)):
                        case.form, case.course = form, Course(search.options, followed[1])
                    return
