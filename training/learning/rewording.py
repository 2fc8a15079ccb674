"""Says a lesson's comparison in other words, often with another operator. Few written questions have the rarer ones."""

import random
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from explorer_service.reading.catalog import Catalog
from explorer_service.reading.grammar.forms import Form, Test, clauses, find, rewritten, type_of
from explorer_service.reading.linking.literals import Literal, Mentions, find_literals
from service_runtime.language.periods import Calendar
from service_runtime.language.text import tokenize
from training.data.lessons import NOW, Label, Lesson


def _phrases(**listed: str) -> dict[str, str]:
    """The operator of each phrase, in which {} stands for the constant."""
    operators = {"over": ">", "least": ">=", "under": "<", "most": "<="}
    return {phrase.strip(): operators[name] for name, own in listed.items() for phrase in own.split(",")}


_OF_AMOUNTS = _phrases(
    over="more than {}, over {}, above {}, greater than {}, higher than {}, exceeding {}, in excess of {}, beyond {}",
    least="""at least {}, no less than {}, not less than {}, no fewer than {}, no lower than {}, a minimum of {},
        {} or more, {} or above, {} and up, {} or higher, not below {}, not under {}, {} at least, upwards of {}""",
    under="less than {}, under {}, below {}, fewer than {}, lower than {}, short of {}",
    most="""at most {}, no more than {}, not more than {}, up to {}, no higher than {}, not exceeding {}, not over {},
        not above {}, a maximum of {}, {} or less, {} or fewer, {} or below, {} and under, {} at most, {} max""",
)
_OF_TIMES = _phrases(
    over="after {}, later than {}",
    least="since {}, from {} onwards, no earlier than {}, on or after {}, not before {}, in {} or later, starting {}",
    under="before {}, prior to {}, earlier than {}, ahead of {}",
    most="by {}, until {}, up to {}, through {}, no later than {}, on or before {}, not after {}, in {} or earlier",
)
# The more time has passed, the earlier the date.
_AGO = _phrases(
    over="less than {}, under {}, fewer than {}, after {}",
    least="at most {}, no more than {}, since {}",
    under="more than {}, over {}, longer than {}, before {}",
    most="at least {}, no less than {}",
)
_OUTSIDE = "outside {} to {}", "not between {} and {}", "outside the range {} to {}", "outside of {} and {}"
# Without these, any unknown words before a constant would be taken for a bound.
_NO_BOUND_OF_AMOUNTS = {"exactly {}": "=", "precisely {}": "=", "other than {}": "!=", "anything but {}": "!="}
_NO_BOUND_OF_TIMES = dict.fromkeys(("outside {}", "outside of {}", "other than in {}", "except in {}"), "!=")
_NO_BOUND_OF_TIMES |= dict.fromkeys(("during {}", "within {}", "in the course of {}"), "=")
# No form says how near is near enough.
_HEDGES = "about", "around", "roughly", "approximately", "close to", "near", "nearly", "almost"
_NEGATED = {">": "<=", "<": ">="}
_UNITS_AGO, _MOST_AGO = ("days", "weeks", "months", "years"), 12
# The shares of rewordings that count back from today, and that negate a comparative such as "heavier than".
_COUNTED_BACK, _ONLY_NEGATED = 0.5, 0.7
_HEDGED = 0.08


class _Change(NamedTuple):
    """Words become `text`. The `kept` constants lie at these places in it, and `operators` replace the test's.

    With no operator, the question can no longer be answered.
    """

    test: Test
    words: range
    text: str
    kept: dict[Literal, int]
    operators: tuple[str, ...]


def reworded(lesson: Lesson, catalog: Catalog, chance: random.Random) -> Lesson | None:
    """None unless it has a comparison whose words are known."""
    if len(lesson.forms) != 1 or lesson.earlier or not lesson.question.isascii():
        return None
    changes = [change for test in find(lesson.forms[0], Test) for change in _changes(test, lesson, chance)]
    return _changed(lesson, chance.choice(changes), catalog) if changes else None


