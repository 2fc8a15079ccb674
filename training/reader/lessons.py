"""What the network learns from: a question's features, and the choices that make its form."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import numpy.typing as npt

from explorer_service.reading.catalog import Item, holder_of
from explorer_service.reading.derivation import Options, follow
from explorer_service.reading.features import Features, features_of
from explorer_service.reading.forms import Form
from explorer_service.reading.linking import Linked
from explorer_service.reading.sight import Sight
from explorer_service.reading.spelling import actions_of


@dataclass
class Lesson:
    """`steps` has a row for each choice: a Step's four numbers, and the option taken. With no step, the graph lacks
    something that the question needs.
    """

    source: str
    graph: str
    question: str
    features: Features
    steps: npt.NDArray[np.int16]
    hints: npt.NDArray[np.uint16]


def needed_by(form: Form) -> Iterator[Item]:
    for term in form.terms():
        yield from (term.item, holder_of(term.item))
    for hop in form.hops():
        yield from (hop.plain, hop.start, hop.end)


def allowed(linked: Linked, form: Form) -> bool:
    return follow(Options(Sight(linked, needed_by(form))), list(actions_of(form))) is not None


def lesson_of(source: str, graph: str, linked: Linked, form: Form) -> Lesson | None:
    """None if the grammar does not allow the form."""
    sight = Sight(linked, needed_by(form))
    followed = follow(Options(sight), list(actions_of(form)))
    if not followed:
        return None
    steps = np.array([(*step[:4], taken) for step, taken in followed], np.int16)
    return Lesson(
        source, graph, linked.question, _compact(sight), steps, np.stack([step.hints for step, _ in followed])
    )


def lesson_of_lack(source: str, graph: str, linked: Linked) -> Lesson:
    return Lesson(
        source, graph, linked.question, _compact(Sight(linked)), np.zeros((0, 5), np.int16), np.zeros((0, 0), np.uint16)
    )


def _compact(sight: Sight) -> Features:
    features = features_of(sight)
    for name in ("in_context", "traits", "links"):
        setattr(features, name, getattr(features, name).astype(np.float16))
    return features
