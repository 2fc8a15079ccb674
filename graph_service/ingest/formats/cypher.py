"""A Cypher script is a program, which only a database can run."""

import re
import shlex
from collections.abc import Sequence
from typing import NoReturn

from graph_service.ingest.formats.source import Source
from jev_graph import InvalidArgumentError

SUFFIXES = (".cypher", ".cql", ".cyp")
_STATEMENT = re.compile(r"(?i):begin\s*$|(create|merge|match)\s*\(\w*[:) ]|create (constraint|index) |unwind \[")


def is_script(lines: Sequence[str]) -> bool:
    first = next((line.strip() for line in lines if line.strip() and not line.lstrip().startswith("//")), "")
    return bool(_STATEMENT.match(first)) and first.count("|") != 2


def refuse(source: Source) -> NoReturn:
    raise InvalidArgumentError(
        "UNKNOWN_FORMAT",
        f"{source.path} is a Cypher script, which only Neo4j can run. Load it with "
        f"`cypher-shell -a neo4j://localhost:7687 -u neo4j -f {shlex.quote(str(source.path))}`, then set "
        "NEO4J_USERNAME and NEO4J_PASSWORD and pass --graph neo4j://localhost:7687",
    )
