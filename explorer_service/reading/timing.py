"""Binds a form to a time, such as "now" or "in 2019", where its edges say from when until when they hold."""

import datetime
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal as OneOf

from explorer_service.reading.catalog import Catalog, Field
from explorer_service.reading.forms import Form, Route, Term, Test
from explorer_service.reading.literals import Literal, Mentions
from explorer_service.reading.quantities import Date, dates
from service_runtime.text import identifier_words, words

_OPENING = frozenset("from since start started begin began joined valid effective".split())
_CLOSING = frozenset("to until till through end ended left invalid expired expires expiry".split())
# With one of these, a date is that of the beginning or the end itself, which the reader can test.
_EVENTS = frozenset(
    """join joined joins start started starts begin began begins become became leave left leaves quit end ended ends
    stop stopped move moved hired signed expire expired expires since until""".split()
)
_UNDATED = re.compile(
    r"\b(?:(?P<now>(?:right )?now(?:adays)?|current(?:ly)?|today|still|at (?:present|the moment)|presently|these days)"
    r"|(?P<past>former(?:ly)?|previous(?:ly)?|in the past|no longer|before(?=\W*$)))\b",
    re.IGNORECASE,
)
_BEFORE_DATE = re.compile(
    r"\b(?:(?P<at>(?:back )?in|during|on|as of)|(?P<before>before|prior to)|(?P<after>after)) $", re.IGNORECASE
)
_YEAR = re.compile(r"\b[12]\d{3}\b")

When = OneOf["now", "past", "at", "before", "after"]


@dataclass(frozen=True)
class Timing:
    """`rest` is the question with blanks for the words that gave the time."""

    when: When
    day: str
    rest: str
    periods: dict[str, tuple[Field | None, Field | None]]

    def binds(self, form: Form) -> bool:
        return self.bound(form) != form

    def bound(self, form: Form) -> Form:
        own = [*form.columns, *filter(None, (form.order, form.group))]
        blocks = tuple(block._replace(tests=self._with_tests(block.tests, ())) for block in form.blocks)
        return form._replace(tests=self._with_tests(form.tests, own), blocks=blocks)

    def _with_tests(self, tests: Sequence[Test], others: Iterable[Term]) -> tuple[Test, ...]:
        terms = (*others, *(test.term for test in tests))
        routes = dict.fromkeys(term.route[: length + 1] for term in terms for length in range(len(term.route)))
        timed = (route for route in routes if route[-1].name in self.periods and not route[-1].repeats)
        return (*tests, *(test for route in timed for test in self._tests(route)))

    def _tests(self, route: Route) -> Iterator[Test]:
        """An edge with no beginning has always held, and one with no end still does."""
        start, end = self.periods[route[-1].name]
        if start and self.when in ("now", "at", "before"):
            yield self._compare(start, route, "<" if self.when == "before" else "<=")
            yield Test(Term(start, route), "missing", otherwise=True)
        if end and self.when == "past":
            yield self._compare(end, route, "<=")
        elif end and self.when != "before":
            yield self._compare(end, route, ">" if self.when == "after" else ">=")
            yield Test(Term(end, route), "missing", otherwise=True)

    def _compare(self, held: Field, route: Route, operator: str) -> Test:
        constant = Literal(
            0, 0, self.day, int(self.day[: len("2000")]) if self.day[:4].isdigit() else None, Date(self.day)
        )
        return Test(Term(held, route), operator, (constant,))


def _periods(catalog: Catalog) -> Iterator[tuple[str, tuple[Field | None, Field | None]]]:
    for name, edges in catalog.edges.items():
        fields = [each for each in catalog.fields[edges].values() if each.type == "date" or _holds_years(each)]
        # The end of a record's life, such as `expired_at`, yields to that of the fact, such as `invalid_at`.
        fields.sort(key=lambda each: "valid" not in each.name.lower())
        end = next((each for each in fields if _CLOSING.intersection(identifier_words(each.name))), None)
        opening = (each for each in fields if _OPENING.intersection(identifier_words(each.name)))
        start = next((each for each in opening if not _CLOSING.intersection(identifier_words(each.name))), None)
        if end or (start and {"since", "valid", "from"}.intersection(identifier_words(start.name))):
            yield name, (start, end)


def _holds_years(held: Field) -> bool:
    return held.type == "number" and all(_YEAR.fullmatch(str(each)) for each in (held.least, held.greatest))


def _phrases(question: str) -> Iterator[tuple[int, int, When, str]]:
    days = [(start, end, date.text) for start, end, date in dates(question) if date.text]
    for start, end, day in (*days, *((*year.span(), year[0]) for year in _YEAR.finditer(question))):
        if found := _BEFORE_DATE.search(question, 0, start):
            yield found.start(), end, found.lastgroup, day  # type: ignore[misc]
    for found in _UNDATED.finditer(question):
        yield *found.span(), found.lastgroup, datetime.date.today().isoformat()  # type: ignore[misc]


def find_timing(question: str, mentions: Mentions, catalog: Catalog) -> Timing | None:
    if not (periods := dict(_periods(catalog))) or _EVENTS.intersection(words(question)):
        return None
    names = [seed for seed in mentions.seeds if seed.match == "name" and not seed.mention.isdigit()]
    for start, end, when, day in _phrases(question):
        if not any(seed.start < end and start < seed.end for seed in names):
            if when == "past" and not any(closing for _, closing in periods.values()):
                return None
            return Timing(when, day, question[:start] + " " * (end - start) + question[end:], periods)
    return None
