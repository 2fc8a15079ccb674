"""What the headings of neo4j-admin, Neptune and APOC say of their columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from graph_service.ingest.formats.values import PARSERS

_GREMLIN = {"~id": "id", "~from": "src", "~to": "dst", "~label": "type"}
_APOC = {"_id": "id", "_labels": "labels", "_start": "src", "_end": "dst", "_type": "type"}
_NEO4J = {"id": "id", "start_id": "src", "end_id": "dst", "type": "type", "label": "labels", "ignore": "ignore"}
_ANNOTATED = re.compile(
    r"(?P<name>.*?)(?<!\\):\s*(?P<kind>\w+)(?P<early>\[\])?(?:\((?P<space>[^)]*)\))?(?P<late>\[\])?"
    r"\s*(?:\{(?P<options>.*)\})?",
    re.DOTALL,
)
_END_WITH_TYPE = re.compile(r"(?i)(:(?:start|end)_id(?:\([^)]*\))?):\w+$")
_OPTION = re.compile(r"""([\w-]+)\s*:\s*['"]?([^,'"]*)""")
# With one of these prefixes, "dc:date" and "geo:long" are names.
_NAMESPACES = frozenset("dc dct dcterms dbo dbp foaf geo og owl prov rdf rdfs schema skos wd wdt wgs84 wiki".split())
_EVERYDAY_KINDS = frozenset("date time duration point long id label type".split())


@dataclass(frozen=True)
class Heading:
    """`role` is one of id, src, dst, type, labels and ignore, or else `kind` is the declared type, if any."""

    name: str
    role: str = ""
    kind: str = ""
    is_list: bool = False
    # neo4j-admin's id space, and what stands in braces.
    space: str = ""
    options: dict[str, str] = field(default_factory=dict)


def rejoined(cells: Sequence[str]) -> list[str]:
    """Puts together a heading that was split at a comma between its braces."""
    headings: list[str] = []
    for place, cell in enumerate(cells):
        is_open = headings and ":" in headings[-1] and headings[-1].count("{") > headings[-1].count("}")
        if is_open and any("}" in later for later in cells[place:]):
            headings[-1] += f",{cell}"
        else:
            headings.append(cell.strip())
    return headings


def _is_surely_neo4j(match: re.Match[str]) -> bool:
    kind = match["kind"].lower()
    is_marked = not match["name"] or match["space"] or match["options"] or "_" in kind
    is_capitals = match["kind"].isupper() and not (match["name"].isupper() and match["name"].lower() in _NAMESPACES)
    return kind in _NEO4J and bool(is_marked or is_capitals)


def parse_headings(texts: Sequence[str]) -> list[Heading]:
    lowered = [text.lower() for text in texts]
    roles = _GREMLIN | (_APOC if {"_start", "_end", "_type"} <= set(lowered) else {})
    matches = [_ANNOTATED.fullmatch(_END_WITH_TYPE.sub(r"\1", text)) for text in texts]
    sure = {match["kind"].lower() for match in matches if match and _is_surely_neo4j(match)}
    is_gremlin = not _GREMLIN.keys().isdisjoint(lowered)
    has_id = "id" in sure or "id" in lowered or is_gremlin

    def is_role(match: re.Match[str]) -> bool:
        name, kind = match["name"].lower(), match["kind"].lower()
        if _is_surely_neo4j(match) or kind == "ignore":
            return True
        if kind not in _NEO4J or name in _NAMESPACES:
            return False
        # neo4j-admin ignores case, so "movieId:id" is its id, but "osm:id" is a name.
        if kind == "id":
            return not has_id and (bool(sure) or name.endswith("id"))
        return kind == "label" and bool(sure) and kind not in sure

    def parse(text: str, match: re.Match[str] | None) -> Heading:
        if role := roles.get(text.lower()):
            return Heading("", role)
        if match:
            name, kind = match["name"].strip().replace("\\:", ":"), match["kind"].lower()
            options = {key.lower(): value.strip() for key, value in _OPTION.findall(match["options"] or "")}
            if is_role(match):
                return Heading(name, _NEO4J[kind], space=match["space"] or "", options=options)
            if kind == "vector" and options:
                return Heading(name, kind=options.get("coordinatetype", "float").lower(), is_list=True)
            is_name = name.lower() in _NAMESPACES and kind in _EVERYDAY_KINDS and not (sure or is_gremlin)
            if kind in PARSERS and not is_name:
                return Heading(name, kind=kind, is_list=bool(match["early"] or match["late"]))
        return Heading(text.replace("\\:", ":"))

    return [*map(parse, texts, matches)]
