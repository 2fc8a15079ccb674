"""Shows a lesson differently each time: on a renamed schema, mistyped, reworded, or without what it needs."""

import random
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from explorer_service.reading.catalog import Catalog, Field, Item, Kind, Metric, Relation
from explorer_service.reading.grammar.forms import Form, Move, Ref, Test, UnsayableError, find
from explorer_service.reading.grammar.holding import attributes_of, held_by
from explorer_service.reading.linking.glossary import Glossary
from explorer_service.reading.linking.links import Link, Linked, link
from explorer_service.reading.linking.literals import Literal, Match
from explorer_service.reading.linking.pruning import ROOM, PrunedSchema, Room
from explorer_service.reading.linking.vocabulary import Vocabulary
from service_runtime.language.text import identifier_words, tokenize
from training.data.desk import following
from training.data.lessons import NOW, Course, Label, Lesson
from training.learning.rewording import reworded

# The share of courses, or of lessons, that each change is made to.
_RENAMED, _WITH_SYNONYMS, _RUN_TOGETHER, _SHORTENED = 0.7, 0.15, 0.06, 0.04
_LOWER_CASE, _MISSPELT, _AFTER_ANOTHER, _DEPRIVED = 0.12, 0.04, 0.06, 0.1
_NAMED_AS_NODES = 0.25
_SHORTEST_TYPO = 6
_LEAST_ROOM, _MOST_CUT_ROOM = Room(3, 4, 7, 1), Room(7, 11, 26, 6)


@dataclass
class Showing:
    """With no `form`, some words are not held: those of the labels with no parts, or if there are none, any."""

    schema: PrunedSchema
    form: Form | None
    labels: Sequence[Label] = ()
    marked: bool = False
    others: Sequence[Form] = field(default_factory=tuple)


def _mere_names(course: Course, lessons: Sequence[Lesson]) -> list[Field]:
    """The fields that only hold their nodes' names. A property graph has none, and is still asked for names."""
    used = {each for lesson in lessons for form in lesson.forms for each in attributes_of(form)}
    names = map(course.catalog.name_fields, course.catalog.kinds.values())
    return [own[0] for own in names if len(own) == 1 and own[0].type == "text" and own[0] not in used]


def renamed_glossary(
    course: Course, without: Sequence[Item], vocabulary: Vocabulary, chance: random.Random
) -> Glossary:
    is_renamed, has_synonyms = chance.random() < _RENAMED, chance.random() < _WITH_SYNONYMS
    is_ascii, style, renamed = chance.choice((True, False, False, None)), chance.random(), {}
    for item in course.catalog.items:
        names = course.other_names.get(item) or [item.name]
        if is_renamed and course.source.startswith("Chinese") and is_ascii is not None:
            names = [name for name in names if name.isascii() == is_ascii] or names
        name = chance.choice(names) if is_renamed and chance.random() < 0.6 else names[0]
        if name.isascii() and not isinstance(item, Kind) and style < _RUN_TOGETHER + _SHORTENED:
            words = identifier_words(name)
            name = "".join(words) if style < _RUN_TOGETHER else " ".join(_shortened(word, chance) for word in words)
        synonyms = [each for each in names if each != name and chance.random() < 0.5] if has_synonyms else []
        renamed[item] = (name, *(each for each in item.synonyms if chance.random() < 0.8), *synonyms)
    return Glossary(course.catalog, vocabulary, renamed | dict.fromkeys(without, ()))


def _shortened(word: str, chance: random.Random) -> str:
    return (
        chance.choice((word, word[:4], word[0] + re.sub("[aeiou]", "", word[1:])[:3]))
        if len(word) > len("word")
        else word
    )


def _mistyped(lesson: Lesson, chance: random.Random) -> str:
    """Every word keeps its place."""
    question = lesson.question
    if chance.random() < _MISSPELT:
        taken = {word for each in lesson.literals for word in each.words}
        tokens = [
            t
            for n, t in enumerate(tokenize(question))
            if n not in taken and t.word.isalpha() and t.end - t.start >= _SHORTEST_TYPO
        ]
        if tokens:
            token = chance.choice(tokens)
            at = chance.randrange(token.start + 1, token.end - 1)
            question = (
                question[:at] + chance.choice((question[at : at + 2][::-1], question[at + 1])) + question[at + 2 :]
            )
    return question.lower().rstrip("?.") if question.isascii() and chance.random() < _LOWER_CASE else question


