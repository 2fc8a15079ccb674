"""How much of a question a form has a place for, going by what the encoder takes each word to stand for."""

from collections.abc import Collection, Iterable
from functools import cached_property

import numpy as np

from explorer_service.reading.catalog import Field, Item, Kind
from explorer_service.reading.grammar.forms import Form, Part, Ref, Test, find
from explorer_service.reading.grammar.holding import contradicted, held_by, other_names_of
from explorer_service.reading.linking.links import Linked
from explorer_service.reading.linking.literals import Literal
from explorer_service.reading.model.decoding import Decoder
from explorer_service.reading.model.labels import CLASSES, CONSTANT, FILLER, NOT_HELD, OPERATIONS, operations_of
from service_runtime.encoder import Vector

# A word is left out if the form holds it with less chance than this.
_LEFT_OUT = 0.3
# A word stands for a part of a form with this chance.
STANDS_FOR = 0.5
# A form that lacks one of these operations leaves out the word that surely asks for it. The others have several
# ways to be said, as a count may be a stored number.
_NEEDED, _SURELY = ("negation", "statistic", "share", "contrast", "path", "yes or no"), 0.95
_LEAST = 1e-4


def runs(words: Iterable[int]) -> list[range]:
    found: list[range] = []
    for word in sorted(words):
        found.append(range(found.pop().start if found and found[-1].stop == word else word, word + 1))
    return found


class Coverage:
    """A word that is `excused` needs no place: a person, a decider or a profile has accounted for it."""

    def __init__(self, decoder: Decoder, form: Form, excused: Collection[int] = ()) -> None:
        self.decoder, self.form, self.excused = decoder, form, list(excused)

    @property
    def linked(self) -> Linked:
        return self.decoder.inputs.schema.linked

    def pointing(self, parts: Iterable[Item | Literal]) -> Vector:
        """By word, the chance that it stands for one of these."""
        units = self.decoder.inputs.units
        return np.asarray(
            self.decoder.labels[:, [CLASSES + units[each] for each in parts if each in units]].sum(axis=1)
        )

    def standing_for(self, part: Part) -> Vector:
        """By word, the chance that it stands for something in this part of the form."""
        labels, schema = self.decoder.labels, self.decoder.inputs.schema
        chances = self.pointing({*held_by(part, schema.catalog), *other_names_of(part, schema)})
        for literal in find(part, Literal):
            words = slice(literal.words.start, literal.words.stop)
            # Free text can take in any words, so it holds only those that are taken for a constant.
            meaningful = 1 - labels[words, NOT_HELD] - labels[words, FILLER]
            chances[words] = np.maximum(chances[words], labels[words, CONSTANT] if literal.is_text else meaningful)
        return chances

    @cached_property
    def held(self) -> Vector:
        """By word, the chance that it is filler or has its place."""
        held = np.minimum(self.decoder.labels[:, FILLER] + self.standing_for(self.form), 1)
        held[contradicted(self.form, self.linked)] = 0
        held[self.excused] = 1
        return np.asarray(held, np.float32)

    @cached_property
    def log_held(self) -> float:
        return float(np.log(self.held + _LEAST).clip(max=0).sum())

    def chance_of(self, label: int) -> Vector:
        chances = self.decoder.labels[:, label].copy()
        chances[self.excused] = 0
        return chances

    @cached_property
    def operations(self) -> dict[str, tuple[bool, Vector]]:
        """For each operation, whether the form has it, and by word, the chance that it asks for it."""
        asked, has = self.decoder.operations.copy(), operations_of(self.form)
        # A word that needs no place may still ask for what the form does.
        asked[self.excused] *= has
        return dict(zip(OPERATIONS, zip(has, asked.T, strict=True), strict=True))

    @cached_property
    def detour(self) -> float:
        """The chance that a fact about a named thing is that of its many neighbours, and no word leads to those."""
        form, catalog = self.form, self.linked.glossary.catalog
        first = form.columns[0] if form.columns else None
        if not (isinstance(first, Ref) and isinstance(first.item, Field)):
            return 0
        named = [
            each.term for each in find(form, Test, own=True) if isinstance(each.term, Ref) and each.operator == "="
        ]
        moves = (move for ref in named if isinstance(ref.item, Kind) for move in ref.route if move.hop.relation.name)
        many = [move.hop for move in moves if catalog.reverse(move.hop).many]
        return max((1 - min(float(self.pointing([hop.relation, hop.start]).sum()), 1) for hop in many), default=0)

    @cached_property
    def left_out(self) -> list[range]:
        """The spans that carry meaning and have no place in the form."""
        needed = (self.operations[name] for name in _NEEDED)
        lacking = [int(asked.argmax()) for has, asked in needed if not has and asked.max() >= _SURELY]
        return runs({*np.flatnonzero(self.held < _LEFT_OUT).tolist(), *lacking})
