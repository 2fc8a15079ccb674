"""python -m training.reader DATA [OUT]: trains the reader, and writes its weights."""

import multiprocessing
import os
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from explorer_service.reading.weights import SHIPPED, Weights
from training.reader.gathering import Job, jobs, lessons_of
from training.reader.heats import heats_of

T = TypeVar("T")

_CORES, _JOBS_A_PROCESS = 2, 40
_EPOCHS = 4
# Most invented questions are met in several worlds, so the others are repeated to match.
_REPEATS = {"spider": 3, "metaqa": 2}


def _each(work: Callable[[Job], list[T]], chosen: Sequence[Job]) -> list[list[T]]:
    with multiprocessing.get_context("spawn").Pool(_CORES, maxtasksperchild=_JOBS_A_PROCESS) as pool:
        return pool.map(work, chosen, chunksize=1)


def main(
    data: Annotated[
        Path, typer.Argument(exists=True, file_okay=False, help="A folder that holds spider/ and metaqa/.")
    ],
    out: Annotated[Path, typer.Argument(help="The folder for the weights.", show_default="the shipped one")] = SHIPPED,
) -> None:
    """Trains the reader, and writes its weights."""
    # The other processes import this module too, and need no torch.
    import torch

    from training.reader.exporting import export
    from training.reader.ranking import learn_ranking, summary
    from training.reader.teaching import Pupil, common_words, teach

    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    torch.set_num_threads(1)
    torch.manual_seed(0)
    held = [job for job in jobs(data) if job.held]
    lessons = [*chain(*_each(lessons_of, [job for job in jobs(data) if not job.held]))]
    examined = [*chain(*_each(lessons_of, held))]
    print(f"{len(lessons)} lessons, and {len(examined)} held back", flush=True)
    pupil = Pupil(common_words(lessons))
    repeated = [lesson for lesson in lessons for _ in range(_REPEATS.get(lesson.source, 1))]
    for line in teach(pupil, repeated, examined, _EPOCHS):
        print(line, flush=True)
    export(pupil, next(each for each in lessons if len(each.steps) > 1 and len(each.features.spans) > 1), out)
    heats = [*chain(*_each(partial(heats_of, weights=out), held))]
    ranking = learn_ranking(heats)
    Weights(out).manifest.model_copy(update={"ranking": ranking}).write(out)
    print(*summary(ranking, heats), sep="\n")


if __name__ == "__main__":
    typer.run(main)
