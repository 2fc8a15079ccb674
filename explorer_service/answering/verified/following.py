"""A follow-up such as "And from Portugal?", which gives one slot of the last question another constant."""

from dataclasses import replace
from typing import Annotated, Literal

from pydantic import BaseModel, Field, ValidationError

from explorer_service.answering.verified.question import Question
from explorer_service.answering.verified.template import Fit

_AROUND = frozenset("and what how about same now then for in from of on 那 么 呢".split())


class _Trace(BaseModel):
    """To the reader it is a trace with no actions, of which only the answers can be followed."""

    version: Literal[1]
    whole_question: Annotated[str, Field(max_length=2_000)] = ""


def trace_of(whole_question: str) -> str:
    return _Trace.model_construct(version=1, whole_question=whole_question).model_dump_json()


def last_question(trace: str, asked: Question) -> str:
    """Empty unless a verified question answered it, and this one says nothing but a constant."""
    try:
        return _Trace.model_validate_json(trace).whole_question if _constants(asked) else ""
    except ValidationError:
        return ""


def _constants(asked: Question) -> list[range]:
    said = {place for place, word in enumerate(asked.words) if word.text not in _AROUND}
    return [span for span in asked.constants if said and said <= {*span}]


def followed(fit: Fit, last: Question, asked: Question) -> Fit | None:
    """`fit` is that of the `last` question. None unless just one of its slots takes the constant."""
    found = {
        place: filling
        for place, slot in enumerate(fit.template.slots)
        for span in _constants(asked)
        if (filling := slot.fill(asked, span)) and filling.sure
    }
    if len(found) != 1:
        return None
    ((place, filling),) = found.items()
    old = fit.fillings[place].words
    before, after = last.text[: last.words[old[0]].start], last.text[last.words[old[-1]].end :]
    # The other slots' words are not in this question.
    kept = [replace(each, words=range(0), seeds=()) for each in fit.fillings]
    whole = before + asked.typed(filling.words) + after
    return replace(fit, fillings=kept, whole_question=whole).refilled(place, filling)
