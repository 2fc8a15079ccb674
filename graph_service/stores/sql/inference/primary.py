"""Which columns identify a table's rows. Being unique is not enough, since a column can be so by luck."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cache

from graph_service.stores.sql.inference.names import SURE_MARKERS, Match, Name, column_names, match, table_words
from graph_service.stores.sql.inference.probe import Probe
from graph_service.stores.sql.schema.tables import DATED, Table

# With this many rows, a first column that is named like an id and never repeats is hardly so by luck.
_ROWS_BEYOND_LUCK = 50
_LINK_WIDTHS = (2, 3)
# A link table with more columns of its own, or with a time, records events, and the same pair may meet again.
_MOST_LINK_PROPERTIES = 3
_TIME_WORDS = frozenset("date time timestamp datetime year month day season at on when".split())


@dataclass(frozen=True)
class Identifiers:
    """`main` stands for a row, if any column does, and `key` is what is sure enough to be the table's key.

    `others` are unique in the sample too, and are not named after another table.
    """

    key: tuple[str, ...]
    main: str | None
    others: tuple[str, ...]


def claim(name: Name, table: tuple[str, ...]) -> Match:
    """How surely a column of this name, in this table, is about the table's own rows."""
    if not name.stem:
        return Match.EXACT
    found = match(name.stem, table)
    # In `staff`, manager_staff_id is another row's.
    return Match.PART if found == Match.ROLE else found


def find_identifiers(probe: Probe, tables: Mapping[str, Table]) -> dict[str, Identifiers]:
    by_initial = defaultdict(set)
    for table in tables.values():
        words = table_words(table)
        for word in () if table.is_view else words:
            by_initial[word[0]].add(words)

    @cache
    def best_match(stem: tuple[str, ...]) -> Match:
        near = {words for word in stem for words in by_initial[word[0]]}
        return max((match(stem, words) for words in near), default=Match.NONE)

    def identifiers(table: Table) -> Identifiers:
        words, names = table_words(table), column_names(table)
        linked = {column for key in table.foreign_keys for column in key.columns}
        own = {}
        for column, values in probe.sample(table).items():
            name = names[column]
            # It takes another table's whole name to disown a first column, and more than an initial for any other.
            tolerated = Match.HEAD if column == next(iter(table.columns)) else Match.INITIAL
            if (
                values.unique
                and column not in linked
                and best_match(name.stem) <= max(match(name.stem, words), tolerated)
            ):
                own[column] = name
        if len(table.key) == 1:
            return Identifiers(table.key, table.key[0], tuple(column for column in own if column != table.key[0]))
        return _choose(probe, table, own) if not table.key else Identifiers(table.key, None, tuple(own))

    return {label: identifiers(table) for label, table in tables.items()}


def _choose(probe: Probe, table: Table, own: Mapping[str, Name]) -> Identifiers:
    words, first = table_words(table), next(iter(table.columns), "")

    def is_sure(column: str) -> bool:
        name = own[column]
        if not name.stem:
            return name.marker in SURE_MARKERS or column == first
        least = Match.INITIAL if column == first else Match.SHORT
        return bool(name.marker) and claim(name, words) >= least and not name.is_measure

    def preference(column: str) -> tuple[bool, Match]:
        return own[column].marker in SURE_MARKERS, claim(own[column], words)

    sure = sorted(filter(is_sure, own), key=preference, reverse=True)
    main = next((column for column in sure if probe.is_unique(table, (column,))), None)
    key = (main,) if main else ()
    if not main and first in own:
        values = probe.sample(table)[first]
        if own[first].marker or values.is_text or claim(own[first], words) == Match.EXACT:
            main = first
        if own[first].marker and values.rows >= _ROWS_BEYOND_LUCK and probe.is_unique(table, (first,)):
            key = (first,)
    return Identifiers(key, main, tuple(column for column in own if column != main))


def with_late_key(
    probe: Probe, table: Table, identifiers: Identifiers, referred: Collection[tuple[str, tuple[str, ...]]]
) -> Table:
    """Foreign keys show two more kinds of key: what others refer to, and the ends of a link."""
    if table.key:
        return table
    targets = sorted(columns for label, columns in referred if label == table.label)
    targets.sort(key=lambda columns: columns != (identifiers.main,))
    for columns in filter(None, (*targets, _link_ends(table))):
        if set(columns) <= table.columns.keys() and probe.is_unique(table, columns):
            return replace(table, key=columns, key_origin="inferred")
    return table


def _link_ends(table: Table) -> tuple[str, ...]:
    linked = {column for key in table.foreign_keys for column in key.columns}
    others = {column: name for column, name in column_names(table).items() if column not in linked}
    is_timed = any(
        table.columns[column].type in DATED or not _TIME_WORDS.isdisjoint(name.words) for column, name in others.items()
    )
    if (
        len(table.foreign_keys) < 2
        or len(linked) not in _LINK_WIDTHS
        or len(others) > _MOST_LINK_PROPERTIES
        or is_timed
    ):
        return ()
    return tuple(column for column in table.columns if column in linked)
