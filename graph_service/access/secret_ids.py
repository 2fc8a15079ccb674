"""Judges a node's id, which has no column's name to go by: by its shape, its labels and the edges that lead to it."""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import NamedTuple

from graph_service.access import signs
from graph_service.access.judging import VALID_CARDS, is_named
from graph_service.access.signs import Kind
from graph_service.settings import TablesSettings

# What `reveal` and `schema` call a node's id.
ID = "id"
_NUMBERED = re.compile(r"(.*[:/#_])?(\d[\d -]{9,35}\d)")
_FLAGS = "yes", "no", "true", "false"


class Series(NamedTuple):
    """Ids that may be numbers of one kind of thing, as card:4111111111111111 and card:4012888888881881 are."""

    prefix: str
    first_digit: str
    length: int


def series_of(node_id: str) -> Series | None:
    found = _NUMBERED.fullmatch(node_id)
    return Series(found[1] or "", found[2][0], len(found[2])) if found else None


def are_cards(valid: int, seen: int) -> bool:
    """Of a series of other numbers, such as barcodes, one in ten is a valid card's by chance."""
    return valid >= VALID_CARDS * seen


def shape_of(text: str) -> Kind | None:
    """Of an id, or of the last part of one such as session:KEY."""
    if len(text) < signs.SHORTEST_SHAPE:
        return None
    if number := _NUMBERED.fullmatch(text):
        if signs.is_card_number(number[2]):
            return "card number"
        if signs.is_social_security_number(number[2]):
            return "government id"
    if signs.is_credential(text) or signs.is_credential(text.partition(":")[2]):
        return "credential"
    return signs.quoted_in(text)


def is_excused(node_id: str, labels: Collection[str], into: Collection[str], settings: TablesSettings) -> bool:
    """Whether an id with a secret's shape is to be served. `into` are the types of the edges that lead to it."""
    if is_named([*labels], ID, settings.reveal) or any(is_named([], stated_key(t), settings.reveal) for t in into):
        return True
    if not (series := series_of(node_id)) or shape_of(node_id) == "credential":
        return False
    if any(signs.sign_of(stated_key(relation)) for relation in into):
        return False
    return any(map(signs.is_another_thing, (*labels, *into, *re.findall(r"\w+", series.prefix)[-1:])))


@lru_cache(10_000)
def stated_key(relation: str) -> str:
    """The property that a triple gives its subject: has_password gives password."""
    return re.sub("(?i)^has[_ ]?(?=.)", "", relation)


def values_among(objects: Iterable[str]) -> list[str]:
    """That Bo has_password yes is no secret."""
    return [each for each in objects if each.lower() not in _FLAGS]


def stand_in(kind: Kind, mark: str) -> str:
    """It serves as the node's name too."""
    return f"withheld {kind} {mark}"
