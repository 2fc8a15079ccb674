"""What the names of tables and columns say about keys."""

import re
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache

from graph_service.stores.sql.schema.tables import Table
from service_runtime.language.text import identifier_words

# Words that mark a column as an identifier. The first kind means nothing else.
SURE_MARKERS = frozenset("id uuid guid pk fk".split())
_MARKERS = SURE_MARKERS | frozenset("key code cd no nr num nbr number ref sk identifier".split())
_GLUED = re.compile(r"(.+?)(id|key|code|no|num|number)")
_CHINESE_MARKERS = re.compile("编号|编码|代码")
# Identifiers that name no table.
_STANDARD_CODES = frozenset("sku isbn issn ssn ean upc gtin vin iata icao slug".split())
_TABLE_AFFIXES = frozenset("tbl tb t dim fact fct ref lkp lookup stg raw table data list master 表".split())
_PREPOSITIONS = frozenset("of in for at".split())
_IRREGULAR = {"people": "person", "children": "child", "men": "man", "women": "woman", "indices": "index"}
# A whole number under such a heading is a quantity, whatever table the heading mentions.
_MEASURES = frozenset(
    """count total sum amount quantity qty of per avg average max min price cost age year month day hour minute second
    score point rank rate percent size weight height length duration salary capacity population is has""".split()
)
# A prefix that every column of a table has, as in o_orderkey and o_custkey, is this short.
_LONGEST_PREFIX = 3
# Plural endings go in three steps, which also shorten some singulars, alike in both forms.
_ENDINGS = [(re.compile(r"([sxz]|[cs]h)es?$"), r"\1"), (re.compile(r"ies?$"), "y"), (re.compile(r"(?<=.[^s])s$"), "")]


class Match(IntEnum):
    """How well a column's name names a table. The examples are for `purchase_orders`."""

    NONE = 0
    INITIAL = 1  # pid
    PART = 2  # purchase_id
    SHORT = 3  # po_id, ord_id
    HEAD = 4  # order_id
    ROLE = 5  # replaced_purchase_order_id, purchase_order_of_record
    EXACT = 6  # purchase_order_id


@dataclass(frozen=True)
class Name:
    """A column's singular words. `stem` lacks the `marker`, which is `glued` in "custid", and perhaps in "paid"."""

    words: tuple[str, ...]
    stem: tuple[str, ...]
    marker: str = ""
    glued: bool = False
    plural: bool = False

    @property
    def is_measure(self) -> bool:
        if self.marker in SURE_MARKERS:
            return False
        counts = len(self.words) > 1 and self.words[0] in ("n", "no", "num", "number")
        return counts or self.plural or not _MEASURES.isdisjoint(self.words)


def singular(word: str) -> str:
    word = _IRREGULAR.get(word, word)
    for ending, replacement in _ENDINGS:
        word = ending.sub(replacement, word)
    return word


@lru_cache(maxsize=8_192)
def column_name(heading: str, prefix: str = "") -> Name:
    # Digits number the roles, as in player1_id and team_id_2.
    spelled = identifier_words(re.sub(r"\d+", " ", _CHINESE_MARKERS.sub(" id", heading).replace("#", " no")))
    if spelled[1:] and spelled[0] == prefix and spelled[1] not in _MARKERS:
        del spelled[0]
    words = tuple(map(singular, spelled))
    if not words:
        return Name((heading,), (heading,))
    if spelled[-1] in _STANDARD_CODES:
        return Name(words, words, "code")
    leading = spelled[0] in SURE_MARKERS
    if spelled[-1] in _MARKERS:
        return Name(words, words[leading:-1], spelled[-1])
    if leading:
        return Name(words, words[1:], spelled[0])
    if glued := _GLUED.fullmatch(spelled[-1]):
        return Name(words, (*words[:-1], singular(glued[1])), glued[2], glued=True)
    return Name(words, words, plural=spelled[-1].endswith("s") and not spelled[-1].endswith(("ss", "us", "is")))


def column_names(table: Table) -> dict[str, Name]:
    firsts = {"".join(identifier_words(heading)[:1]) for heading in table.columns}
    prefix = firsts.pop() if len(firsts) == 1 and len(table.columns) > 2 else ""
    return {
        heading: column_name(heading, prefix if len(prefix) <= _LONGEST_PREFIX else "") for heading in table.columns
    }


def table_words(table: Table) -> tuple[str, ...]:
    spelled = identifier_words(table.name)
    meant = [word for word in spelled if word not in _TABLE_AFFIXES and not word.isdigit()]
    return tuple(map(singular, meant or spelled or [table.name]))


def _shortens(short: str, word: str) -> bool:
    """As cust does customer, and dept department."""
    if word.startswith(short):
        return len(short) > 1
    letters = iter(word)
    has_few_vowels = not set(short[2:]) & set("aeiou")
    return len(short) > 2 and short[0] == word[0] and has_few_vowels and all(letter in letters for letter in short)


def match(stem: tuple[str, ...], table: tuple[str, ...]) -> Match:
    if not stem:
        return Match.NONE
    joined, whole = "".join(stem), "".join(table)
    if joined == whole:
        return Match.EXACT
    if any("".join(stem[start:]) == whole for start in range(1, len(stem))):
        return Match.ROLE
    if stem[: len(table)] == table and stem[len(table)] in _PREPOSITIONS:
        return Match.ROLE
    if stem == table[-len(stem) :]:
        return Match.HEAD
    if len(stem) <= len(table) and all(map(_shortens, reversed(stem), reversed(table))):
        return Match.SHORT
    if len(table) > 1 and joined == "".join(word[0] for word in table):
        return Match.SHORT
    if set(stem) <= set(table) or set(table) <= set(stem) or stem[-1] == table[-1] or _shortens(joined, whole):
        return Match.PART
    return Match.INITIAL if joined == whole[0] else Match.NONE
