"""Converts every source into courses. Each part is saved as it is done, and is not made again."""

import hashlib
import pickle
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any, TypeAlias

from explorer_service.evaluation.examples import read_examples
from explorer_service.reading.linking.vocabulary import Vocabulary
from jev_graph._shared.files import write_atomically
from training.data import from_public
from training.data.from_domains import DOMAINS, domain_courses
from training.data.from_public import read_lines
from training.data.from_text2cypher import text2cypher_course
from training.data.from_triples import attribute_course, metaqa_courses
from training.data.from_worlds import world_courses
from training.data.lessons import Course
from training.data.worlds.spec import WRITTEN

Maker: TypeAlias = Callable[[Vocabulary], Course | Iterable[Course]]

_GRETEL_PART, _ENCYCLOPAEDIAS = 150, 20
_ROWLESS = "bird", "gretel", "text2cypher", "chase"


def _by(key: str, lines: Iterable[dict[str, Any]]) -> dict[str, list[dict[str, Any]]]:
    grouped = defaultdict(list)
    for line in lines:
        grouped[line[key]].append(line)
    return grouped


def _parts(data: Path, graphs: Path) -> Iterator[tuple[str, Maker]]:
    """A source that `data` lacks is left out."""
    public = data / "training"
    if (data / "metaqa").exists():
        yield "metaqa", partial(metaqa_courses, data / "metaqa", read_examples(data / "metaqa/train.jsonl"), graphs)
    for path in sorted(WRITTEN.glob("*.txt")):
        yield (
            f"world-{path.stem}-{hashlib.sha256(path.read_bytes()).hexdigest()[:8]}",
            partial(world_courses, path, graphs),
        )
    for path in DOMAINS:
        yield f"domain-{path.stem}", partial(domain_courses, path, graphs)
    for path, dialogues in from_public.spider_dialogues(data).items():
        yield f"spider-{path.stem}", partial(from_public.spider_courses, path, dialogues)
    cases = _by("database", read_lines(public / "bird.jsonl.gz"))
    for schema in read_lines(public / "bird-schemas.jsonl.gz"):
        yield f"bird-{schema['database']}", partial(from_public.bird_courses, schema, cases[schema["database"]], graphs)
    lines = read_lines(public / "gretel.jsonl.gz")
    for first in range(0, len(lines), _GRETEL_PART):
        part = lines[first : first + _GRETEL_PART]
        yield f"gretel-{first}", partial(from_public.gretel_courses, part, graphs / f"gretel-{first}.sqlite")
    cases = _by("database", read_lines(public / "text2cypher.jsonl.gz"))
    for schema in read_lines(public / "text2cypher-schemas.jsonl.gz"):
        name = f"text2cypher-{schema['database']}"
        yield name, partial(text2cypher_course, schema, cases[schema["database"]], graphs / f"{name}.json")
    cases, schemas = (
        _by("database", read_lines(public / "chase.jsonl.gz")),
        read_lines(public / "chase-schemas.jsonl.gz"),
    )
    for number, schema in enumerate(schemas):
        own = cases[schema["db_id"]]
        yield f"chase-{number}", partial(from_public.chase_courses, schema, own, graphs / f"chase-{number}.sqlite")
    attributes = sorted(
        {name for schema in schemas for _, name in schema["column_names"] if not any(map(str.isascii, name))}
    )
    for number in range(_ENCYCLOPAEDIAS if attributes else 0):
        yield f"attributes-{number}", partial(attribute_course, attributes, graphs / f"attributes-{number}.json")


_vocabulary = cache(Vocabulary)


def _make(maker: Maker, vocabulary: Path, file: Path) -> None:
    made = maker(_vocabulary(vocabulary))
    write_atomically(file, pickle.dumps([made] if isinstance(made, Course) else list(made)))


def prepare(data: Path, folder: Path, vocabulary: Path, workers: int, only: str = "", rowless: float = 1.0) -> None:
    """`only` keeps the parts whose names start so, and `rowless` that share of the sources that have no rows."""
    graphs = folder / "graphs"
    graphs.mkdir(parents=True, exist_ok=True)
    parts = {
        folder / f"{name}.pickle": maker
        for name, maker in _parts(data, graphs)
        if not name.startswith(_ROWLESS) or random.Random(name).random() < rowless
    }
    for outdated in {*folder.glob("*.pickle")} - parts.keys():
        outdated.unlink()
    wanted = tuple(only.split(","))
    waiting = [(file, maker) for file, maker in parts.items() if file.name.startswith(wanted) and not file.exists()]
    with ProcessPoolExecutor(workers, get_context("spawn")) as pool:
        made = [(file, pool.submit(_make, maker, vocabulary, file)) for file, maker in waiting]
        for number, (file, future) in enumerate(made, 1):
            failure = future.exception()
            print(
                f"{'failed' if failure else 'prepared'} {file.stem}, {number} of {len(made)}",
                repr(failure or "")[:300].strip("'"),
                flush=True,
            )
    for _, future in made:
        future.result()


def read_courses(folder: Path) -> list[Course]:
    return [course for file in sorted(folder.glob("*.pickle")) for course in pickle.loads(file.read_bytes())]


def census(courses: Iterable[Course]) -> dict[str, dict[str, int]]:
    """For each source, how many lessons it gave, and how many of its questions no form says."""
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for course in courses:
        counts[course.source].update(lessons=len(course.lessons), dropped=len(course.dropped))
    return {source: dict(own) for source, own in sorted(counts.items())}
