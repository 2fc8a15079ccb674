"""The evidence that one column refers to another: their names, or values too unusual to agree by luck."""

import math
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

from graph_service.stores.sql.inference.names import SURE_MARKERS, Match, Name, match
from graph_service.stores.sql.inference.primary import claim
from graph_service.stores.sql.inference.probe import Values
from graph_service.stores.sql.inference.roles import role_rank
from graph_service.stores.sql.schema.tables import Table

# Values alone make a link only if there are this many, and numbers would all be found by luck less often than this.
_FEWEST_TELLING = 3
_MOST_LUCK = 1e-4
# Single letters are grades, sizes and flags in any table.
_SHORTEST_TELLING = 2


class Evidence(IntEnum):
    VALUES = 1  # nothing in the name
    HINT = 2  # part of the table's name, or an abbreviation
    ROLE = 3  # a role that such a table plays
    QUALIFIED = 4  # the name of the table or of its key, after a role
    NAMED = 5  # the name of the table or of its key


@dataclass(frozen=True, eq=False)
class Sampled:
    """A column with its sample. It `is_main` if it stands for its table's rows."""

    table: Table
    table_words: tuple[str, ...]
    heading: str
    name: Name
    values: Values
    is_main: bool

    @cached_property
    def claim(self) -> Match:
        return claim(self.name, self.table_words)


@dataclass(frozen=True)
class Candidate:
    target: Sampled
    evidence: Evidence
    # Orders candidates with the same evidence.
    strength: int


def cannot_hold(target: Sampled, own: Sampled) -> bool:
    return own.values.is_text and 0 < len(target.values.numbers) == len(target.values.distinct)


def extends(own: Sampled, target: Sampled) -> bool:
    """Of two columns that both identify their rows, whether the first one's table adds to the second one's."""
    mine, theirs = own.values, target.values
    if mine.is_run and mine.numbers[:1] == theirs.numbers[:1]:
        return False
    is_named_alike = bool(own.name.stem) and own.name.words == target.name.words
    if not (is_named_alike or values_tell(own, target)):
        return False
    if own.name == target.name and own.claim != target.claim:
        return own.claim < target.claim
    return _size(own) < _size(target)


def _size(column: Sampled) -> tuple[int, int, int]:
    return column.values.filled, column.table.rows, len(column.table.columns)


def by_name(own: Sampled, target: Sampled) -> Candidate | None:
    name, key = own.name, target.name
    if own.values.numbers and name.is_measure and name.words != key.words:
        return None
    if key.stem and (target.is_main or target.claim >= Match.SHORT):
        # A second name for the row, such as product_name, is weaker than the table's own.
        strength = target.claim + target.is_main
        if name.words == key.words or (name.marker and (name.stem, name.marker) == (key.stem, key.marker)):
            return Candidate(target, Evidence.NAMED, strength) if not _same_table(own, target) else None
        if key.marker and name.words[-len(key.words) :] == key.words:
            return Candidate(target, Evidence.QUALIFIED, strength + len(key.words))
    stem = name.stem
    if not name.marker and stem[1:] and stem[-1] == key.words[-1] and not key.marker:
        stem = stem[:-1]  # artist_name, for the name in `artists`
    elif (not target.is_main and not own.values.is_text and name.marker != key.marker) or (
        not target.is_main and target.claim < Match.SHORT and key.stem not in (("name",), ("title",)) and not key.marker
    ):
        return None
    found = match(stem, target.table_words)
    if name.glued and not own.values.numbers:
        found = max(found, match(name.words, target.table_words))
    if _same_table(own, target) and found != Match.ROLE:
        return None
    if found == Match.EXACT:
        return Candidate(target, Evidence.NAMED, found + target.is_main)
    if found == Match.ROLE:
        return Candidate(target, Evidence.QUALIFIED, found + len(target.table_words) + target.is_main)
    if not found or not target.is_main:
        return None
    if own.values.is_text:
        return Candidate(target, Evidence.HINT, found)
    # The column must not be better named after its own table, nor the key after something else.
    is_id = name.marker in SURE_MARKERS or (bool(name.marker) and name.marker == key.marker)
    least = Match.PART if name.stem[0] == target.table_words[0] and not key.stem else Match.SHORT
    if is_id and found >= least and found >= own.claim:
        return Candidate(target, Evidence.HINT, found)
    return None


def _same_table(own: Sampled, target: Sampled) -> bool:
    return own.table.label == target.table.label


def by_role(own: Sampled, target: Sampled) -> Candidate | None:
    rank = role_rank(own.name, own.table_words, target.table_words)
    return Candidate(target, Evidence.ROLE, rank) if rank else None


def is_unusual(target: Sampled) -> bool:
    """Whether a column's values could be in this one for any reason but their being small."""
    numbers = target.values.numbers
    if numbers:
        return bool(target.name.marker) and numbers[-1] > 2 * len(numbers)
    return target.values.is_text


def values_tell(own: Sampled, target: Sampled) -> bool:
    mine, theirs = own.values, target.values
    if len(mine.distinct) < _FEWEST_TELLING or mine.distinct.isdisjoint(theirs.distinct):
        return False
    if mine.is_text:
        return any(len(str(value)) >= _SHORTEST_TELLING for value in mine.distinct)
    if not theirs.numbers or own.name.is_measure or (mine.is_run and mine.numbers[0] == theirs.numbers[0]):
        return False
    # Two tables' own keys often start from the same round number, so for those only the gaps are evidence.
    lowest = theirs.numbers[0] if own.is_main else min(theirs.numbers[0], 1)
    held = len(theirs.numbers) if theirs.complete else max(len(theirs.numbers), target.table.rows)
    density = held / (theirs.numbers[-1] - lowest + 1)
    return len(mine.distinct) * math.log(density) < math.log(_MOST_LUCK)
