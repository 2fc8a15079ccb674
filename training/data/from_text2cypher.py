"""The questions of text2cypher, on graphs that are made up from their schemas."""

import ast
import random
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from explorer_service.reading.grammar.compiling.parts import Json
from explorer_service.reading.grammar.forms import UnsayableError
from explorer_service.reading.linking.vocabulary import Vocabulary
from training.data.cypher import from_cypher
from training.data.desk import Desk, at_desk
from training.data.lessons import Course
from training.data.lifting.shapes import only, within
from training.data.planting import values_like
from training.data.saving import save_graph
from training.data.teaching import Asked, form_of, lesson_of, setting_of

_NODES, _EDGES = 70, 90


def text2cypher_course(schema: Json, cases: Sequence[Json], path: Path, vocabulary: Vocabulary) -> Course:
    queries: dict[str, Json] = {}
    for case in cases:
        with suppress(UnsayableError):
            queries[case["question"]] = from_cypher(case["query"].rstrip("; \n"))

    async def course(desk: Desk) -> Course:
        found = Course("text2cypher", "planted", desk.catalog)
        for question, query in queries.items():
            try:
                setting = await setting_of(desk, Asked(question))
                found.lessons.append(lesson_of([await form_of(desk, query, setting, None)], setting))
            except UnsayableError as error:
                found.dropped.append((str(error), question))
        return found

    return at_desk(_planted(path, ast.literal_eval(schema["schema"]), list(queries.values())), vocabulary, course)


def _sought(queries: Sequence[Json]) -> dict[tuple[str, str], list[Any]]:
    found: defaultdict[tuple[str, str], list[Any]] = defaultdict(list)
    for query in queries:
        parts = [part for _, part in within(query, into_queries=True) if isinstance(part, dict)]
        owners = {p.get("name") or p.get("edge"): own[0] for p in parts if (own := p.get("labels") or p.get("types"))}
        for test in (
            part
            for part in parts
            if "property" in part.get("left", ()) and only(part["right"])[0] in ("text", "number")
        ):
            held = test["left"]["property"]
            found[owners.get(held["of"], ""), held["key"]].append(only(test["right"])[1])
    return found


def _planted(path: Path, schema: Json, queries: Sequence[Json]) -> Path:
    chance, sought = random.Random(path.stem), _sought(queries)

    def records(owner: str, properties: Sequence[Json], size: int) -> list[Json]:
        plain = [each for each in properties if each["type"] not in ("LIST", "POINT")]
        columns = {
            e["property"]: values_like(e["property"], e["type"], sought[owner, e["property"]], size, chance)
            for e in plain
        }
        return [{key: values[number] for key, values in columns.items()} for number in range(size)]

    ends = {join[end] for join in schema["relationships"] for end in ("start", "end")}
    nodes = [
        {"id": f"{label} {number}", "labels": [label], "properties": properties}
        for label in sorted(ends | schema["node_props"].keys())
        for number, properties in enumerate(records(label, schema["node_props"].get(label, ()), _NODES))
    ]
    edges = [
        {"type": join["type"], "src": src, "dst": dst, "properties": properties}
        for join in schema["relationships"]
        for properties in records(join["type"], schema["rel_props"].get(join["type"], ()), _EDGES)
        for src, dst in [[f"{join[end]} {chance.randrange(_NODES)}" for end in ("start", "end")]]
    ]
    return save_graph(path, nodes, edges)
