"""What a choice pins, and how the question is read again under it. None of it depends on which reading is likeliest."""

import pytest

from explorer_service.answering.doubting.asking import _settling
from explorer_service.answering.doubting.aspects import Pin, aspects_of, pinned, read_pin
from explorer_service.answering.doubting.doubts import Alternative
from explorer_service.answering.doubting.hearing import Hearing
from explorer_service.evaluation.examples import Example
from explorer_service.reading.grammar import forms
from explorer_service.reading.grammar.forms import Aggregate, Form, Ref
from explorer_service.reading.linking.links import MOST_WORDS
from explorer_service.reading.linking.literals import Literal
from explorer_service.reading.model.weights import Weights
from jev_graph import Option

COUNT = "How many products does Boreal Instruments make?"
EXAMPLE = Example(question=COUNT, answers=frozenset())


@pytest.fixture
def readings(makers):
    return makers._on_bench({"min_confidence": 0}, lambda bench: bench.run(EXAMPLE)).inquiry


def keys(form):
    return frozenset(key for key, aspect in aspects_of(form).items() if aspect.role != "routes")


def change(form, other):
    return Pin(range(1), keys(other) - keys(form), keys(form) - keys(other))


def test_picks_are_read_together_though_no_reading_had_both(readings):
    decoder = readings.pool.decoder
    schema = decoder.inputs.schema
    product, company, city = (schema.catalog.kinds[name] for name in ("Product", "Company", "City"))
    named = next(each for each in schema.literals if each.text == "Boreal Instruments")

    def count(kind, operator):
        return Form(kind, (Aggregate("count", Ref(kind)),), (forms.Test(Ref(company), operator, (named,)),))

    form, others = count(product, "="), [count(city, "="), count(product, "!=")]
    both, known = form, aspects_of(others[0]) | aspects_of(others[1])
    for other in others:
        both = pinned(both, change(form, other), known)
    (read,) = decoder.rerouted([both, Form(product)])
    assert (keys(read.form), read.form.subject) == (keys(count(city, "!=")), city)
    assert read.form.tests[0].term.route[-1].hop.end is company
    assert read.likelihood == pytest.approx(decoder.follow(read.form)[0].likelihood, abs=0.5)
    assert pinned(others[0], change(form, others[0]), known) == others[0]


def test_free_text_of_other_words_is_another_meaning(readings):
    product = readings.wording.catalog.kinds["Product"]
    tests = (forms.Test(Ref(product), "contains", (Literal("", words),)) for words in (range(4, 5), range(4, 6)))
    assert len({keys(Form(product, (Ref(product),), (test,))) for test in tests}) == 2


def test_after_none_of_these_the_next_round_begins_with_another_meaning(readings):
    hearing = Hearing(readings.pool, readings.wording)
    added, doubts = hearing.next_round(readings.offered)
    hearing.pick([])
    first = hearing.next_round([*readings.offered, *added])[0][0]
    offered = [[read_pin(option.id, MOST_WORDS).has for option in doubt.options] for doubt in doubts]
    before, after = (
        sum(any(has and has <= keys(each.form) for has in options) for options in offered)
        for each in (readings.offered[0], first)
    )
    assert after < before


def test_the_second_pick_can_be_a_whole_reading_which_is_then_the_answer(makers):
    offered = (option.id for doubt in makers.explore(COUNT, min_confidence=1).doubts for option in doubt.options)
    first = next(each for each in offered if not read_pin(each, MOST_WORDS).whole)
    unsure = makers.explore(COUNT, min_confidence=1, choices=[first])
    whole = unsure.doubts[-1]
    assert (unsure.outcome, whole.text) == ("unsure", COUNT.rstrip("?"))
    assert len(whole.options) <= 5
    result = makers.explore(COUNT, min_confidence=1, choices=[first, whole.options[-1].id])
    assert (result.outcome, result.reading.text, result.confidence) == ("answered", whole.options[-1].text, 1)
    assert not result.doubts


def test_an_option_that_is_a_whole_reading_settles_the_question_unless_that_leaves_out_words(readings):
    candidate, words = readings.offered[0], range(1, 2)
    alternative = Alternative(Option(Pin(words, candidate.whole).id, ""), candidate)
    for left_out in ([], [range(1)]):
        candidate.coverage.left_out = left_out
        assert read_pin(_settling(alternative, words).option.id, MOST_WORDS).whole == (not left_out)


def test_a_pick_about_the_whole_question_accounts_for_none_of_its_words(readings):
    pool = readings.pool.fork()
    pool.pins = [Pin(range(len(pool.decoder.labels)))]
    form = Form(readings.wording.catalog.kinds["City"])
    assert pool.coverage(form).left_out == readings.pool.coverage(form).left_out != []


def test_a_question_that_is_repeated_is_encoded_once_and_answered_alike(makers, monkeypatch):
    encoded, encode = [], Weights.encode
    monkeypatch.setattr(Weights, "encode", lambda *given: encoded.append(1) or encode(*given))

    async def twice(bench):
        repeating = bench.repeating()
        return [(await each.run(EXAMPLE)).result for each in (repeating, repeating, bench)]

    first, *others = ((each.reading, each.table) for each in makers._on_bench({"min_confidence": 0}, twice))
    assert (others, len(encoded)) == ([first, first], 2)
