"""Asks the whole explorer about the graphs that the network never saw, and notes which of its readings were right."""

import pickle
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from explorer_service.answering.candidate import Candidate
from explorer_service.answering.evidence import Evidence
from explorer_service.answering.readings import Readings
from explorer_service.evaluation.bench import Bench, Outcome
from explorer_service.evaluation.examples import Example
from explorer_service.evaluation.measures.rows import same_rows
from jev_graph._shared.client import build_request
from jev_graph._shared.files import write_atomically
from jev_graph_app import Session
from training.data.lessons import Course, Quiz

# What each source weighs, however many questions it has. Those most like what people type weigh most.
WEIGHTS = {"database worlds": 5.0, "graph worlds": 2.0, "Spider": 2.0, "after a choice": 1.0}
OTHERS = 0.6
_MOST_OF_A_COURSE, _MOST_ROWS = 200, 2_000
# A reading under this confidence is asked about. A person who is offered nothing right may still pick something.
_DOUBTED, _PICKS_ANYWAY = 0.6, 0.3
# Finding a doubt's options takes several times as long as answering, so only this share of the doubts is put.
_PUT = 0.12


@dataclass
class Heat:
    """One judgement of a question's readings. Those with one of `tables` give the same rows.

    The `last` is the one that the answer came from. A question that is not `answerable` has no rows.
    """

    source: str
    question: str
    evidence: list[Evidence]
    right: list[bool]
    withheld: list[bool]
    tables: list[int]
    answerable: bool
    last: bool


def _is_right(candidate: Candidate, quiz: Quiz) -> bool:
    return candidate.table is not None and (not quiz.rows if candidate.void else same_rows(candidate.table, quiz.rows))


def _heats(source: str, quiz: Quiz, readings: Readings) -> Iterator[Heat]:
    for judged in filter(None, readings.rounds[:1] + readings.rounds[1:][-1:]):
        candidates, evidence = zip(*judged, strict=True)
        results = [each.result for each in candidates]
        right, withheld = (
            [_is_right(each, quiz) for each in candidates],
            [bool(each.coverage.left_out) for each in candidates],
        )
        tables, is_last = [results.index(each) for each in results], judged is readings.rounds[-1]
        yield Heat(source, quiz.question, [*evidence], right, withheld, tables, bool(quiz.rows), is_last)


async def _ask(bench: Bench, quiz: Quiz, choices: Sequence[str] = ()) -> Outcome:
    fields: dict[str, Any] = {}
    for question in (*quiz.after, quiz.question):
        example = Example(question=question, answers=frozenset(), now=quiz.now.isoformat())
        outcome = await bench.run(example, **fields, choices=choices if question is quiz.question else ())
        fields = {"previous": build_request("", "", "", {"previous": outcome.result.reading}).previous}
    return outcome


async def _pick(readings: Readings, quiz: Quiz, chance: random.Random) -> list[str]:
    leader = max(readings.candidates, key=lambda each: each.confidence, default=None)
    if not leader or not quiz.rows or (leader.confidence >= _DOUBTED and not leader.coverage.left_out):
        return []
    if chance.random() > _PUT or leader not in readings.pool.repeatable:
        return []
    options = [each for question in await readings.asking.questions(leader) for each in question.alternatives]
    right = [each for each in options if _is_right(each.candidate, quiz)]
    return [each.option.id for each in (right or options * (chance.random() < _PICKS_ANYWAY))[:1]]


async def _sit(source: str, quizzes: Sequence[Quiz], bench: Bench) -> list[Heat]:
    heats, chance = list[Heat](), random.Random(quizzes[0].question)
    for quiz in quizzes:
        if isinstance(readings := (await _ask(bench, quiz)).inquiry, Readings):
            heats += _heats(source, quiz, readings)
            choices = await _pick(readings, quiz, chance)
            if choices and isinstance(chosen := (await _ask(bench, quiz, choices)).inquiry, Readings):
                heats += _heats("after a choice", quiz, chosen)
    return heats


def _examine(source: str, quizzes: Sequence[Quiz], weights: Path, file: Path) -> None:
    heats: list[Heat] = []
    for (graph, hidden), own in groupby(
        sorted(quizzes, key=lambda each: (each.graph, each.hidden)), lambda each: (each.graph, each.hidden)
    ):
        config = {"reader": {"weights": str(weights)}, "store": {"tables": {"hide": [hidden] * bool(hidden)}}}
        with Session(graph, decider="local", config=config) as session:
            heats += session._on_bench({"min_confidence": 0, "max_rows": _MOST_ROWS}, partial(_sit, source, list(own)))
    write_atomically(file, pickle.dumps(heats))


def examine(courses: Sequence[Course], weights: Path, folder: Path, workers: int, most: int) -> list[Heat]:
    """Asks at `most` so many questions of a source for each unit of its weight.

    `folder` keeps each course's heats, for these weights alone.
    """
    folder.mkdir(parents=True, exist_ok=True)
    sizes, totals = [min(len(course.quizzes), _MOST_OF_A_COURSE) for course in courses], Counter[str]()
    for course, size in zip(courses, sizes, strict=True):
        totals[course.source] += size
    with ProcessPoolExecutor(workers, get_context("spawn")) as pool:
        running = []
        for number, (course, size) in enumerate(zip(courses, sizes, strict=True)):
            wanted = most * WEIGHTS.get(course.source, OTHERS)
            kept = round(size * wanted / max(totals[course.source], wanted))
            quizzes, file = random.Random(0).sample(course.quizzes, kept), folder / f"{number}.pickle"
            if quizzes and not file.exists():
                running.append(pool.submit(_examine, course.source, quizzes, weights, file))
        for each in running:
            each.result()
    return [heat for file in sorted(folder.glob("*.pickle")) for heat in pickle.loads(file.read_bytes())]
