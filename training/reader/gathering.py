"""Goes through every graph that the reader learns from. A few are held back, to learn the ranking on."""

import json
import random
import tempfile
import zlib
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from explorer_service.evaluation.examples import read_examples
from training.gold import read_cases
from training.reader.desk import Desk, at_desk
from training.reader.invented import DOMAINS, invented_quizzes, world_of
from training.reader.lacks import first_fact, forget, part_to_lose, without
from training.reader.lessons import Lesson, lesson_of, lesson_of_lack
from training.reader.metaqa import path_quizzes
from training.reader.quizzes import Quiz
from training.reader.spider import spider_quizzes

T = TypeVar("T")

_WORLDS = ("labelled",) * 4 + ("bare",) * 2 + ("chained",) * 2
_ONE_HELD_IN = 10
_LACKING, _FORGOTTEN = 0.14, 0.25


@dataclass(frozen=True)
class Job:
    """One graph. `seed` tells the worlds of a domain apart, and the parts of one large file."""

    source: str
    path: Path
    held: bool
    seed: int = 0
    cases: tuple[dict[str, Any], ...] = ()

    def chance(self, purpose: str) -> random.Random:
        return random.Random(f"{self.path.name} {self.seed} {purpose}")

    def run(
        self, work: Callable[[Desk, AsyncIterator[Quiz]], Awaitable[T]], config: dict[str, object] | None = None
    ) -> T:
        quizzes: Callable[[Desk], AsyncIterator[Quiz]]
        with tempfile.TemporaryDirectory() as folder:
            graph = self.path
            if self.source == "spider":
                quizzes = partial(spider_quizzes, database=self.path, cases=self.cases)
            elif self.source == "metaqa":
                examples = read_examples(self.path.with_name("train.jsonl"))[self.seed % _ONE_HELD_IN :: _ONE_HELD_IN]
                quizzes = partial(path_quizzes, examples=examples)
            else:
                chance, graph = self.chance("world"), Path(folder, "graph.json")
                world = world_of(self.path, self.source != "labelled", chance)
                graph.write_text(json.dumps(world.to_json()), encoding="utf-8")
                quizzes = partial(
                    invented_quizzes, world=world, path=self.path, chance=chance, chained=self.source == "chained"
                )
                config = {**(config or {}), "store": {"date_order": "day_first"}}
            return at_desk(graph, lambda desk: work(desk, quizzes(desk)), config)


def jobs(data: Path) -> Iterator[Job]:
    by_database = defaultdict(list)
    for case in read_cases(data / "spider" / "train.jsonl"):
        by_database[data / "spider" / case["graph"]].append(case)
    for database, cases in sorted(by_database.items()):
        yield Job("spider", database, zlib.crc32(database.stem.encode()) % _ONE_HELD_IN == 0, cases=tuple(cases))
    # Each part is met twice, with other facts forgotten.
    for part in range(2 * _ONE_HELD_IN):
        yield Job("metaqa", data / "metaqa" / "kb.txt", part % _ONE_HELD_IN == 0, part)
    for number, path in enumerate(DOMAINS):
        for seed, source in enumerate(_WORLDS):
            yield Job(source, path, number % _ONE_HELD_IN == 5, seed)


def lessons_of(job: Job) -> list[Lesson]:
    chance = job.chance("lack")

    async def work(desk: Desk, quizzes: AsyncIterator[Quiz]) -> list[Lesson]:
        lessons = []
        async for quiz in quizzes:
            if quiz.lacking:
                lessons.append(lesson_of_lack(job.source, job.path.stem, quiz.linked))
            if quiz.form and (fact := first_fact(quiz.form)) and chance.random() < _FORGOTTEN:
                forget(quiz.linked, *fact)
            if not (quiz.form and (lesson := lesson_of(job.source, job.path.stem, quiz.linked, quiz.form))):
                continue
            lessons.append(lesson)
            part = chance.random() < _LACKING and part_to_lose(quiz.form, chance, job.source != "spider")
            if part and (poorer := without(quiz.linked, [part])):
                lessons.append(lesson_of_lack(job.source, job.path.stem, poorer))
        return lessons

    return job.run(work)
