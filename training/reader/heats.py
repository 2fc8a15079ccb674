"""Runs the questions of held-back graphs, and notes which of their readings were right."""

from collections.abc import AsyncIterator, Hashable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from explorer_service.evaluation.examples import Example
from explorer_service.evaluation.rows import same_rows
from explorer_service.reading.candidate import Candidate, result_of
from explorer_service.reading.compiling import compile_form
from explorer_service.reading.contest import Contest
from explorer_service.reading.evidence import is_nothing, of_walk
from explorer_service.reading.forms import Form
from explorer_service.walk.ending import is_empty
from explorer_service.walk.loop import Run
from jev_graph import JevGraphError
from jev_graph.v1.query_pb2 import Table
from service_runtime.encoder import Vector
from training.reader.desk import Desk
from training.reader.gathering import Job
from training.reader.lacks import first_fact, part_to_lose, without
from training.reader.poorer import Poorer
from training.reader.quizzes import Quiz

# By source, the shares of questions that are asked, asked again without a part of the schema, and without their fact.
_SHARES = {
    "spider": (1, 0.35, 0),
    "metaqa": (1, 0.2, 0.6),
    "labelled": (0.4, 0.15, 0.15),
    "bare": (0.4, 0.15, 0.25),
    "chained": (0.5, 0.1, 0.2),
}
_MOST_ROWS = 1_000


@dataclass
class Heat:
    """One ranking: the evidence for each reading, whether it is right, and a number that equal tables share."""

    source: str
    graph: str
    question: str
    evidence: Vector
    right: list[bool]
    tables: list[int]
    last: bool
    names: list[str]


def _gist(form: Form) -> Hashable:
    """What two forms must share, beside a table that says so little, to count as the same."""
    parts = {term.item.name for term in form.terms()} | {hop.name for hop in form.hops()}
    return frozenset(parts), frozenset(each.first for each in form.literals()), form.yes_no, len(form.blocks)


def _is_right(candidate: Candidate, quiz: Quiz, gold: Table | None) -> bool:
    if quiz.lacking or not (candidate.trial and candidate.trial.response):
        return False
    table = Table() if candidate.void else candidate.trial.response.table
    if quiz.rows == []:
        return is_empty(table) and bool(candidate.coverage.unknown())
    if quiz.rows:
        return same_rows(table, quiz.rows)
    assert quiz.form and gold
    says_little = is_nothing(gold) or quiz.form.yes_no
    return candidate.result == result_of(gold) and (
        not says_little or _gist(candidate.proposal.form) == _gist(quiz.form)
    )


async def _heats(job: Job, desk: Desk, quiz: Quiz, graph: Poorer) -> list[Heat]:
    question, gold = quiz.linked.question, None
    run = Run(
        desk.bench.start(Example(question=question, answers=frozenset()), decider="local", min_confidence=0).plan, graph
    )
    with suppress(JevGraphError):
        if quiz.form and quiz.rows is None:
            gold = (await graph.table(compile_form(quiz.form, graph.known), _MOST_ROWS)).table
        async for _ in run.events():
            pass
        if isinstance(contest := run.settlement.inquiry, Contest):
            right = [_is_right(each, quiz, gold) for each in contest.tried]
            results = [each.result for each in contest.tried]
            tables = [results.index(each) for each in results]
            return [
                Heat(
                    job.source,
                    job.path.stem,
                    question,
                    each,
                    right[: len(each)],
                    tables[: len(each)],
                    each is contest.rounds[-1],
                    [*contest.tried[0].facts, *of_walk(None, False)],
                )
                for each in contest.rounds
            ]
    return []


def heats_of(job: Job, weights: Path) -> list[Heat]:
    chance, (asked, poorer, forgotten) = job.chance("heats"), _SHARES[job.source]

    async def work(desk: Desk, quizzes: AsyncIterator[Quiz]) -> list[Heat]:
        heats = []
        async for quiz in quizzes:
            if chance.random() >= asked:
                continue
            graph = Poorer(desk.bench.graph(), quiz.linked.glossary.catalog)
            heats += await _heats(job, desk, quiz, graph)
            part = quiz.form and chance.random() < poorer and part_to_lose(quiz.form, chance, job.source != "spider")
            if part and (linked := without(quiz.linked, [part])):
                lacking = Quiz(linked, None, [], lacking=True)
                heats += await _heats(job, desk, lacking, replace(graph, known=linked.glossary.catalog))
            if quiz.form and chance.random() < forgotten and (fact := first_fact(quiz.form)):
                named, hop = fact
                ids = frozenset(seed.node_id for seed in named.nodes[hop.end][1])
                heats += await _heats(
                    job, desk, replace(quiz, rows=None), replace(graph, ids=ids, step=hop.step.reverse())
                )
        return heats

    return job.run(work, {"reader": {"weights": str(weights)}})
