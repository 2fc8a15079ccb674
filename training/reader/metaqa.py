"""Questions about bare triples, with the paths that lead to their answers."""

from collections.abc import AsyncIterator, Sequence

from explorer_service.evaluation.examples import Example
from explorer_service.reading.paths import form_of_path
from training.reader.desk import Desk
from training.reader.quizzes import Quiz

_GOOD = 0.8


async def path_quizzes(desk: Desk, examples: Sequence[Example]) -> AsyncIterator[Quiz]:
    for example in examples:
        linked = await desk.link(example.question)
        paths = [path for path in (await desk.bench.meant(example)).paths if path.f1 >= _GOOD and path.trail.steps]
        form = form_of_path(linked, paths[0].trail.seed, paths[0].trail.steps) if paths else None
        yield Quiz(linked, form, [[answer] for answer in sorted(example.answers)])
