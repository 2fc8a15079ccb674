"""Judges a property's type from all its values together."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Self

from graph_service.query.tree import DateForms, Kind, Scalar
from graph_service.query.values import kind_of, read_date, read_number, typed
from jev_graph import Value

_NEARLY_ALL = 0.9
# Longer text is neither a number, a date nor a value that a question spells out.
LONGEST_VALUE = 80
# What people write where there is no value. These say nothing of the type.
_BLANKS = frozenset({"", "-", "--", "?", "n/a", "na", "#n/a", "nan", "null", "none", "nil", "unknown"})
_PADDED = re.compile(r" *0[0-9]+ *")
_UNITS = "$€£¥%"
_DATE_SPELLINGS = ("iso", "clear date", "day_first", "month_first", "either order")
_KINDS: tuple[Kind, ...] = ("number", "date", "text", "boolean")


def _signs(value: Scalar) -> list[str]:
    """What one value says of its property's type."""
    if not isinstance(value, str):
        return [str(kind_of(value))]
    if value.strip().lower() in _BLANKS:
        return ["blank"]
    if read_number(value) is not None:
        padded = ["padded"] if _PADDED.fullmatch(value) else []
        return ["text", "written number", *padded, *(unit for unit in _UNITS if unit in value)]
    if read_date(value, "iso"):
        return ["text", "iso", *(["plain day"] if len(value) == len("2017-08-06") else [])]
    by_day, by_month = read_date(value, "day_first"), read_date(value, "month_first")
    if by_day and by_month:
        return ["text", "clear date" if by_day == by_month else "either order"]
    return ["text", "day_first"] if by_day else ["text", "month_first"] if by_month else ["text"]


@dataclass
class PropertyProfile:
    """`holders` of the records read have a value. `values` counts those, or a list's items, each with its type."""

    holders: int = 0
    signs: Counter[str] = field(default_factory=Counter)
    values: Counter[tuple[Kind | None, Scalar]] = field(default_factory=Counter)

    @classmethod
    def merged(cls, profiles: Iterable[Self]) -> Self:
        """Enough to judge the type of several labels' property as one."""
        whole = cls()
        for profile in profiles:
            whole.holders += profile.holders
            whole.signs.update(profile.signs)
        return whole

    @classmethod
    def of_kind(cls, kind: str) -> Self:
        """Stands for values that were worked out, and so are all of one kind."""
        return cls(1, Counter(["text", "iso"] if kind == "date" else [kind]))

    @property
    def lists(self) -> bool:
        return bool(self.signs["list"])

    @property
    def nested(self) -> bool:
        return bool(self.signs["list"] or self.signs["nested"])

    @property
    def only_plain_days(self) -> bool:
        """Each is spelt as 2017-08-06, so equal dates are equal text."""
        return self.share("date") == 1 and self.signs["plain day"] == self.signs["text"] and not self.signs["blank"]

    def share(self, kind: Kind) -> float:
        """Of the values that are not blank, how many can be read as `kind`."""
        signs = self.signs
        total = signs["text"] + signs["number"] + signs["boolean"] + signs["nested"]
        if not total:
            return 1.0 if kind == "text" else 0.0
        if kind == "date":
            return sum(signs[spelling] for spelling in _DATE_SPELLINGS) / total
        return (signs[kind] + (signs["written number"] if kind == "number" else 0)) / total

    @property
    def kind(self) -> Kind | None:
        """Digits with leading zeros are codes, and amounts in different units do not compare."""
        not_amounts = self.signs["padded"] or sum(bool(self.signs[unit]) for unit in _UNITS) > 1
        kinds = (kind for kind in _KINDS if not (kind == "number" and not_amounts))
        return next((kind for kind in kinds if self.share(kind) >= _NEARLY_ALL), None)

    @property
    def commonest_kind(self) -> Kind:
        return self.kind or max(_KINDS, key=self.share)

    def in_text(self, kind: Kind | None) -> bool:
        return kind == "date" or (kind == "number" and bool(self.signs["written number"]))

    def date_forms(self, setting: DateForms | None) -> DateForms | None:
        """None if day and month cannot be told apart. What the values prove beats the setting."""
        by_day, by_month = self.signs["day_first"], self.signs["month_first"]
        if bool(by_day) != bool(by_month):
            return "day_first" if by_day else "month_first"
        if by_day or self.signs["either order"]:
            return setting
        return (setting or "day_first") if self.signs["clear date"] else "iso"

    def extremes(self, setting: DateForms | None) -> tuple[Scalar, Scalar] | None:
        """The least and the greatest number or date, as stored."""
        kind, forms = self.kind, self.date_forms(setting) if self.kind == "date" else "iso"
        if kind not in ("number", "date") or not forms:
            return None
        read = [(typed(value, kind, self.in_text(kind), forms), value) for _, value in self.values]
        ordered = sorted((pair for pair in read if pair[0] is not None), key=lambda pair: pair[0])  # type: ignore[arg-type,return-value]
        return (ordered[0][1], ordered[-1][1]) if ordered else None


def profile_properties(records: Iterable[Mapping[str, Value]]) -> dict[str, PropertyProfile]:
    found: defaultdict[str, PropertyProfile] = defaultdict(PropertyProfile)
    for properties in records:
        for key, value in properties.items():
            profile = found[key]
            if value is None:
                continue
            profile.holders += 1
            profile.signs["list"] += isinstance(value, list)
            for item in value if isinstance(value, list) else (value,):
                if isinstance(item, list | dict):
                    profile.signs["nested"] += 1
                elif item is not None:
                    profile.values[kind_of(item), item[: LONGEST_VALUE + 1] if isinstance(item, str) else item] += 1
    for profile in found.values():
        for (_, item), count in profile.values.items():
            for sign in _signs(item):
                profile.signs[sign] += count
    return dict(sorted(found.items()))
