"""Foreign keys of one column. A name proposes a table, and the values must agree.

Small whole numbers are in every table's key, so only text and unusual numbers can stand in for a name.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

from graph_service.stores.sql.inference.names import SURE_MARKERS, Match, Name, column_names, match, table_words
from graph_service.stores.sql.inference.primary import Identifiers, claim
from graph_service.stores.sql.inference.probe import Probe, Values
from graph_service.stores.sql.inference.roles import is_role, role_rank
from graph_service.stores.sql.tables import ForeignKey, Table


class Evidence(IntEnum):
    VALUES = 1  # nothing in the name
    HINT = 2  # part of the table's name, or an abbreviation
    ROLE = 3  # a role that such a table plays
    QUALIFIED = 4  # the name of the table or of its key, after a role
    NAMED = 5  # the name of the table or of its key


# The share of a column's distinct values that must be found. The better the name, the more may dangle.
_LEAST_SHARE = {
    Evidence.VALUES: 0.95,
    Evidence.HINT: 0.9,
    Evidence.ROLE: 0.9,
    Evidence.QUALIFIED: 0.8,
    Evidence.NAMED: 0.6,
}
# Values alone make a link only if there are this many, and numbers would all be found by luck less often than this.
_FEWEST_TELLING = 3
_MOST_LUCK = 1e-4
# Single letters are grades, sizes and flags in any table.
_SHORTEST_TELLING = 2


@dataclass(frozen=True)
class _Column:
    table: Table
    table_words: tuple[str, ...]
    heading: str
    name: Name
    values: Values
    is_main: bool

    @cached_property
    def claim(self) -> Match:
        return claim(self.name, self.table_words)

    @cached_property
    def initials(self) -> frozenset[str]:
        return frozenset(word[0] for word in (*self.table_words, *self.name.stem))


@dataclass(frozen=True)
class _Candidate:
    target: _Column
    evidence: Evidence
    # Orders candidates with the same evidence.
    strength: int


class Linker:
    def __init__(self, probe: Probe, tables: Mapping[str, Table], identifiers: Mapping[str, Identifiers]) -> None:
        self._probe = probe
        self._columns: dict[str, dict[str, _Column]] = {}
        self._targets: list[_Column] = []
        for label, table in tables.items():
            words, names, found = table_words(table), column_names(table), identifiers[label]
            self._columns[label] = columns = {
                heading: _Column(table, words, heading, names[heading], values, heading == found.main)
                for heading, values in probe.sample(table).items()
            }
            self._targets += [
                column for heading, column in columns.items() if column.is_main or _is_second_key(column, found)
            ]
        self._telling = [target for target in self._targets if target.is_main and _is_unusual(target)]

    def foreign_keys(self, table: Table) -> list[ForeignKey]:
        taken = table.unlinked | {column for key in table.foreign_keys for column in key.columns}
        columns = self._columns[table.label]
        links = {heading: self._target(column) for heading, column in columns.items() if heading not in taken}
        linked = {key.table for key in table.foreign_keys}
        linked |= {target.table.label for target in links.values() if target and target.is_main}
        return [
            ForeignKey((heading,), target.table.label, (target.heading,), "inferred")
            for heading, target in links.items()
            # Beside customer_id, customer_name is a copy and no second link.
            if target and (target.is_main or target.table.label not in linked)
        ]

    def _target(self, own: _Column) -> _Column | None:
        ranked = []
        for candidate in self._candidates(own):
            target = candidate.target
            share = self._probe.share(own.table, [own.heading], target.table, [target.heading])
            if share is None:
                # Rows may come later, and till then an empty column's link misleads no one.
                fits = own.values.complete and not own.values.filled and candidate.evidence == Evidence.NAMED
                fits = fits and target.is_main and bool(own.name.marker)
            else:
                fits = share >= _LEAST_SHARE[candidate.evidence]
            if fits and self._probe.is_unique(target.table, (target.heading,), nulls=True):
                nearness = not target.table.is_view, target.table.schema == own.table.schema
                # Of tables whose keys have one name, `parts` is likelier meant than `returned_parts`.
                brevity = -len(target.table_words) if candidate.evidence == Evidence.NAMED and target.claim else 0
                rank = candidate.evidence, candidate.strength, nearness, share or 0, target.is_main, brevity
                ranked.append((rank, target))
        ranked.sort(key=lambda entry: entry[0], reverse=True)
        best = [target for rank, target in ranked if rank == ranked[0][0]]
        if len({target.table.label for target in best}) > 1:
            best = [target for target in best if all(_extends(other, target) for other in best if other is not target)]
        return best[0] if best else None

    def _candidates(self, own: _Column) -> Iterator[_Candidate]:
        initials = {word[0] for word in own.name.stem}
        named = [_by_name(own, target) for target in self._targets if not initials.isdisjoint(target.initials)]
        if is_role(own.name):
            named += [_by_role(own, target) for target in self._targets if target.is_main]
        found = [candidate for candidate in named if candidate and self._may_refer(own, candidate.target)]
        best = max((candidate.evidence for candidate in found), default=Evidence.VALUES)
        # Numbers that are not in the table that their name means are not thereby another table's.
        yield from (candidate for candidate in found if candidate.evidence == best or own.values.is_text)
        for target in self._telling:
            if _values_tell(own, target) and self._may_refer(own, target):
                yield _Candidate(target, Evidence.VALUES, 0)

    def _may_refer(self, own: _Column, target: _Column) -> bool:
        if own is target or (own.values.distinct and target.values.distinct and own.values.is_text > _has_text(target)):
            return False
        if own.table.label == target.table.label:
            # A second id or name of the same row is no reference.
            return target.is_main and not own.is_main and own.values.distinct != target.values.distinct
        if own.values.numbers and not own.name.marker:
            # Where `ratings` has a number called rating, another rating is such a number too, and no row's id.
            twins = (twin for twin in self._columns[target.table.label].values() if twin.name == own.name)
            if any(twin is not target and twin.values.numbers for twin in twins):
                return False
        if not own.is_main:
            return True
        if own.table.is_view or match(own.name.stem, target.table_words) > max(own.claim, Match.INITIAL):
            return not target.table.is_view
        return _extends(own, target)


def _is_second_key(column: _Column, found: Identifiers) -> bool:
    return column.heading in found.others and (column.values.is_text or bool(column.name.marker))


def _has_text(column: _Column) -> bool:
    return len(column.values.numbers) < len(column.values.distinct)


def _extends(own: _Column, target: _Column) -> bool:
    """Of two columns that both identify their rows, whether the first one's table adds to the second one's."""
    mine, theirs = own.values, target.values
    if mine.is_run and mine.numbers[:1] == theirs.numbers[:1]:
        return False
    if own.name.words != target.name.words and not _values_tell(own, target):
        return False
    if not own.name.stem and not _values_tell(own, target):
        return False
    if own.name == target.name and own.claim != target.claim:
        return own.claim < target.claim
    return (mine.filled, own.table.rows, len(own.table.columns)) < (
        theirs.filled,
        target.table.rows,
        len(target.table.columns),
    )


def _by_name(own: _Column, target: _Column) -> _Candidate | None:
    name, key = own.name, target.name
    if own.values.numbers and name.is_measure and name.words != key.words:
        return None
    if key.stem and (target.is_main or target.claim >= Match.SHORT):
        # A second name for the row, such as product_name, is weaker than the table's own.
        strength = target.claim + target.is_main
        if name.words == key.words or (name.marker and (name.stem, name.marker) == (key.stem, key.marker)):
            return _Candidate(target, Evidence.NAMED, strength) if not _same_table(own, target) else None
        if key.marker and name.words[-len(key.words) :] == key.words:
            return _Candidate(target, Evidence.QUALIFIED, strength + len(key.words))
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
        return _Candidate(target, Evidence.NAMED, found + target.is_main)
    if found == Match.ROLE:
        return _Candidate(target, Evidence.QUALIFIED, found + len(target.table_words) + target.is_main)
    if not found or not target.is_main:
        return None
    if own.values.is_text:
        return _Candidate(target, Evidence.HINT, found)
    # The column must not be better named after its own table, nor the key after something else.
    is_id = name.marker in SURE_MARKERS or (bool(name.marker) and name.marker == key.marker)
    least = Match.PART if name.stem[0] == target.table_words[0] and not key.stem else Match.SHORT
    if is_id and found >= least and found >= own.claim:
        return _Candidate(target, Evidence.HINT, found)
    return None


def _same_table(own: _Column, target: _Column) -> bool:
    return own.table.label == target.table.label


def _by_role(own: _Column, target: _Column) -> _Candidate | None:
    rank = role_rank(own.name, own.table_words, target.table_words)
    return _Candidate(target, Evidence.ROLE, rank) if rank else None


def _is_unusual(target: _Column) -> bool:
    """Whether a column's values could be in this one for any reason but their being small."""
    numbers = target.values.numbers
    if numbers:
        return bool(target.name.marker) and numbers[-1] > 2 * len(numbers)
    return target.values.is_text


def _values_tell(own: _Column, target: _Column) -> bool:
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
