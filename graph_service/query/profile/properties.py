"""Judges a property's type from all its values together."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Self, cast

from graph_service.query.durations import read_duration
from graph_service.query.profile.notations import names_codes, notation_of
from graph_service.query.profile.stated import Stated
from graph_service.query.tree import DateForms, Kind, Notation, Scalar
from graph_service.query.values import (
    COUNTS,
    DURATIONS,
    ENDLESS,
    decimals_of,
    kind_of,
    offset_of,
    read_date,
    read_list,
    read_number,
    typed,
    with_point,
)
from graph_service.stores.table_keys import DECLARED_KINDS
from jev_graph import Value

NEARLY_ALL, _MOST = 0.9, 0.5
# Longer text is neither a number, a date nor a value that a question spells out.
LONGEST_VALUE = 80
# Numbers with more decimals are measurements, and no amounts.
_MOST_DECIMALS = 6
# What people and programs write where there is no value. These say nothing of the type.
_BLANKS = frozenset({"", "-", "--", "?", "n/a", "na", "#n/a", "nan", "null", "none", "nil", "unknown"})
_ZERO_DATE = re.compile(r"0000-00-00([ T]00:00:00(\.0+)?(\+00)?)?")
_CODE = re.compile(r" *(0[0-9]+|[0-9]{16,}) *")
_LISTED = re.compile(r"[0-9]+([.,] ?[0-9]+){2,}|[0-9]+, [0-9]+")
_DIGIT = re.compile("[0-9]")
_UNITS = "$€£¥%"
_DATE_SPELLINGS = ("iso", "clear date", "day_first", "month_first", "either order")
_KINDS: tuple[Kind, ...] = ("number", "date", "text", "boolean")
_TRUTHS = (("true", "false"), ("1", "0"), ("y", "n"), ("yes", "no"), ("t", "f"), ("是", "否"))
_YES, _NO = map(frozenset, zip(*_TRUTHS, strict=True))
_MOST_SPELLINGS = 12


def _signs(value: Scalar) -> tuple[str, ...]:
    """What one value says of its property's type."""
    if isinstance(value, str):
        return _signs_of_text(value)
    return ("boolean",) if isinstance(value, bool) else ("number",) if value else ("number", "zero")


@lru_cache(maxsize=16_384)
def _signs_of_text(text: str) -> tuple[str, ...]:
    if text.strip().lower() in _BLANKS or _ZERO_DATE.fullmatch(text):
        return ("blank",)
    if not _DIGIT.search(text):
        return ("text", "endless") if text in ENDLESS else ("text",)
    return "text", *(_number_signs(text) or _date_signs(text) or _other_signs(text))


def _number_signs(text: str) -> list[str]:
    by_point, by_comma = read_number(text), read_number(with_point(text)) if "," in text or "." in text else None
    if _CODE.fullmatch(text):
        return ["code", *(["written number"] if by_point is not None else [])]
    if by_point is None and (by_comma is None or ", " in text):
        return []
    if by_point is None:
        marks = ["comma number", "comma only"]
    else:
        marks = [
            "written number",
            "point only" if by_comma is None and ("." in text or "," in text) else "comma number",
        ]
    return [*marks, *(["zero"] if by_point == 0 else []), *(unit for unit in _UNITS if unit in text)]


def _date_signs(text: str) -> list[str]:
    if read_date(text, "iso"):
        signs = ["iso", "plain day" if len(text) == len("2017-08-06") else "timed"]
    elif (by_day := read_date(text, "day_first")) and (by_month := read_date(text, "month_first")):
        signs = ["clear date" if by_day == by_month else "either order"]
    elif by_day or read_date(text, "month_first"):
        signs = ["day_first" if by_day else "month_first"]
    else:
        return []
    offset = offset_of(text)
    return signs if offset is None else [*signs, "zoned", *(["offset"] if offset else [])]


def _other_signs(text: str) -> list[str]:
    if read_duration(text) is not None:
        return ["duration", *(["two fields"] if text.count(":") == 1 else [])]
    return ["listed"] if _LISTED.fullmatch(text) else []


