"""Whether a table of three columns has no header, and so lists triples."""

import re
from collections.abc import Sequence

from graph_service.ingest.tabular.layout import MOMENT, NUMBER, Layout, cell_text
from service_runtime.language.text import identifier_words

_HEADING_WORDS = frozenset(
    """id name title code type kind category description date year price amount quantity count total value status
    city country address email phone age department product customer""".split()
)
_JOINED_WORDS = re.compile(r"[a-z]+([_A-Z][a-z]+)+")
_CAPITALS = re.compile(r"[A-Z]{2,}(_[A-Z]+)*")


def _is_value(text: str) -> bool:
    return bool(NUMBER.fullmatch(text) or MOMENT.fullmatch(text))


def _stands_out(first: str, rest: Sequence[str]) -> bool:
    if len(rest) < 2 or _is_value(first):
        return False
    return all(map(_is_value, rest)) or (first.islower() and all(cell[0].isupper() for cell in rest))


def lists_triples(layout: Layout, is_usual: bool) -> bool:
    """Whether the first row looks like the rest. `is_usual` settles what the rows leave open."""
    first = layout.headings
    if len(first) != 3 or not first[0]:
        return False
    if not first[1]:
        return is_usual
    rest = [texts for row in layout.first_rows if len(row) >= 3 and (texts := [*map(cell_text, row[:3])]) != first]
    subjects, relations, objects = ([row[column] for row in rest if row[column]] for column in range(3))
    if not is_usual and _is_value(first[1]):
        return False
    if first[1] in relations or {first[0], first[2]} & {*subjects, *objects}:
        return True
    headings = [cell for cell in first if set(identifier_words(cell)[-1:]) & _HEADING_WORDS]
    if len(headings) > 1 or any(map(_stands_out, first, (subjects, relations, objects))):
        return False
    if relations and all(map(_is_value, relations)) and not _is_value(first[1]):
        return False
    is_between_names = first[0][0].isupper() and first[1][0].islower() and all(cell[0].islower() for cell in relations)
    spelt_as_types = (_JOINED_WORDS,) if first[0].isupper() else (_JOINED_WORDS, _CAPITALS)
    has_types = any(all(map(spelling.fullmatch, [first[1], *relations])) for spelling in spelt_as_types)
    return is_usual or is_between_names or (bool(relations) and has_types)
