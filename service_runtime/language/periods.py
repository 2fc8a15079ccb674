"""Finds the dates and periods that a text speaks of."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import pairwise
from operator import sub
from typing import NamedTuple, TypeAlias, TypeVar

from service_runtime.language.calendar import CALENDAR_UNITS, Period, period_of, shifted
from service_runtime.language.numbers import HAN, ORDINALS, SPELT, whole_number

MONTHS = "January February March April May June July August September October November December".split()
WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()
_HAN_WEEKDAYS = "一二三四五六日"
_DECADES = "twenties thirties forties fifties sixties seventies eighties nineties".split()
_OFFSETS = dict.fromkeys("this current the 本 这 当".split(), 0) | dict.fromkeys("next coming following 下".split(), 1)
_OFFSETS |= dict.fromkeys("last previous prior 上".split(), -1) | {"上上": -2, "下下": 2}
_YEARS = {"今年": 0, "本年度": 0, "本年": 0, "去年": -1, "上一年": -1, "前年": -2, "大前年": -3, "明年": 1}
_DAYS = dict.fromkeys("today now tonight 今天 今日 现在 目前".split(), 0) | {"yesterday": -1, "tomorrow": 1}
_DAYS |= {"day before yesterday": -2, "昨天": -1, "昨日": -1, "前天": -2, "明天": 1, "后天": 2}
_UNITS = {unit: unit for unit in CALENDAR_UNITS if unit != "half"} | {"qtr": "quarter", "yr": "year", "wk": "week"}
_UNITS |= {"分钟": "minute", "小时": "hour", "天": "day", "日": "day", "周": "week", "星期": "week", "礼拜": "week"}
_UNITS |= {"月": "month", "季度": "quarter", "年": "year", "世纪": "century"}
_HOURS = {
    "morning": (0, 12),
    "afternoon": (12, 18),
    "evening": (18, 24),
    "上午": (0, 12),
    "下午": (12, 18),
    "晚上": (18, 24),
}
_THIRDS = {"early": 0, "beginning": 0, "start": 0, "mid": 1, "middle": 1, "late": 2, "end": 2}
_WEEKEND = (5, 6)
_ONTO = r" ?[-–] ?| (?:to|through|until|till) |[到至]"


def _any(words: Iterable[str]) -> str:
    return "|".join(sorted(words, key=len, reverse=True))


# What the patterns below are made of. Chinese is written with no word boundaries, so \b is of ASCII words alone.
_PARTS = {
    "COUNT": rf"(?P<count>\d{{1,4}}|{SPELT}|{HAN}|an?|(?:a )?couple(?: of)?)",
    "UNIT": rf"(?:个)?(?P<unit>{_any(_UNITS)})s?(?![a-z])",
    "OFFSET": rf"(?P<offset>{_any(_OFFSETS)})",
    "MONTH": rf"\b(?P<month>{_any([*MONTHS, 'sept', *(name[:3] for name in MONTHS)])})\b",
    "DAY": r"\b(?P<day>[0-3]?\d)(?:st|nd|rd|th)?\b",
    "OF_YEAR": r"(?:\.?,? (?:of |in )?(?P<year>(?:fy ?)?\d{4}|fy ?\d\d|'\d\d|(?:this|last|next) year)\b)?",
    "HAN_YEAR": rf"(?:(?P<year>{_any(_YEARS)}|\d{{4}} ?年?|\d\d年|[〇零一二三四五六七八九]{{4}}年) ?的?)",
    "ANY_DAY": r"(?:the )?[0-3]?\d(?:st|nd|rd|th)?",
    "ONTO": f"(?:{_ONTO})",
    "FISCAL": r"(?:fiscal|financial|fy)",
}


class Calendar(NamedTuple):
    """`now` is local time, with no zone. `fiscal_start` is a month. `earlier` is the period last spoken of."""

    now: datetime
    fiscal_start: int = 1
    earlier: Period | None = None


class PeriodMention(NamedTuple):
    start: int
    end: int
    period: Period


Found: TypeAlias = dict[str, str]


class _Context(NamedTuple):
    """`other` is a period that the text gives in full, from which one with no year takes its own."""

    now: datetime
    fiscal_start: int
    other: Period | None

    @property
    def today(self) -> Period:
        return period_of(self.now, "day")

    def year(self, said: str) -> int:
        if said.endswith(" year") or said in _YEARS:
            return self.now.year + (_YEARS[said] if said in _YEARS else _OFFSETS[said.split()[0]])
        year = whole_number(said.strip("fy' 年"))
        return year if year > 99 else 2000 + year - 100 * (2000 + year > self.now.year + 20)

    def within_year(self, found: Found, months: int, unit: str, day: int = 1) -> Period:
        """The period that starts so many months into the year that was said, or else the latest such."""
        said = found.get("year", "")
        year = self.year(said) if said else self.other.first.year if self.other else self.now.year
        # A fiscal year is named for the year in which it ends.
        early = (13 - self.fiscal_start) % 12 if said.startswith("fy") else 0
        period = period_of(shifted(datetime(year, 1, 1), months - early, "month").replace(day=day), "day")
        period = Period(period.first, shifted(period.first, 1, unit), unit)
        offset = _OFFSETS.get(found.get("offset", ""))
        if offset == 1:
            return period.moved(int(period.first <= self.now), "year")
        is_ahead = (period.after if offset == -1 else period.first) > self.now
        return period.moved(-1, "year") if is_ahead and not (said or self.other or offset == 0) else period


Rule: TypeAlias = Callable[[Found, _Context], Period | None]
R = TypeVar("R", bound=Rule)
_RULES: list[tuple[re.Pattern[str], Rule]] = []


def _reads(*patterns: str) -> Callable[[R], R]:
    def register(rule: R) -> R:
        for pattern in patterns:
            whole = re.sub(r"<([A-Z_]+)>", lambda part: _PARTS[part[1]], pattern)
            _RULES.append((re.compile(whole, re.IGNORECASE | re.ASCII), rule))
        return rule

    return register


def _count(found: Found) -> int:
    said = found.get("count", "a")
    return 1 if said in ("a", "an") else 2 if "couple" in said else whole_number(said)


@_reads(
    r"\b(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?P<time>[ T]\d\d:\d\d(?::\d\d)?)?\b",
    r"\b(?P<year>\d{4})[-/](?P<month>\d\d)\b",
)
def _iso(found: Found, _: _Context) -> Period:
    first = datetime(int(found["year"]), int(found["month"]), int(found.get("day", 1)))
    if time := found.get("time"):
        first = datetime.fromisoformat(f"{first.date()}T{time[1:]}")
        return Period(first, first + timedelta(seconds=1 if time.count(":") > 1 else 60))
    return period_of(first, "day" if "day" in found else "month")


@_reads(r"\b(?P<typed>(?P<one>\d\d?)[-/.](?P<other>\d\d?)[-/.](?P<year>\d{4}|\d\d))\b")
def _numeric(found: Found, context: _Context) -> Period:
    month, day = sorted((int(found["one"]), int(found["other"])))
    period = period_of(datetime(context.year(found["year"]), month, day), "day")
    return period._replace(typed=found["typed"]) if month < day <= len(MONTHS) else period


@_reads(
    r"<DAY> (?:of )?<MONTH><OF_YEAR>",
    r"<DAY>(?=(?: and | to | ?[-–] ?)(?:the )?[0-3]?\d(?:st|nd|rd|th)? (?:of )?<MONTH><OF_YEAR>)",
    r"<MONTH>\.? (?:the )?<DAY><OF_YEAR>",
    r"<MONTH>\.? <ANY_DAY><ONTO>(?:the )?(?P<only><DAY><OF_YEAR>)(?![.,:]\d)",
    r"\bbetween <MONTH>\.? <ANY_DAY> and (?:the )?(?P<only><DAY><OF_YEAR>)",
    r"(?:\b(?P<offset>this|last|next) )?<MONTH><OF_YEAR>",
    rf"<HAN_YEAR>?(?<!\d)(?P<month>1[0-2]|0?[1-9]|十[一二]?|[一二三四五六七八九]) ?月份?"
    rf"(?: ?(?P<day>\d\d?|{HAN}) ?[日号])?",
)
def _named(found: Found, context: _Context) -> Period:
    said, names = found["month"], [name[:3].lower() for name in MONTHS]
    month = names.index(said[:3]) + 1 if said[:3] in names else whole_number(said)
    day = whole_number(found.get("day", "0"))
    period = context.within_year(found, month - 1, "day" if day else "month", day or 1)
    return period if found.keys() & {"year", "offset"} else period._replace(month=month, day=day)


@_reads(
    r"\bweek (?:of|(?P<from>commencing|beginning|starting)) <MONTH>\.? (?:the )?<DAY><OF_YEAR>",
    r"\bweek (?:of|(?P<from>commencing|beginning|starting)) (?:the )?<DAY> (?:of )?<MONTH><OF_YEAR>",
)
def _week_of(found: Found, context: _Context) -> Period:
    day = _named(found, context).first
    return Period(day, shifted(day, 1, "week")) if "from" in found else period_of(day, "week")


@_reads(
    r"\bthe day (?P<side>after|before) <MONTH>\.? (?:the )?<DAY><OF_YEAR>",
    r"\bthe day (?P<side>after|before) (?:the )?<DAY> (?:of )?<MONTH><OF_YEAR>",
)
def _beside_a_day(found: Found, context: _Context) -> Period:
    return _named(found, context).moved(1 if found["side"] == "after" else -1, "day")


@_reads(
    r"\b(?P<third>early|mid|late)[- ]<MONTH><OF_YEAR>",
    r"\b(?:at|in|near|around|towards?) the (?P<third>beginning|start|middle|end) of <MONTH><OF_YEAR>",
)
def _third_of_month(found: Found, context: _Context) -> Period:
    month = _named(found, context)
    edges = [*(month.first + timedelta(days) for days in (0, 10, 20)), month.after]
    place = _THIRDS[found["third"]]
    return Period(edges[place], edges[place + 1])


@_reads(r"\b(?P<place>first|second|last|final) (?P<part>half|week) (?:of|in) <MONTH><OF_YEAR>")
def _part_of_month(found: Found, context: _Context) -> Period:
    month, place = _named(found, context), found["place"]
    days = timedelta(15 if found["part"] == "half" else 7)
    if place == "first":
        return Period(month.first, month.first + days)
    if found["part"] == "half":
        return Period(month.first + days, month.after)
    return (
        Period(month.first + days, month.first + 2 * days)
        if place == "second"
        else Period(month.after - days, month.after)
    )


@_reads(
    r"(?:\b(?P<offset>last) )?\b(?P<part>[qh])(?P<place>[1-4])\b<OF_YEAR>",
    r"\b(?P<year>(?:fy ?)?\d{4}|fy ?\d\d)[- ]?(?P<part>[qh])(?P<place>[1-4])\b",
    r"\b(?P<place>first|second|third|fourth|[1-4](?:st|nd|rd|th)) (?P<part>quarter|half)\b(?: of the year)?<OF_YEAR>",
    r"\b(?P<place>last|final) (?P<part>quarter|half)(?= of )<OF_YEAR>",
    r"<HAN_YEAR>?第?(?P<place>[1-4一二三四])个?(?P<part>季度)",
    r"<HAN_YEAR>(?P<part>q)(?P<place>[1-4])",
    r"<HAN_YEAR>?(?P<place>[上下])(?P<part>半年)",
)
def _part_of_year(found: Found, context: _Context) -> Period | None:
    unit, months = ("half", 6) if found["part"][0] in "h半" else ("quarter", 3)
    places = {word: place for place, word in enumerate(ORDINALS, 1)} | {"上": 1, "下": 2}
    places |= dict.fromkeys(("last", "final"), 12 // months)
    place = places.get(found["place"]) or whole_number(found["place"][0])
    return context.within_year(found, (place - 1) * months, unit) if place * months <= len(MONTHS) else None


@_reads(
    r"(?<![\d.,])\b(?P<year>1\d{3}|2[01]\d\d)\b(?![.,]\d)年?",
    r"\b(?P<year>fy ?(?:\d\d){1,2})\b",
    r"<HAN_YEAR>(?<=[年度])",
)
def _year(found: Found, context: _Context) -> Period:
    return context.within_year(found, 0, "year")


@_reads(r"\b(?P<century>19|20)(?P<first>\d\d)[-–](?P<only>1[3-9]|[2-9]\d)\b(?![-–/.,]\d)")
def _year_that_ends_a_range(found: Found, context: _Context) -> Period | None:
    return _year({"year": found["century"] + found["only"]}, context) if found["only"] > found["first"] else None


@_reads(r"\b<FISCAL> (?:year )?(?P<year>\d{4})\b", r"(?P<year>\d{4})财年")
def _fiscal_year(found: Found, context: _Context) -> Period:
    return context.within_year({"year": f"fy{found['year']}"}, 0, "year")


@_reads(r"(?<!\w)'?(?P<year>(?:\d\d)?\d0)(?:['’]?s\b|年代|后)", rf"\b(?P<word>{_any(_DECADES)})\b")
def _decade(found: Found, context: _Context) -> Period:
    year = 1920 + 10 * _DECADES.index(found["word"]) if "word" in found else context.year(found["year"])
    return period_of(datetime(year - 100 * (year > context.now.year), 1, 1), "decade")


@_reads(r"\b(?P<count>[12]?\d)(?:(?:st|nd|rd|th)[- ]century|世纪)")
def _century(found: Found, _: _Context) -> Period:
    return period_of(datetime(100 * (_count(found) - 1), 1, 1), "century")


@_reads(rf"(?<![a-z])(?P<word>{_any(_DAYS)}|last night)(?![a-z])")
def _day(found: Found, context: _Context) -> Period:
    return context.today.moved(_DAYS.get(found["word"], -1), "day")


@_reads(rf"(?<![a-z])(?P<word>this|yesterday|tomorrow|[今昨明]天) ?(?P<part>{_any(_HOURS)})(?![a-z])")
def _part_of_day(found: Found, context: _Context) -> Period:
    midnight = context.today.moved(_DAYS.get(found["word"], 0), "day").first
    first, after = _HOURS[found["part"]]
    return Period(midnight + timedelta(hours=first), midnight + timedelta(hours=after))


@_reads(
    r"\b(?P<offset>this|current|last|previous|prior|next|following) (?:calendar |full |(?P<fiscal><FISCAL>) )?<UNIT>",
    r"\b(?P<offset>this|current|last|previous|next) (?P<fiscal>fy)\b",
    r"(?P<offset>上上|下下|[本这当上下])一?(?!年)<UNIT>(?![一二三四五六日末])",
    r"(?P<offset>[本这上下])一?个?(?P<fiscal>财年)",
    r"\b<UNIT> (?P<twice>before last)\b",
)
def _neighbouring(found: Found, context: _Context) -> Period:
    unit, offset = _UNITS[found.get("unit", "year")], -2 if "twice" in found else _OFFSETS[found["offset"]]
    if context.other and found.get("offset") in ("previous", "prior", "following"):
        return context.other.moved(offset, unit)
    return period_of(context.now, unit, context.fiscal_start if "fiscal" in found else 1).moved(offset, unit)


@_reads(
    r"\b(?:(?P<ahead>next|coming|upcoming)|last|past|previous|trailing|recent) "
    r"<COUNT>[- ]?(?P<whole>full |complete )?<UNIT>",
    r"\b(?:(?:the )?past|(?P<ahead>the (?:next|coming))|(?:(?<=in )|(?<=over )|(?<=during ))the last) <UNIT>(?! of)",
    r"(?:最近|近|过去|这|(?P<ahead>未来|接下来|今后))的? ?(?:<COUNT>|(?P<half>半)) ?<UNIT>内?",
    r"(?:<COUNT>|(?P<half>半))<UNIT>[之以]?内",
)
def _rolling(found: Found, context: _Context) -> Period:
    count, unit = (6, "month") if "half" in found else (_count(found), _UNITS[found["unit"]])
    if "half" in found and found["unit"] == "月":
        count, unit = 15, "day"
    if "whole" in found:
        this = period_of(context.now, unit)
        return Period(shifted(this.first, -count, unit), this.first)
    present = period_of(context.now, "minute" if unit in ("minute", "hour") else "day")
    if "ahead" in found:
        return Period(present.first, shifted(present.after, count, unit))
    return Period(shifted(present.first, -count, unit), present.after)


@_reads(r"\b<COUNT> <UNIT> (?:ago|back)\b", r"(?:<COUNT>|(?P<half>半))<UNIT>[之以]?前")
def _ago(found: Found, context: _Context) -> Period | None:
    count, unit = (6, "month") if "half" in found else (_count(found), _UNITS[found["unit"]])
    moment = shifted(context.now if unit in ("minute", "hour") else context.today.first, -count, unit)
    # 2023年以前 is before that year.
    return period_of(moment, unit)._replace(moment=moment) if count < 1000 or unit != "year" else None


@_reads(
    r"\b(?:(?:this|the) )?(?P<fiscal><FISCAL> )?<UNIT>[- ](?:to[- ]date|so far)\b",
    r"\bso far this (?P<fiscal><FISCAL> )?<UNIT>",
    r"\b(?P<fiscal>f)?(?P<letter>[yqmw])td\b",
    r"[今本]<UNIT>(?:以来|至今|到现在|到目前为止)",
)
def _to_date(found: Found, context: _Context) -> Period:
    letters = {"y": "year", "q": "quarter", "m": "month", "w": "week"}
    unit = letters[found["letter"]] if "letter" in found else _UNITS[found["unit"]]
    first = period_of(context.now, unit, context.fiscal_start if "fiscal" in found else 1).first
    return Period(first, context.today.after)


@_reads(r"\b(?:start|beginning|(?P<end>end)) of (?:<OFFSET> )?<UNIT>", r"(?P<unit>[年月])(?:初|(?P<end>[底末]))")
def _edge_of(found: Found, context: _Context) -> Period:
    unit = _UNITS[found["unit"]]
    whole = period_of(context.now, unit).moved(_OFFSETS[found.get("offset", "this")], unit)
    return period_of(whole.after - timedelta(1) if "end" in found else whole.first, "day")


@_reads(
    r"\b<UNIT> (?:before|earlier|prior)\b(?! (?:\d|last))",
    r"\b<UNIT>[- ](?:on|over)[- ](?P=unit)\b",
    r"\bsame \w+ (?:last|a|the previous) <UNIT>(?: ago)?",
    r"\b(?P<word>yoy|mom|qoq)\b",
    r"(?P<word>同比|环比|去年同期|前一年)",
)
def _earlier(found: Found, context: _Context) -> Period:
    units = {"mom": "month", "qoq": "quarter", "环比": (context.other.unit if context.other else "") or "month"}
    unit = units.get(found["word"], "year") if "word" in found else _UNITS[found["unit"]]
    return (context.other or period_of(context.now, unit)).moved(-1, unit)


@_reads(
    rf"\b(?:(?P<offset>this|last|next) )?(?P<name>{_any(WEEKDAYS)}|weekend|weekday)s?\b",
    rf"(?P<offset>[本这上下])?个?(?:周|星期|礼拜)(?P<name>[{_HAN_WEEKDAYS}天末])",
    r"(?P<name>工作日)",
)
def _weekday(found: Found, context: _Context) -> Period:
    names = {name.lower(): (day,) for names in (WEEKDAYS, _HAN_WEEKDAYS) for day, name in enumerate(names)}
    others = {"weekend": _WEEKEND, "末": _WEEKEND, "天": (6,)}
    days = names.get(found["name"]) or others.get(found["name"], (0, 1, 2, 3, 4))
    monday, said = period_of(context.now, "week").first, found.get("offset", "")
    period = Period(monday + timedelta(days[0]), monday + timedelta(days[-1] + 1), "day" * (len(days) == 1))
    weeks = -int(period.after > context.now) if said in ("", "last") else _OFFSETS[said]
    return period.moved(weeks, "week")._replace(weekdays=() if said else days)


def _span(found: re.Match[str]) -> tuple[int, int]:
    """A pattern may look at more than it takes, which is then `only` a part of its match."""
    return found.span("only" if "only" in found.re.groupindex else 0)


def find_periods(text: str, calendar: Calendar) -> list[PeriodMention]:
    """In the order of the text. Of those that overlap, the longest."""
    matches = [(found, rule) for pattern, rule in _RULES for found in pattern.finditer(text)]
    kept: list[tuple[re.Match[str], Rule, Period]] = []
    for found, rule in sorted(matches, key=lambda each: sub(*_span(each[0]))):
        start, end = _span(found)
        if all(end <= first or last <= start for first, last in (_span(other) for other, *_ in kept)):
            kept += ((found, rule, period) for period in _applied(rule, found, calendar, None))
    kept.sort(key=lambda each: _span(each[0]))
    mentions = []
    for found, rule, period in kept:
        # A period lends its year if it says one, and any can be the one that "the year before" is before.
        lenders = [
            (_span(other) < _span(found), abs(_span(other)[0] - _span(found)[0]), lent)
            for other, _, lent in kept
            if other is not found and (rule in (_earlier, _neighbouring) or other.groupdict().get("year"))
        ]
        other = min(lenders, key=lambda each: each[:2])[2] if lenders else None
        if not other and calendar.earlier and (rule is _earlier or period.unit == calendar.earlier.unit != "year"):
            other = calendar.earlier
        lent = next(_applied(rule, found, calendar, other), period)
        # In "May against May last year" they are two periods.
        mentions.append(PeriodMention(*_span(found), period if other and lent[:2] == other[:2] else lent))
    has_year = [bool(found.groupdict().get("year")) for found, *_ in kept]
    for place, (first, last) in enumerate(pairwise(tuple(mentions))):
        # "From November to February 2026" runs over the new year, whichever end says its year.
        if has_year[place] != has_year[place + 1] and _is_backward_range(text, first, last):
            lent_to, years = (place + 1, 1) if has_year[place] else (place, -1)
            mentions[lent_to] = mentions[lent_to]._replace(period=mentions[lent_to].period.moved(years, "year"))
    return mentions


def _is_backward_range(text: str, first: PeriodMention, last: PeriodMention) -> bool:
    gap, units = text[first.end : last.start].lower(), {first.period.unit, last.period.unit}
    is_range = text[: first.start].lower().endswith("between ") if gap == " and " else re.fullmatch(_ONTO, gap)
    is_in_one_year = first.period.first.year == last.period.first.year and units <= {"day", "month", "quarter"}
    return bool(is_range) and is_in_one_year and last.period.after <= first.period.first


def _applied(rule: Rule, found: re.Match[str], calendar: Calendar, other: Period | None) -> Iterator[Period]:
    """Nothing for what the calendar lacks, such as 31 February."""
    with suppress(ValueError, OverflowError):
        said = {name: text.lower() for name, text in found.groupdict().items() if text}
        if period := rule(said, _Context(calendar.now, calendar.fiscal_start, other)):
            yield period