def _changes(test: Test, lesson: Lesson, chance: random.Random) -> Iterator[_Change]:
    said = [each for each in test.operands if isinstance(each, Literal) and each.words and (each.number or each.period)]
    uses = [each for other in find(lesson.forms[0], Test) for each in other.operands if each in said]
    if not said or len(said) != len(test.operands) or len(uses) > len(said):
        return
    tokens, first, last = tokenize(lesson.question), said[0].words.start, said[-1].words.stop
    words = [token.word for token in tokens]
    is_alone, is_date = (test,) in clauses(lesson.forms[0].tests), type_of(test.term) == "date"

    def change(before: int, phrase: str, *operators: str, constant: str = "") -> _Change:
        kept, text = {}, phrase
        for literal in () if constant else said:
            kept[literal] = len(tokenize(text.partition("{}")[0]))
            text = text.replace("{}", literal.text, 1)
        return _Change(test, range(first - before, last), text.replace("{}", constant), kept, operators)

    def opening(phrases: dict[str, str]) -> int:
        """The length of the longest of them that leads up to the constant, if it has the test's operator."""
        leads = ((phrase.split()[:-1], operator) for phrase, operator in phrases.items() if phrase.endswith("{}"))
        found = [(len(lead), operator) for lead, operator in leads if words[max(first - len(lead), 0) : first] == lead]
        length, operator = max(found, default=(0, ""))
        return length if operator == test.operator else 0

    if test.operator == "between":
        if is_alone and words[first - 1 : first] == ["between"] and said[1].words.start == said[0].words.stop + 1:
            yield change(1, chance.choice(_OUTSIDE), "<", ">")
    elif said[0].period and (before := opening(_OF_TIMES) or is_date * is_alone * _is_within(test, words, first)):
        counts_back = is_date and chance.random() < _COUNTED_BACK
        ago = f"{chance.randint(2, _MOST_AGO)} {chance.choice(_UNITS_AGO)} ago" * counts_back
        phrases = _AGO if ago else _OF_TIMES | _NO_BOUND_OF_TIMES
        yield change(before, *chance.choice([*phrases.items()]), constant=ago)
    elif said[0].number and not is_date:
        is_comparative = first > 2 and words[first - 1] == "than" and words[first - 2].endswith("er")
        if before := opening(_OF_AMOUNTS):
            if chance.random() < _HEDGED:
                yield change(before, f"{chance.choice(_HEDGES)} {{}}")
            else:
                yield change(before, *chance.choice([*(_OF_AMOUNTS | _NO_BOUND_OF_AMOUNTS).items()]))
        elif is_comparative and test.operator in _NEGATED and chance.random() < _ONLY_NEGATED:
            # The comparative keeps its place and its label, so this changes no word.
            word = chance.choice(("no", "not"))
            yield _Change(test, range(first - 2, first - 2), word, {}, (_NEGATED[test.operator],))


def _is_within(test: Test, words: list[str], first: int) -> bool:
    return test.operator == "=" and first > 1 and words[first - 1] in ("in", "during")


def _changed(lesson: Lesson, change: _Change, catalog: Catalog) -> Lesson | None:
    question, old = lesson.question, change.words
    tokens = tokenize(question)
    start = tokens[old.start].start
    end, text = (tokens[old[-1]].end, change.text) if old else (start, f"{change.text} ")
    # A constant's own sign, such as a % or a $, may lie outside its words.
    if question[start - 1 : start].strip() or (old and question[end : end + 1] not in " ?.,"):
        return None
    question, grown = question[:start] + text + question[end:], len(tokenize(text)) - len(old)
    # Where each word goes. One of the old phrase goes nowhere.
    places = {place: place + grown * (place >= old.stop) for place in range(len(tokens)) if place not in old}
    for literal, place in change.kept.items():
        places |= {word: old.start + place + number for number, word in enumerate(literal.words)}

    def moved(words: range) -> range | None:
        own = [places.get(word, -2) for word in words]
        is_whole = bool(own) and own[0] >= 0 and own == [*range(own[0], own[0] + len(own))]
        return range(own[0], own[-1] + 1) if is_whole else None if own else words

    every = dict.fromkeys([*lesson.literals, *find(lesson.forms[0], Literal)])
    now = {each: replace(each, words=words) for each in every if (words := moved(each.words)) is not None}
    literals = [now[each] for each in lesson.literals if each in now]
    operands = [now.get(each) for each in change.test.operands if isinstance(each, Literal)]
    if old and not change.kept:
        found = find_literals(question, tokenize(question), Mentions(), catalog, Calendar(NOW))
        fresh = [each for each in found if old.start <= each.words.start < old.stop + grown]
        literals = sorted([*literals, *fresh], key=lambda each: (each.words.start, each.words.stop))
        operands = [next((each for each in fresh if each.period), None)]
    others = set(find(lesson.forms[0], Literal)) - {*change.test.operands}
    if not all(operands) or not others <= now.keys():
        return None
    if not change.operators:
        hedge = range(old.start, old.start + min(change.kept.values()))
        return replace(lesson, question=question, literals=literals, forms=[], labels=[Label(hedge)])
    form = _with_tests(lesson.forms[0], change, now, [each for each in operands if each])
    spans = ((label, moved(label.words)) for label in lesson.labels)
    labels = [
        label._replace(words=words, parts=tuple(now.get(each, each) for each in label.parts))  # type: ignore[arg-type]
        for label, words in spans
        if words
    ]
    return replace(lesson, question=question, literals=literals, forms=[form], labels=labels)


def _with_tests(form: Form, change: _Change, now: dict[Literal, Literal], operands: list[Literal]) -> Form:
    tests = [
        replace(change.test, operator=operator, operands=(operand,), otherwise=change.test.otherwise or bool(place))
        for place, (operator, operand) in enumerate(zip(change.operators, operands, strict=True))
    ]
    if tests[1:]:
        place = form.tests.index(change.test)
        form = replace(form, tests=(*form.tests[:place], *tests, *form.tests[place + 1 :]))
    else:
        form = rewritten(form, lambda part: tests[0] if part == change.test else part)
    return rewritten(form, lambda part: now.get(part, part) if isinstance(part, Literal) else part)
