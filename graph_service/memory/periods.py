"""Finds the time that a question asks about: "last week", "in May", "before 2024", "昨天"."""

import re
from dataclasses import dataclass
from datetime import datetime

from service_runtime.language.calendar import period_of
from service_runtime.language.periods import MONTHS, Calendar, PeriodMention, find_periods
from service_runtime.language.text import words

_SIDE = re.compile(r"\b(before|after|since|until|by|as of) (?:the )?$")
# Alone, "May" may be a name and 2019 a code.
_BARE = re.compile(rf"\d{{4}}|{'|'.join(f'{name[:3]}[a-z]*' for name in MONTHS)}", re.IGNORECASE)
_LEADS_TO_A_TIME = re.compile(r"\b(in|of|since|after|before|during|until) $")
_SPELLS_A_DATE = re.compile(rf"\d{{4}}|\d月|\b({'|'.join(MONTHS)})\b", re.IGNORECASE)
# "Now" asks what holds, whenever it was said. The rest count from something other than the present.
_NO_TIME = re.compile(
    r"now|现在|目前|\w+ (before|earlier|prior)|(start|beginning|end) of.*|(?!last|this)\w+ (quarter|half)"
)


@dataclass(frozen=True)
class Period:
    """From `start` to `end`, in seconds. `rest` is the question without it, and `naming` the words of a date."""

    start: float
    end: float
    rest: str
    naming: tuple[str, ...]


def _is_when_it_was_said(found: PeriodMention, question: str, now: datetime) -> bool:
    """Nothing was said tomorrow, and "on Mondays" is a habit."""
    said, before = question[found.start : found.end].lower(), question[: found.start].lower()
    if (
        _NO_TIME.fullmatch(said)
        or found.period.typed
        or found.period.weekdays
        or found.period.unit in ("decade", "century")
    ):
        return False
    if _BARE.fullmatch(said) and not _LEADS_TO_A_TIME.search(before):
        return False
    return found.period.first <= now or bool(_SPELLS_A_DATE.search(said))


def find_period(question: str, now: datetime) -> Period | None:
    local = now.replace(tzinfo=None)
    # Of the same length, so that places in it are the question's.
    counted = re.sub(r"(?i)\bfew\b", "003", question)
    mentions = (each for each in find_periods(counted, Calendar(local)) if _is_when_it_was_said(each, question, local))
    if (found := next(mentions, None)) is None:
        return None
    first, after, said = found.period.first, found.period.after, question[found.start : found.end]
    if found.period.unit == "week" and not found.period.moment and after == period_of(local, "week").first:
        # To some, "last week" is the past seven days.
        after = period_of(local, "day").first
    try:
        start, end = (moment.replace(tzinfo=now.tzinfo).timestamp() for moment in (first, after))
    except (ValueError, OverflowError):
        return None
    side = _SIDE.search(question[: found.start].lower())
    always = float("inf")
    sides = {"": (start, end), "before": (-always, start), "after": (end, always), "since": (start, always)}
    bounds = sides.get(side[1] if side else "", (-always, end))
    rest = question[: side.start() if side else found.start] + question[found.end :]
    naming = tuple(word for word in words(said) if word not in ("last", "this"))
    return Period(*bounds, rest, naming if _SPELLS_A_DATE.search(said) else ())
