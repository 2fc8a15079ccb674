"""Settles what kind of value each side of a comparison is read as."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from graph_service.query import tree
from graph_service.query.checking import meanings
from graph_service.query.dates import WEEKDAYS, period, shifted
from graph_service.query.profile.properties import NEARLY_ALL, PropertyProfile
from graph_service.query.tree import Condition, Constant, DateForms, Expression, Kind, Operator, PeriodUnit
from graph_service.query.values import COUNTS, DURATIONS, MIDNIGHT, read_number, read_period, seconds_of, typed
from jev_graph import FailedPreconditionError, InvalidArgumentError
from jev_graph._shared.client import value_text
from service_runtime.language.spelling import quote, unknown

Sort: TypeAlias = Kind | Literal["node", "edge"]

# Text is read as numbers or dates on request, though they are not its type, if this much of it is such.
_MOSTLY = 0.5
_SECONDS_A_DAY = 86_400
_BOOLEANS = {"true": True, "false": False, "1": True, "0": False}
_MIRRORED: dict[Operator, Operator] = {"=": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_PLURALS = {"number": "numbers", "text": "text", "date": "dates", "boolean": "true or false"}


def invalid(problem: str) -> InvalidArgumentError:
    return InvalidArgumentError("INVALID_QUERY", problem)


def mismatch(problem: str) -> InvalidArgumentError:
    return InvalidArgumentError("TYPE_MISMATCH", problem)


@dataclass(frozen=True)
class Operand:
    """A checked expression, which messages call `words`. A property has a `profile`, and is not yet read as a kind.

    Text that names a period has its unit. A node has one of `labels`, if there are any.
    The text of an enum has its values' `order`.
    """

    expression: Expression
    sort: Sort
    words: str
    profile: PropertyProfile | None = None
    sampled: bool = False
    period: PeriodUnit | None = None
    labels: tuple[str, ...] = ()
    order: tuple[str, ...] = ()

    def holds(self, sort: Sort) -> bool:
        if self.period and sort == "date":
            return self.period != "weekday"
        if self.profile is None or sort in ("node", "edge"):
            return sort == self.sort
        if sort == self.profile.stated_kind:
            return True
        if self.profile.kind == "text" and sort != "text" and self.profile.holders:
            return self.profile.share(sort) >= _MOSTLY
        blanks = sort == "text" and self.profile.signs["blank"]
        return bool(self.profile.share(sort) or blanks or not self.profile.holders)

    def described(self) -> str:
        return f"{self.words} ({_PLURALS.get(self.sort, self.sort) if self.profile else self.sort})"


@dataclass
class Reader:
    """`date_order` is the setting, and `zone` the caller's. `scales` has the decimals of the numbers that were read."""

    date_order: DateForms | None
    zone: str = "UTC"
    warnings: dict[str, None] = field(default_factory=dict)
    scales: dict[Expression, int | None] = field(default_factory=dict)

    def read(self, operand: Operand, sort: Sort) -> Expression:
        if not operand.holds(sort):
            raise mismatch(f"{operand.described()} cannot be read as {_PLURALS.get(sort, sort + 's')}")
        if operand.period and sort == "date":
            return _first_second(operand.expression, operand.period)
        if isinstance(operand.expression, tree.Null) and sort not in ("node", "edge"):
            return tree.Null(sort)
        if operand.profile is None or not isinstance(operand.expression, tree.Property) or sort in ("node", "edge"):
            return operand.expression
        profile = operand.profile
        forms = profile.date_forms(self.date_order) if sort == "date" else profile.forms(sort)
        if forms is None:
            raise _ambiguous(f"in {operand.words}")
        is_blank = profile.signs["blank"] == profile.holders
        if sort in ("number", "date") and not is_blank and (share := profile.share(sort)) < 1:
            misfits = f"about {max(1 - share, 0.001):.1%} of the values of {operand.words} are not {_PLURALS[sort]}"
            self.warnings[f"{misfits}, and count as missing"] = None
        if forms == "duration" and profile.stated.declared != "interval":
            self.warnings[meanings.duration_warning(operand.words, profile)] = None
        spelt, zone = profile.in_text(sort), profile.zone(self.zone) if sort == "date" else ""
        in_text = spelt or (operand.sampled and (sort == "number" or forms in COUNTS))
        read = tree.Typed(operand.expression, sort, in_text, forms, spelt and forms not in COUNTS, zone)
        self.scales[read] = profile.scale
        return read

    def shown(self, operand: Operand) -> Expression:
        """As stored, but for a date saved as a number, which tells nobody anything."""
        is_count = operand.profile and operand.profile.notation in COUNTS and not operand.profile.lists
        return self.read(operand, "date") if is_count else operand.expression

    def single(self, operand: Operand, sort: Sort | None = None) -> Expression:
        """For where one value is needed, and a list's items will not do."""
        is_text = (sort or operand.sort) == "text"
        if operand.profile and (operand.profile.signs["list"] or (operand.profile.lists and not is_text)):
            self.warnings[f"some values of {operand.words} are lists, and count as missing"] = None
        return self.read(operand, sort or operand.sort)

    def beside(self, operand: Operand, sort: Sort) -> Expression:
        """As `single`, but constant text is read as the number, or as the first second of the date, that it spells."""
        if operand.sort != "text" or sort not in ("number", "date") or not isinstance(operand.expression, Constant):
            return self.single(operand, sort)
        text = str(operand.expression.value)
        value = read_number(text) if sort == "number" else (self._period(text, operand) or [None])[0]
        if value is None:
            raise mismatch(f"{operand.words} is no {sort}")
        return Constant(value, sort)

    def ordered(self, operand: Operand, sort: Sort | None = None) -> Expression:
        """A value that is less or greater as the operand is."""
        value = self.single(operand, sort)
        if operand.order and (sort or operand.sort) == "text":
            return meanings.place(value, operand.order)
        return _place_in_week(value) if operand.period == "weekday" else value

    def key(self, operand: Operand) -> Expression:
        """What equal values share: "1,200" and "1200" are one number. Other values are as stored."""
        profile = operand.profile
        if profile is None or profile.lists or not profile.kind or not profile.in_text(profile.kind):
            return self.shown(operand)
        if profile.share(profile.kind) < NEARLY_ALL and not profile.stated_kind:
            # So many other values are groups of their own, and not one of missing values.
            return operand.expression
        if profile.kind == "date" and (profile.only_plain_days or not profile.date_forms(self.date_order)):
            return operand.expression
        return self.read(operand, operand.sort)

    def compare(self, operator: Operator, left: Operand, right: Operand, ignore_case: bool = False) -> Condition:
        if operator not in _MIRRORED:
            one, other = (self.read(side, "text") for side in (left, right))
            test = tree.Compare(operator, *(_lowered(side) if ignore_case else side for side in (one, other)))
            return any_item(left, any_item(right, test))
        if isinstance(left.expression, Constant) and (
            not isinstance(right.expression, Constant) or right.sort == "date" or right.period
        ):
            operator, left, right = _MIRRORED[operator], right, left
        if isinstance(right.expression, Constant):
            return any_item(left, self.against(operator, left, right, ignore_case))
        sort = self._common_sort(left, right)
        _check_ordered(operator, sort)
        sides = [self.read(side, sort) for side in (left, right)]
        if operator != "=" and left.period == right.period == "weekday":
            sides = [*map(_place_in_week, sides)]
        elif operator != "=" and sort == "text" and left.order and left.order == right.order:
            sides = [meanings.place(side, left.order) for side in sides]
        test = tree.Compare(operator, *(_lowered(side) if ignore_case and sort == "text" else side for side in sides))
        return any_item(left, any_item(right, test))

    def against(self, operator: Operator, operand: Operand, other: Operand, ignore_case: bool = False) -> Condition:
        """`other` is a constant."""
        constant = other.expression
        assert isinstance(constant, Constant)
        if operand.period == "weekday":
            return _against_weekday(operator, operand, constant)
        if operator == "=" and isinstance(constant.value, bool) and (flag := self._flag(operand, constant.value)):
            return flag
        if operator != "=" and operand.order:
            if constant.value not in operand.order:
                raise mismatch(f"for {operand.words}, {unknown('value', str(constant.value), operand.order)}")
            return tree.Compare(
                operator, self.ordered(operand), Constant(operand.order.index(constant.value), "number")
            )
        sort, first, last = self._convert(constant, operand, operator == "=")
        if other.period == "week" and sort == "date":
            last = Constant(shifted(str(last.value), 6 * _SECONDS_A_DAY, "second") or last.value, "date")
        _check_ordered(operator, sort)
        if sort == "node":
            return tree.OneOf(operand.expression, (first.value,))
        value = self.read(operand, sort)
        if ignore_case and sort == "text":
            return tree.Compare(operator, _lowered(value), _lowered(first))
        if operator == "=" and sort == "text":
            self._warn_if_recased(operand, str(first.value))
        if operator == "=" and first != last:
            return tree.AllOf((tree.Compare(">=", value, first), tree.Compare("<=", value, last)))
        return tree.Compare(operator, value, last if operator in ("<=", ">") else first)

    def _flag(self, operand: Operand, truth: bool) -> Condition | None:
        """That a flag saved as 1 or "Y" says so, or that a date such as `deleted_at` is there."""
        if operand.profile is None:
            return None
        if operand.sort == "date":
            absent = tree.Missing(self.key(operand))
            return tree.Not(absent) if truth else absent
        if not (truths := operand.profile.truths) or operand.sort not in ("text", "number"):
            return None
        value, sort = self.read(operand, operand.sort), operand.sort
        yes, no = (tuple({typed(each, sort, sort == "number", "iso"): None for each in side}) for side in truths)
        wanted, other = (yes, no) if truth else (no, yes)
        return tree.OneOf(value, wanted) if wanted else tree.Not(tree.OneOf(value, other))  # type: ignore[arg-type]

    def days_between(self, later: Operand, earlier: Operand) -> Expression:
        """A constant day, month or year is its first second here."""

        def seconds(side: Operand, other: Operand) -> Expression:
            if not isinstance(side.expression, Constant):
                return tree.Seconds(self.single(side, "date"))
            if side.sort not in ("text", "date"):
                raise mismatch(f"only a date can be taken from a date, and {side.words} is none")
            span = self._period(str(side.expression.value), other)
            if not span or (since := seconds_of(span[0])) is None:
                raise mismatch(f"{side.words} is no date")
            return Constant(since, "number")

        difference = tree.Arithmetic("-", seconds(later, earlier), seconds(earlier, later))
        return tree.Arithmetic("/", difference, Constant(_SECONDS_A_DAY, "number"))

    def _warn_if_recased(self, operand: Operand, text: str) -> None:
        if operand.profile and ("text", text) not in operand.profile.values:
            folded = text.strip().lower()
            for _, seen in operand.profile.values:
                if isinstance(seen, str) and seen.strip().lower() == folded:
                    self.warnings[f"{operand.words} was seen as {quote(seen)}, which is not {quote(text)}"] = None
                    return

    def among(self, operand: Operand, constants: Sequence[Operand]) -> Condition:
        listed: dict[Expression, list[tree.Scalar]] = {}
        others = []
        for test in (self.against("=", operand, constant) for constant in constants):
            match test:
                case tree.Compare(left=value, right=Constant(value=one)) | tree.OneOf(operand=value, values=(one,)):
                    listed.setdefault(value, []).append(one)
                case _:
                    others.append(test)
        tests = (*(tree.OneOf(value, tuple(dict.fromkeys(ones))) for value, ones in listed.items()), *others)
        return any_item(operand, tests[0] if len(tests) == 1 else tree.AnyOf(tests))

    def _common_sort(self, left: Operand, right: Operand) -> Sort:
        if left.period != right.period and left.period and right.period:
            return "date"
        # Any date or number in text can be read as text too, which would order it wrongly.
        for sort in sorted({left.sort, right.sort}, key=lambda sort: (sort == "text", sort)):
            if left.holds(sort) and right.holds(sort):
                return sort
        raise mismatch(f"{left.described()} cannot be compared with {right.described()}")

    def _convert(self, constant: Constant, operand: Operand, equality: bool) -> tuple[Sort, Constant, Constant]:
        """What to read the operand as, and the first and the last value that the constant stands for."""
        value = constant.value
        whole = isinstance(value, float) and value.is_integer()
        text = str(int(value)) if whole else value_text(value)
        if operand.sort == "node" and constant.kind != "boolean":
            return "node", Constant(text, "text"), Constant(text, "text")
        is_dated = operand.sort == "date" or operand.period
        if is_dated and constant.kind != "boolean" and (span := self._period(text, operand)):
            if operand.period and period(operand.period, span[0]) == text:
                return "text", Constant(text, "text"), Constant(text, "text")
            return "date", Constant(span[0], "date"), Constant(span[1], "date")
        if operand.sort == "number" and constant.kind == "text" and (number := _number(text, operand)) is not None:
            constant = Constant(number, "number")
        elif operand.sort == "boolean" and text.lower() in _BOOLEANS:
            constant = Constant(_BOOLEANS[text.lower()], "boolean")
        elif operand.sort == "text" and equality and not operand.holds(constant.kind):
            constant = Constant(text, "text")
        # To find "n/a" among numbers is sound. To be less than it is not.
        orders_as_text = constant.kind == "text" and not equality and operand.sort != "text"
        if not operand.holds(constant.kind) or (orders_as_text and not (operand.profile and not operand.profile.kind)):
            shown = quote(text) if constant.kind == "text" else text
            raise mismatch(f"{operand.described()} cannot be compared with {shown}")
        return constant.kind, constant, constant

    def _period(self, text: str, operand: Operand) -> tuple[str, str] | None:
        by_day, by_month = read_period(text, "day_first", self.zone), read_period(text, "month_first", self.zone)
        if not (by_day and by_month) or by_day == by_month:
            return by_day or by_month
        signs = operand.profile.signs if operand.profile else None
        proven = [order for order in ("day_first", "month_first") if signs and signs[order]]
        if not (order := proven[0] if len(proven) == 1 else self.date_order):
            raise _ambiguous(f"in {quote(text)}")
        return by_day if order == "day_first" else by_month


