"""A period with its dates, so that a person can check what "last month" was taken for."""

from datetime import datetime, time, timedelta

from explorer_service.reading.language import Language
from service_runtime.language.calendar import Period
from service_runtime.language.periods import MONTHS, WEEKDAYS


def _moment(moment: datetime, language: Language) -> str:
    day = f"{moment.day} {MONTHS[moment.month - 1]} {moment.year}"
    day = f"{moment.year}年{moment.month}月{moment.day}日" if language == "zh" else day
    return day if moment.time() == time() else f"{day} {moment:%H:%M}"


def period_text(period: Period, language: Language) -> str:
    """Such as "2024", "5 March 2024" or "1 to 31 May 2025"."""
    first, is_chinese = period.first, language == "zh"
    if period.typed:
        return period.typed
    last = period.after - (timedelta(1) if period.after.time() == time() == first.time() else timedelta(minutes=1))
    if (first.month, first.day, last.month, last.day) == (1, 1, 12, 31):
        ends = [f"{end.year}{'年' * is_chinese}" for end in (first, last)]
    else:
        ends = [_moment(end, language) for end in (first, last)]
        if not is_chinese and first.year == last.year and first != last and first.time() == time() == last.time():
            ends[0] = str(first.day) + f" {MONTHS[first.month - 1]}" * (first.month != last.month)
    return ("至" if is_chinese else " to ").join(dict.fromkeys(ends))


def cycle_text(period: Period, part: str, language: Language) -> str:
    """A weekday, or a month or a day in any year."""
    if part == "weekday" and language == "zh":
        return "或".join(f"周{'一二三四五六日'[day]}" for day in period.weekdays)
    if part == "weekday":
        return " or ".join(WEEKDAYS[day] for day in period.weekdays)
    if language == "zh":
        return f"{period.month}月" + f"{period.day}日" * bool(period.day)
    return f"{period.day} " * bool(period.day) + MONTHS[period.month - 1]
