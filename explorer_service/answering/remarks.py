"""What a reading assumes and what it leaves out, as warnings."""

from collections.abc import Iterable, Iterator, Sequence

from rapidfuzz import fuzz, process, utils

from explorer_service.answering.candidate import Candidate
from explorer_service.answering.doubting.doubts import span_text
from explorer_service.answering.trials import is_nothing
from explorer_service.reading.catalog import Field, Item, Kind
from explorer_service.reading.grammar.forms import Ref
from explorer_service.reading.linking.literals import Literal
from explorer_service.reading.wording.forms import Wording
from service_runtime.language.spelling import quote

# A name is near another that is this alike in spelling, and an item near a word with this strength.
_NEAR_NAME, _NEAR_ITEM = 72, 0.45
_SHOWN = 3


def _nearest(said: str, note: str, names: Iterable[str], wording: Wording, items: Sequence[str] = ()) -> str:
    found = process.extract(
        said,
        list(dict.fromkeys(names)),
        scorer=fuzz.token_set_ratio,
        processor=utils.default_process,
        score_cutoff=_NEAR_NAME,
        limit=_SHOWN,
    )
    near = [*(quote(name) for name, *_ in found), *items][:_SHOWN]
    return wording.say("nearest", note, wording.say("comma").join(near)) if near else note


def assumptions(candidate: Candidate, wording: Wording, merges: bool) -> Iterator[str]:
    """If it `merges`, the answer is for all the nodes of a name."""
    coverage = candidate.coverage
    for item, literal in candidate.equated:
        seeds = literal.seeds(item)
        if literal.guessed and item in literal.matches:
            word = int(coverage.pointing([literal]).argmax())
            meant = wording.some([quote(str(value)) for value in literal.matches[item].values])
            yield wording.say("took", quote(span_text(coverage, range(word, word + 1))[0]), meant)
        elif seeds and literal.words and seeds[0].match not in ("name", "given"):
            yield wording.say("took", quote(literal.text), wording.some([*dict.fromkeys(quote(s.name) for s in seeds)]))
        if seeds[1:] and literal.words:
            yield wording.say("merged" if merges else "namesakes", quote(literal.text), len(seeds))


def absences(candidate: Candidate, names: Sequence[str], wording: Wording) -> Iterator[str]:
    """`names` are those that the lookup met. A value that gives rows is there, though the lookup missed it."""
    if candidate.table is None or candidate.void or is_nothing(candidate.table):
        for item, literal in candidate.unknown:
            yield _absence(item, literal, names, wording)


def _absence(item: Item, literal: Literal, names: Sequence[str], wording: Wording) -> str:
    phrase = "no such name" if isinstance(item, Kind) else "no such value"
    own = item.values if isinstance(item, Field) else (*names, *item.names) if isinstance(item, Kind) else ()
    return _nearest(literal.text, wording.say(phrase, wording.noun(item), quote(literal.text)), own, wording)


def omissions(candidate: Candidate, names: Sequence[str], wording: Wording) -> Iterator[str]:
    coverage, schema = candidate.coverage, candidate.coverage.decoder.inputs.schema
    for words in coverage.left_out:
        said, strengths = span_text(coverage, words)[0], schema.linked.strengths[words].max(axis=0)
        near = {item: strengths[schema.linked.glossary.numbers[item]] for item in schema.pointable if item.name}
        ranked = sorted((item for item in near if near[item] >= _NEAR_ITEM), key=lambda item: -near[item])
        items = [_described(item, wording) for item in ranked]
        yield _nearest(said, wording.say("no place", quote(said)), names, wording, items)


def _described(item: Item, wording: Wording) -> str:
    said = wording.term(Ref(item))
    return wording.say("of", said, wording.noun(item.holder, many=True)) if isinstance(item, Field) else said