def showings(
    course: Course,
    lessons: Sequence[Lesson],
    vocabulary: Vocabulary,
    chance: random.Random,
    whole: float = 1.0,
    rewordings: int = 0,
) -> Iterator[Showing]:
    """All but the share `whole` have their schema cut to its likeliest few items, which is half the work."""
    without = _mere_names(course, lessons) if chance.random() < _NAMED_AS_NODES else []
    glossary = renamed_glossary(course, without, vocabulary, chance)
    again = (reworded(lesson, course.catalog, chance) for lesson in lessons for _ in range(rewordings))
    for lesson in (*lessons, *filter(None, again)):
        literals, earlier = lesson.literals, lesson.earlier
        if not earlier and lesson.forms and chance.random() < _AFTER_ANOTHER * (1 + lesson.marked):
            # A question that is complete pays no heed to the one before.
            for other in chance.choice(course.lessons).forms[:1]:
                with suppress(UnsayableError):
                    earlier, inherited = following(other, course.catalog, NOW)
                    literals = [*literals, *inherited]
        linked = link(_mistyped(lesson, chance), literals, glossary, earlier)
        room = ROOM if chance.random() < whole else Room(*map(chance.randint, _LEAST_ROOM, _MOST_CUT_ROOM))
        form = chance.choice(lesson.forms) if lesson.forms else None
        deprived = _deprived(lesson, form, linked, room, chance) if form and chance.random() < _DEPRIVED else None
        needed = {part for each in lesson.forms for part in held_by(each, course.catalog)}
        yield deprived or Showing(PrunedSchema(linked, room, needed), form, lesson.labels, lesson.marked, lesson.forms)


def _deprived(lesson: Lesson, form: Form, linked: Linked, room: Room, chance: random.Random) -> Showing | None:
    """The question, on the graph without a field or a relation that it cannot be answered without."""
    catalog = linked.glossary.catalog
    relations = [
        move.hop.relation for move in find(form, Move) if move.hop.relation.name and not _is_a_key(move, catalog)
    ]
    names = [each for label in lesson.labels for each in label.parts if isinstance(each, Field) and each.is_name]
    needed: list[Item] = [
        *(each for each in attributes_of(form) if not isinstance(each, Metric)),
        *relations,
        *(each for each in names[:1] if each in linked.glossary.numbers),
    ]
    if not needed or lesson.earlier or lesson.forms[1:]:
        return None
    lost = chance.choice(needed)
    if isinstance(lost, Field) and (lost.is_key or lost.computed or _has_a_twin(lost, form, linked)):
        return None
    words = [label.words for label in lesson.labels if lost in label.parts and len(label.parts) <= 3]
    tests = (test for test in find(form, Test) if any(ref.item is lost for ref in find(test.term, Ref)))
    said = [each for test in tests for each in test.operands if isinstance(each, Literal)]
    marked = (label.words for label in lesson.labels if any(each in label.parts for each in said))
    words = words or [span for span in (*(each.words for each in said), *marked) if span]
    literals = [replace(each, matches=dict(_without(each, lost))) for each in linked.literals]
    kept = [each for each in literals if not each.is_text]
    others = {part for part in held_by(form, catalog) if not isinstance(part, Literal)} - {lost}
    schema = PrunedSchema(link(linked.question, kept, linked.glossary, linked.earlier), room, others, [lost])
    return Showing(schema, None, [Label(span) for span in words], lesson.marked) if schema.pointable else None


def _is_a_key(move: Move, catalog: Catalog) -> bool:
    return any(each.is_key for each in catalog.fields[move.hop.end].values())


def _without(literal: Literal, lost: Item) -> Iterator[tuple[Item, Match]]:
    for item, match in literal.matches.items():
        by_value = isinstance(lost, Field) and (lost in literal.matches or (lost.is_name and item is lost.holder))
        if item is not lost and not (by_value and isinstance(item, Kind)):
            yield item, match


def _has_a_twin(lost: Field, form: Form, linked: Linked) -> bool:
    """Whether a near field could stand in for it: a date for a date, or one with the same name or value."""
    catalog, numbers = linked.glossary.catalog, linked.glossary.numbers
    near: set[Kind | Relation] = {
        lost.holder,
        *(hop.end for hop in catalog.hops if hop.start is lost.holder and not hop.many),
    }
    is_named = linked.links[:, numbers[lost]].max() >= Link.PART_OF_NAME
    for other in (each for holder in near for each in catalog.fields[holder].values() if each is not lost):
        if identifier_words(other.name) == identifier_words(lost.name) or (
            other.type == lost.type == "date" and not is_named
        ):
            return True
        if any(lost in each.matches and other in each.matches for each in linked.literals):
            return True
    return False
