"""Foreign keys of one column. A name proposes a table, and the values must agree.

Small whole numbers are in every table's key, so only text and unusual numbers can stand in for a name.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from graph_service.stores.sql.inference.evidence import (
    Candidate,
    Evidence,
    Sampled,
    by_name,
    by_role,
    cannot_hold,
    extends,
    is_unusual,
    values_tell,
)
from graph_service.stores.sql.inference.names import Match, column_names, match, table_words
from graph_service.stores.sql.inference.primary import Identifiers
from graph_service.stores.sql.inference.probe import Probe
from graph_service.stores.sql.inference.roles import is_role
from graph_service.stores.sql.schema.tables import ForeignKey, Table

# The share of a column's distinct values that must be found. The better the name, the more may dangle.
_LEAST_SHARE = {
    Evidence.VALUES: 0.95,
    Evidence.HINT: 0.9,
    Evidence.ROLE: 0.9,
    Evidence.QUALIFIED: 0.8,
    Evidence.NAMED: 0.6,
}
# Any other column's name starts with this many letters of the word that it stands for.
_LETTERS_KEPT = 3


class Linker:
    def __init__(self, probe: Probe, tables: Mapping[str, Table], identifiers: Mapping[str, Identifiers]) -> None:
        self._probe = probe
        self._columns: dict[str, dict[str, Sampled]] = {}
        self._targets: list[Sampled] = []
        for label, table in tables.items():
            words, names, found = table_words(table), column_names(table), identifiers[label]
            self._columns[label] = columns = {
                heading: Sampled(table, words, heading, names[heading], values, heading == found.main)
                for heading, values in probe.sample(table).items()
            }
            self._targets += [
                column for heading, column in columns.items() if column.is_main or _is_second_key(column, found)
            ]
        self._by_spelling: dict[str, list[Sampled]] = defaultdict(list)
        self._by_start: dict[str, list[Sampled]] = defaultdict(list)
        for target in self._targets:
            key_words = target.name.stem if target.is_main or target.claim else ()
            for spelling in {"".join(target.table_words), "".join(key_words)} - {""}:
                self._by_spelling[spelling].append(target)
            words = (*target.table_words, *key_words)
            for start in {word[:letters] for word in words for letters in range(1, _LETTERS_KEPT + 1)}:
                self._by_start[start].append(target)
        self._telling = [target for target in self._targets if target.is_main and is_unusual(target)]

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

    def _target(self, own: Sampled) -> Sampled | None:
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
            best = [target for target in best if all(extends(other, target) for other in best if other is not target)]
        return best[0] if best else None

    def _candidates(self, own: Sampled) -> Iterator[Candidate]:
        # On a wide schema, most of the time would go on names that have nothing in common.
        found = self._named(own, self._by_spelling["".join(own.name.stem)])
        if own.values.is_text or not any(candidate.evidence == Evidence.NAMED for candidate in found):
            # Only an identifier is abbreviated down to its consonants or initials.
            letters = 1 if own.name.marker else _LETTERS_KEPT
            near = (target for word in own.name.stem for target in self._by_start[word[:letters]])
            found = self._named(own, dict.fromkeys(near))
        if is_role(own.name):
            roles = (by_role(own, target) for target in self._targets if target.is_main)
            found += [candidate for candidate in roles if candidate and self._may_refer(own, candidate.target)]
        best = max((candidate.evidence for candidate in found), default=Evidence.VALUES)
        # Numbers that are not in the table that their name means are not thereby another table's.
        yield from (candidate for candidate in found if candidate.evidence == best or own.values.is_text)
        for target in self._telling:
            if values_tell(own, target) and self._may_refer(own, target):
                yield Candidate(target, Evidence.VALUES, 0)

    def _named(self, own: Sampled, targets: Iterable[Sampled]) -> list[Candidate]:
        named = (by_name(own, target) for target in targets if not cannot_hold(target, own))
        return [candidate for candidate in named if candidate and self._may_refer(own, candidate.target)]

    def _may_refer(self, own: Sampled, target: Sampled) -> bool:
        if own is target or cannot_hold(target, own):
            return False
        if target.table.is_view and not own.table.is_view:
            # A view is made of tables, so its values are in theirs whatever they mean.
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
        return extends(own, target)


def _is_second_key(column: Sampled, found: Identifiers) -> bool:
    return column.heading in found.others and (column.values.is_text or bool(column.name.marker))