@dataclass
class PropertyProfile:
    """`holders` of the records read have a value. `values` counts those, or a list's items, each with its type.

    No number has more than `scale` decimals. If `complete`, `values` has those of the records that were not read too.
    """

    holders: int = 0
    signs: Counter[str] = field(default_factory=Counter)
    values: Counter[tuple[Kind | None, Scalar]] = field(default_factory=Counter)
    stated: Stated = field(default_factory=Stated)
    notation: Notation | None = None
    scale: int | None = None
    complete: bool = False

    @classmethod
    def of(cls, key: str, values: Iterable[Value], stated: Stated) -> Self:
        given: list[Value] = [value for value in values if value is not None]
        profile = cls(len(given), stated=stated)
        lists = [] if stated.read_as == "text" else _saved_as_text(given)
        for value in lists or given:
            if isinstance(value, list):
                profile.signs["text list" if lists else "list"] += 1
            for item in value if isinstance(value, list) else (value,):
                if isinstance(item, list | dict):
                    profile.signs["nested"] += 1
                elif item is not None:
                    profile.values[_counted(item)] += 1
        for (_, item), count in profile.values.items():
            for sign in ("text",) if lists and isinstance(item, str) else _signs(item):
                profile.signs[sign] += count
        profile.signs["named as codes"] = int(names_codes(key))
        profile._decide(key)
        return profile

    def _decide(self, key: str) -> None:
        values = {value: count for (kind, value), count in self.values.items() if kind != "boolean"}
        self.notation = notation_of(key, self.stated, values, self.signs)
        if self.stated.strict and DECLARED_KINDS.get(self.stated.declared) == "number":
            # The database adds its own decimals exactly, and its floats are no decimals.
            self.scale = 0 if self.stated.declared in ("integer", "bits") else None
        elif self.share("number"):
            numbers = (typed(value, "number", True, self.forms("number")) for value in values)
            scale = max((decimals_of(number) for number in numbers if isinstance(number, float)), default=0)
            self.scale = scale if scale <= _MOST_DECIMALS else None

    def learn(self, key: str, counts: Iterable[tuple[Value, int]], weight: float) -> None:
        """Adds values that the sample lacks. Each record that has one counts as `weight` of those that were read."""
        for value, count in counts:
            if not (value is None or isinstance(value, list | dict) or _counted(value) in self.values):
                self.values[_counted(value)] = max(round(count * weight), 1)
                self.signs.update(dict.fromkeys(_signs(_counted(value)[1]), cast(int, count * weight)))
        self._decide(key)

    def listed(self, key: str, counts: Iterable[tuple[Value, int]], weight: float) -> Self:
        """With these, which are all its values, in place of the sample's. `weight` is as `learn` has it."""
        ordered = sorted((each for each in counts if each[0] is not None), key=lambda each: -each[1])
        holders = math.ceil(weight * sum(count for _, count in ordered))
        whole = type(self)(holders, Counter({"named as codes": names_codes(key)}), stated=self.stated, complete=True)
        whole.learn(key, ordered, weight)
        return whole

    @classmethod
    def merged(cls, profiles: Iterable[Self]) -> Self:
        """Enough to judge the type of several labels' property as one."""
        held = [profile for profile in profiles if profile.holders]
        whole = cls(sum(profile.holders for profile in held))
        for profile in held:
            whole.signs.update(profile.signs)
            whole.values.update(profile.values if len(profile.values) <= _MOST_SPELLINGS else ())
        if len({(profile.stated, profile.notation) for profile in held}) == 1:
            whole.stated, whole.notation = held[0].stated, held[0].notation
        scales = [profile.scale for profile in held]
        whole.scale = None if None in scales else max(filter(None, scales), default=0)
        return whole

    @classmethod
    def of_kind(cls, kind: str) -> Self:
        """Stands for values that were worked out, and so are all of one kind."""
        return cls(1, Counter(["text", "iso"] if kind == "date" else [kind]))

    @property
    def lists(self) -> bool:
        return bool(self.signs["list"] or self.signs["text list"])

    @property
    def nested(self) -> bool:
        return bool(self.signs["list"] or (self.signs["nested"] and not self.signs["text list"]))

    @property
    def only_plain_days(self) -> bool:
        """Each is spelt as 2017-08-06, so equal dates are equal text."""
        signs = self.signs
        return self.share("date") == 1 and 0 < signs["plain day"] == signs["text"] and not signs["blank"]

    @property
    def _written_numbers(self) -> int:
        if self.notation in DURATIONS:
            return self.signs["duration"]
        return self.signs["comma number" if self.notation == "decimal_comma" else "written number"]

    def share(self, kind: Kind) -> float:
        """Of the values that are not blank, how many can be read as `kind`."""
        signs = self.signs
        total = signs["text"] + signs["number"] + signs["boolean"] + signs["nested"]
        if not total:
            return 1.0 if kind == "text" else 0.0
        if kind == "date" and self.notation in COUNTS:
            fitting = signs["number"] + self._written_numbers
        elif kind == "date":
            fitting = sum(signs[spelling] for spelling in (*_DATE_SPELLINGS, "endless"))
        else:
            fitting = signs[kind] + (self._written_numbers if kind == "number" else 0)
        # What `learn` adds are fractions.
        return round(fitting / total, 12)

    @property
    def stated_kind(self) -> Kind | None:
        if self.stated.read_as in _KINDS:
            return self.stated.read_as
        if self.notation in COUNTS:
            return "date"
        if self.stated.read_as or self.stated.order:
            return "number" if self.notation else "text"
        kind = DECLARED_KINDS.get(self.stated.declared) if self.stated.strict else None
        # People keep numbers and dates in columns of text.
        return None if kind == "text" else kind

    @property
    def kind(self) -> Kind | None:
        """Digits with leading zeros are codes, and amounts in different units do not compare."""
        if kind := self.stated_kind:
            return kind
        signs = self.signs
        are_amounts, numbers = not signs["code"] and sum(bool(signs[unit]) for unit in _UNITS) < 2, self.share("number")
        # Under a name such as `room_no`, 101 and A1 are alike.
        if are_amounts and (numbers >= NEARLY_ALL or (numbers > _MOST and not signs["named as codes"])):
            return "number"
        if self.share("date") > _MOST:
            return "date"
        return next((kind for kind in _KINDS[2:] if self.share(kind) >= NEARLY_ALL), None)

    @property
    def commonest_kind(self) -> Kind:
        return self.kind or max(_KINDS, key=self.share)

    @property
    def truths(self) -> tuple[list[Scalar], list[Scalar]] | None:
        """For a flag that is not saved as a boolean, the ways in which it was seen to say yes, and no."""
        if len(self.values) > _MOST_SPELLINGS or self.signs["boolean"] or self.lists or self.stated.read_as:
            return None
        seen = {value: _folded(value) for (_, value), _ in self.values.most_common() if _signs(value) != ("blank",)}
        if not seen or not set(seen.values()) <= _YES | _NO:
            return None
        return [v for v in seen if seen[v] in _YES], [v for v in seen if seen[v] in _NO]

    def in_text(self, kind: Kind | None) -> bool:
        if kind == "date":
            return self.notation not in COUNTS or bool(self._written_numbers)
        return kind == "number" and bool(self._written_numbers or self.notation in DURATIONS)

    def forms(self, kind: Kind) -> Notation:
        """The notation that is decided for this kind, if any."""
        fits = kind == ("date" if self.notation in COUNTS else "number")
        return self.notation if self.notation and fits else "iso"

    def date_forms(self, setting: DateForms | None) -> Notation | None:
        """None if day and month cannot be told apart. What the values prove beats the setting."""
        if self.notation in COUNTS:
            return self.notation
        by_day, by_month = self.signs["day_first"], self.signs["month_first"]
        if bool(by_day) != bool(by_month):
            return "day_first" if by_day else "month_first"
        if by_day or self.signs["either order"]:
            return setting
        return (setting or "day_first") if self.signs["clear date"] or self.signs["endless"] else "iso"

    def zone(self, wanted: str) -> str:
        """The zone to move its dates to, or nothing if that would change none."""
        has_zone = self.signs["zoned"] or (self.notation in COUNTS and self.notation != "serial_date")
        return wanted if self.signs["offset"] or (has_zone and wanted != "UTC") else ""

    def extremes(self, setting: DateForms | None) -> tuple[Scalar, Scalar] | None:
        """The least and the greatest number or date, as stored. A count of seconds or days is given as its date."""
        kind = self.kind
        if kind not in ("number", "date") or not (
            forms := self.date_forms(setting) if kind == "date" else self.forms(kind)
        ):
            return None
        in_text, zone = self.in_text(kind), self.zone("UTC")
        read = {typed(value, kind, in_text, forms, zone): value for _, value in self.values}
        if not (meant := [each for each in read if each is not None]):
            return None
        least, greatest = min(meant), max(meant)
        return (least, greatest) if forms in COUNTS or forms in DURATIONS else (read[least], read[greatest])


def _counted(item: Scalar) -> tuple[Kind | None, Scalar]:
    return ("text", item[: LONGEST_VALUE + 1]) if isinstance(item, str) else (kind_of(item), item)


def _folded(value: Scalar) -> str:
    return value.strip().lower() if isinstance(value, str) else f"{value:g}"


def _saved_as_text(values: list[Value]) -> list[Value]:
    """With the lists that they spell in JSON, if most do. Otherwise none."""
    if 2 * sum(isinstance(value, str) and value[:1] == "[" for value in values) <= sum(map(bool, values)):
        return []
    lists = [read_list(value) for value in values]
    found = sum(isinstance(each, list) and all(not isinstance(item, list | dict) for item in each) for each in lists)
    return lists if 2 * found > sum(map(bool, values)) else []


def profile_properties(
    records: Iterable[Mapping[str, Value]], stated: Callable[[str], Stated] = lambda key: Stated()
) -> dict[str, PropertyProfile]:
    columns: defaultdict[str, list[Value]] = defaultdict(list)
    for properties in records:
        for key, value in properties.items():
            columns[key].append(value)
    return {key: PropertyProfile.of(key, values, stated(key)) for key, values in sorted(columns.items())}