def any_item(operand: Operand, test: Condition) -> Condition:
    if not (operand.profile and operand.profile.lists and isinstance(operand.expression, tree.Property)):
        return test
    in_text = bool(operand.profile.signs["text list"])
    if tree.windows([test]) or (in_text and meanings.spells_json(test)):
        return test
    return tree.AnyItem(operand.expression, test, in_text)


def _number(text: str, operand: Operand) -> tree.Scalar | None:
    """A constant may be written as its property's values are."""
    notation = operand.profile.forms("number") if operand.profile else "duration"
    own = typed(text, "number", True, notation) if notation in DURATIONS or "," in text else None
    return read_number(text) if own is None else own


def _text(function: str, *arguments: Expression | str) -> Expression:
    return tree.Call(function, tuple(Constant(a, "text") if isinstance(a, str) else a for a in arguments), "text")


def _first_second(text: Expression, unit: PeriodUnit) -> Expression:
    if isinstance(text, Constant) and (span := read_period(str(text.value), "iso")):
        return Constant(span[0], "date")
    for quarter in range(4) if unit == "quarter" else ():
        text = _text("replace", text, f"Q{quarter + 1}", f"{3 * quarter + 1:02}")
    rest = {"year": "-01-01", "quarter": "-01", "month": "-01"}.get(unit, "") + MIDNIGHT
    return tree.Call("concat", (text, Constant(rest, "text")), "date")


def _place_in_week(name: Expression) -> Expression:
    return tree.Call("position", (Constant(" ".join(WEEKDAYS), "text"), name), "number")


def _against_weekday(operator: Operator, operand: Operand, constant: Constant) -> Condition:
    if (name := str(constant.value).capitalize()) not in WEEKDAYS:
        raise mismatch(f"{operand.words} is a weekday, such as 'Monday', and {quote(str(constant.value))} is none")
    sides = operand.expression, Constant(name, "text")
    return tree.Compare(operator, *(sides if operator == "=" else map(_place_in_week, sides)))


def _lowered(text: Expression) -> Expression:
    return Constant(str(text.value).lower(), "text") if isinstance(text, Constant) else tree.Lowered(text)


def _check_ordered(operator: Operator, sort: Sort) -> None:
    if operator != "=" and sort in ("node", "edge", "boolean"):
        raise mismatch(f"{sort}s can be equal, and not less or greater")


def _ambiguous(where: str) -> FailedPreconditionError:
    message = f"day and month cannot be told apart {where}: set store.date_order to day_first or month_first"
    return FailedPreconditionError("AMBIGUOUS_DATES", message)
