"""What the files of one neo4j-admin import need to know of each other."""

import re
from collections.abc import Sequence
from pathlib import Path

from graph_service.ingest.formats.source import Source, file_stem, naming_errors
from graph_service.ingest.formats.tables.columns import Header, has_graph_headings
from graph_service.ingest.formats.tables.delimited import Found, find_header
from graph_service.ingest.tabular.grids import cells_of, first_lines
from graph_service.stores.records import BadRecordError
from service_runtime.language.text import identifier_words

_HEADER_WORD = re.compile(r"headers?|hdr")


def _stem_words(path: Path) -> list[str]:
    return [word for word in identifier_words(file_stem(path)) if not _HEADER_WORD.fullmatch(word)]


def _is_only_header(source: Source, found: Found) -> bool:
    is_marked = has_graph_headings(found.header.headings) or "header" in source.path.name.lower()
    return is_marked and not any(map(str.strip, first_lines(source)[found.line :]))


def _header_for(data: Source, headers: dict[Path, Found]) -> Path | None:
    """The one whose name starts the data's, as movies_header.csv does movies-part1.csv."""
    name = " ".join(_stem_words(data.path))
    stems = {path: " ".join(_stem_words(path)) for path in headers if path.parent == data.path.parent}
    named = [path for path, stem in stems.items() if not stem or re.match(rf"{re.escape(stem)}($| |\d)", name)]
    return max(named, key=lambda path: len(stems[path]), default=None)


def _fits(data: Source, found: Found) -> bool:
    first = next(filter(str.strip, first_lines(data)), "")
    return len(cells_of(first, found.delimiter)) == found.header.width


def _is_composite(header: Header, *roles: str) -> bool:
    return any(len(header.roles.get(role, ())) > 1 for role in roles)


def connect(sources: Sequence[Source]) -> list[Source]:
    """Gives each file without a header the one that is kept apart, and leaves out the files of those."""
    found: dict[Path, Found | None] = {}
    headers: dict[Path, Found] = {}
    tables = [source for source in sources if source.suffix in (".csv", ".tsv")]
    for source in tables if len(tables) > 1 else ():
        with naming_errors(source):
            found[source.path] = header = find_header(source)
            if header and _is_only_header(source, header):
                headers[source.path] = header
    bare = [source for source in tables if headers and not found[source.path]]
    for source in bare:
        source.header_file = _header_for(source, headers)
    unused = {path: headers[path] for path in headers.keys() - {source.header_file for source in bare}}
    for source in (source for source in bare if not source.header_file):
        with naming_errors(source):
            fitting = sorted(path for path, header in unused.items() if _fits(source, header))
            if len(fitting) > 1:
                raise BadRecordError(
                    f"its header may be in {fitting[0].name} or in {fitting[1].name}: name the files alike, "
                    f"as {source.path.name} and {file_stem(source.path)}_header{source.suffix}"
                )
            source.header_file = next(iter(fitting), None)
    # An edge with one column for an end gives a composite id's parts run together, so they are kept apart only if
    # the edges do that too.
    read = [each.header for each in found.values() if each]
    if any(_is_composite(h, "id") for h in read) and any(_is_composite(h, "src", "dst") for h in read):
        for source in tables:
            source.id_joiner = ","
    used = {source.header_file for source in bare}
    return [source for source in sources if source.path not in used]
