"""Judges a column or a property: by the settings, by its name, and by the values that it was seen to hold."""

from collections import Counter
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from graph_service.access import signs
from graph_service.access.signs import Kind, Sign
from graph_service.settings import TablesSettings

SAMPLED_VALUES = 200
# Of long numbers, this share must be valid cards before any is taken for one.
VALID_CARDS = 0.8
# Of a table's columns.
TEXT_TYPES = "text", "any"


def fits(name: str, pattern: str) -> bool:
    return name.casefold() == pattern.casefold() or fnmatchcase(name.casefold(), pattern.casefold())


def is_named(owners: Sequence[str], key: str, patterns: Iterable[str]) -> bool:
    """A pattern for title fits foaf:title too."""
    keys = {key, key.rpartition(":")[2]}
    return any(fits(f"{owner}.{each}", pattern) for pattern in patterns for owner in owners or [""] for each in keys)


def is_surely_secret(key: str) -> bool:
    """By its name alone, whoever has it."""
    sign = signs.sign_of(key)
    return sign is not None and not sign.shape and sign.kind != "government id"


class Verdict:
    """On one property. `kind` is that of the whole of it, which it has once half of its different values are such.

    `owners` are its table, its node's labels or its edge's type.
    """

    def __init__(self, owners: Sequence[str], key: str, settings: TablesSettings) -> None:
        self._is_revealed = is_named(owners, key, settings.reveal)
        told = (Sign(kind) for pattern, kind in settings.treat_as.items() if is_named(owners, key, [pattern]))
        self._sign = None if self._is_revealed else next(told, None) or signs.sign_of(key.rpartition(".")[2], owners)
        is_id_of_other = key.lower() == "id" and any(map(signs.is_another_thing, owners))
        self.judges_numbers = bool(self._sign) or not (is_id_of_other or signs.names_something_else(key))
        self.kind: Kind | None = self._sign.kind if self._sign and not self._sign.shape else None
        self.is_settled = self._is_revealed or self.kind is not None
        self._seen: set[int] = set()
        self._fitting = Counter[Kind]()
        self._long_numbers = self._valid_cards = 0

    def see(self, value: object) -> None:
        if self.is_settled or type(value) not in (str, int) or hash(value) in self._seen:
            return
        if not (text := str(value).strip()):
            return
        self._seen.add(hash(value))
        if signs.is_as_long_as_a_card(text):
            self._long_numbers += 1
            self._valid_cards += signs.is_card_number(text)
        if self._sign and self._sign.shape and self._sign.shape.fullmatch(text):
            self._fitting[self._sign.kind] += 1
        elif kind := self._by_shape(text):
            self._fitting[kind] += 1
        self.kind = next((kind for kind, count in self._fitting.items() if 2 * count >= len(self._seen)), None)
        self.is_settled = len(self._seen) >= SAMPLED_VALUES

    def of(self, value: object) -> Kind | None:
        """One value may be withheld where the rest are not, as a key among an application's settings is."""
        if self.kind:
            return None if isinstance(value, bool) else self.kind
        return self.by_value(value)

    def by_value(self, value: object) -> Kind | None:
        if not isinstance(value, str) or self._is_revealed or len(value) < signs.SHORTEST_SHAPE:
            return None
        return self._by_shape(value) or signs.quoted_in(value)

    def _by_shape(self, text: str) -> Kind | None:
        if len(text) < signs.SHORTEST_SHAPE:
            return None
        if text in signs.STAND_INS or signs.is_credential(text):
            return signs.STAND_INS.get(text, "credential")
        if not (self.judges_numbers and text[0].isdigit()):
            return None
        if self._valid_cards >= VALID_CARDS * self._long_numbers and signs.is_card_number(text):
            return "card number"
        return "government id" if signs.is_social_security_number(text) else None
