"""The candidates of one question: those that the network proposes, under the choices that were made."""

from collections.abc import Collection, Iterable, Sequence
from copy import copy
from dataclasses import replace

import numpy as np

from explorer_service.answering.candidate import Candidate
from explorer_service.answering.coverage import STANDS_FOR, Coverage
from explorer_service.answering.doubting.aspects import Pin, bad_choice, digest, pinned
from explorer_service.reading.catalog import Field, Kind
from explorer_service.reading.grammar.compiling import compile_form
from explorer_service.reading.grammar.forms import Form, Ref, UnsayableError, find, rewritten
from explorer_service.reading.grammar.holding import attributes_of, with_known_names
from explorer_service.reading.grammar.paths import is_idle, is_impossible
from explorer_service.reading.grammar.voice import in_its_voice
from explorer_service.reading.linking.literals import Literal
from explorer_service.reading.model.decoding import Beam, Decoder, Proposal
from explorer_service.walk.plan import Plan
from explorer_service.walk.trails import trail_of

BEAM, WIDE_BEAM = Beam(width=5, reach=4.5), Beam(width=12, reach=10.0)
# Beyond the beam: so many other options at each choice of the likeliest reading, and so many in all.
_OPTIONS_TRIED, _MOST_DETOURS = 4, 24
_OPTIONS_ASKED_FOR, _MOST_ASKED_FOR = 8, 96
# So many readings are read again under a choice.
_MOST_REREAD = 12


def name_nodes(literals: Iterable[Literal], pins: Iterable[Pin]) -> None:
    """Leaves each name that a pin settles only the node that was picked."""
    picked = {pin.words: pin for pin in pins if pin.node not in ("", "all")}
    for literal in (each for each in literals if each.words in picked):
        pin = picked.pop(literal.words)
        kept = {
            item: [s for s in match.seeds if digest(s.node_id) == pin.node] for item, match in literal.matches.items()
        }
        if not any(kept.values()):
            raise bad_choice(pin.id)
        literal.matches = {item: literal.matches[item]._replace(seeds=tuple(own)) for item, own in kept.items() if own}
    if picked:
        raise bad_choice(next(iter(picked.values())).id)


class Pool:
    """Its methods run the network, so they block. The same question and pins always give the same pool.

    `known` are the places of words that a profile has learned.
    """

    def __init__(self, decoder: Decoder, plan: Plan, known: Collection[int] = ()) -> None:
        self.decoder, self._plan, self._known = decoder, plan, known
        self._by_query: dict[bytes, Candidate] = {}
        self._forms: set[Form] = set()
        self._decoded: set[Candidate] = set()
        self.pins: list[Pin] = []
        self._is_wide = False
        self.add(decoder.likeliest(BEAM))
        if not self._by_query:
            self.widen()

    @property
    def candidates(self) -> list[Candidate]:
        """Those that the pins admit, the likeliest first."""
        return sorted(filter(self.admits, self._by_query.values()), key=lambda each: -each.prior)

    @property
    def repeatable(self) -> list[Candidate]:
        """Those that a later call finds with no walk, and so can be chosen by an option's id."""
        return [each for each in self.candidates if each in self._decoded]

    def admits(self, candidate: Candidate) -> bool:
        return all(pin.admits(candidate.aspects) for pin in self.pins)

    @property
    def is_settled(self) -> bool:
        """Whether a whole reading was chosen."""
        return any(pin.whole for pin in self.pins)

    @property
    def mass(self) -> float:
        """The log-probability of what the pins admit."""
        likelihoods = [each.proposal.likelihood for each in self.candidates]
        return float(np.logaddexp.reduce(likelihoods)) if any(pin.has or pin.lacks for pin in self.pins) else 0.0

    def _as_said(self, form: Form) -> Form:
        schema = self.decoder.inputs.schema
        return in_its_voice(with_known_names(form, schema.literals), schema.linked.tokens, schema.catalog)

    def _allows(self, form: Form) -> bool:
        labels, first = self._plan.filter.answer_labels, form.columns[0] if form.columns else None
        if labels and not (isinstance(first, Ref) and isinstance(first.item, Kind) and first.item.name in labels):
            return False
        return not (is_impossible(form) or is_idle(form)) and all(
            len(ref.route) <= self._plan.settings.max_depth for ref in find(form, Ref)
        )

    def coverage(self, form: Form, excused: Collection[int] = ()) -> Coverage:
        # What is put down to a whole question says nothing of any one word in it.
        placed = (pin for pin in self.pins if not pin.asks and len(pin.words) < max(len(self.decoder.labels), 2))
        settled = (word for pin in placed for word in pin.words)
        return Coverage(self.decoder, form, {*self._known, *settled, *excused})

    def fork(self) -> "Pool":
        """Another pool with the same candidates, which grows apart from this one."""
        fork = copy(self)
        fork._by_query, fork.pins = dict(self._by_query), list(self.pins)
        fork._forms, fork._decoded = set(self._forms), set(self._decoded)
        return fork

    def add(self, proposals: Sequence[Proposal], walked: bool = False) -> list[Candidate]:
        """Forms that make one query are one candidate."""
        added = []
        named = (each._replace(form=self._as_said(each.form)) for each in proposals)
        for proposal in (each for each in named if self._allows(each.form)):
            try:
                query = compile_form(proposal.form, self.decoder.inputs.schema.catalog, self._plan.now)
            except UnsayableError:
                continue
            key = query.SerializeToString(deterministic=True)
            if key not in self._by_query:
                self._by_query[key] = Candidate(proposal, query, self.coverage(proposal.form), trail_of(query))
            elif proposal.form not in self._forms:
                known = self._by_query[key].proposal
                likelihood = float(np.logaddexp(known.likelihood, proposal.likelihood))
                self._by_query[key].proposal = known._replace(likelihood=min(likelihood, 0))
            self._forms.add(proposal.form)
            added.append(self._by_query[key])
        self._decoded.update(() if walked else added)
        return added

    def widen(self) -> None:
        """Adds what lies beyond the beam: the likeliest reading with other fields, measures, dates and values."""
        if not self._is_wide:
            self.add([] if self.pins else self.decoder.likeliest(WIDE_BEAM))
            first = max(self.candidates, key=lambda each: each.proposal.likelihood, default=None)
            self.add(self.decoder.detours(first.form, _OPTIONS_TRIED, _MOST_DETOURS) if first else [])
        self._is_wide = True

    def read_under(self, pins: Sequence[Pin], readings: Sequence[Candidate]) -> None:
        """Adds the first of these readings with what the pins want in them, however unlikely the network finds that."""
        known = {key: aspect for each in readings for key, aspect in each.aspects.items()}
        forms: dict[Form, None] = {}
        for form in (each.form for each in readings):
            for pin in pins:
                form = pinned(form, pin, known)
            if form not in self._forms:
                forms[form] = None
            if len(forms) == _MOST_REREAD:
                break
        self.add(self.decoder.rerouted(list(forms)))

    def _with_other_fields(self, candidate: Candidate, words: range) -> list[Form]:
        """The form with each neighbour of the field that these words stand for. A detour would keep that field too."""
        fields = [each for each in attributes_of(candidate.form) if isinstance(each, Field)]
        meant = [each for each in fields if candidate.coverage.pointing([each])[words].max() > STANDS_FOR]
        others = (each for each in self.decoder.inputs.schema.pointable if isinstance(each, Field))

        def swapped(old: Field, new: Field) -> Form:
            return rewritten(
                candidate.form,
                lambda part: replace(part, item=new) if isinstance(part, Ref) and part.item is old else part,
            )

        pairs = [(old, new) for new in others for old in meant if new.holder is old.holder and new not in fields]
        return [swapped(*pair) for pair in pairs[:_MOST_REREAD]]

    def pin(self, pin: Pin) -> None:
        self.widen()
        # Of words that the network is sure of, no other meaning is among the likeliest. They are sought when asked for.
        if pin.asks or not any(pin.admits(each.aspects) for each in self.candidates):
            for first in sorted(self.candidates, key=lambda each: -each.proposal.likelihood)[:1]:
                self.add(self.decoder.detours(first.form, _OPTIONS_ASKED_FOR, _MOST_ASKED_FOR))
                self.add(self.decoder.rerouted(self._with_other_fields(first, pin.words)))
        if (readings := self.repeatable) and not (pin.whole or pin.admits(readings[0].aspects)):
            self.read_under([pin], readings)
        self.pins.append(pin)
        self._is_wide = pin.whole or not (pin.has or pin.lacks)
        if not self.candidates:
            raise bad_choice(pin.id)
        for candidate in self._by_query.values():
            candidate.coverage = self.coverage(candidate.form)

    def narrowed(self, candidate: Candidate, literal: Literal, node_id: str) -> Candidate:
        """The same reading, of one of the nodes that a name stands for. It is no member of the pool."""
        matches = {
            item: m._replace(seeds=tuple(s for s in m.seeds if s.node_id == node_id))
            for item, m in literal.matches.items()
        }
        one = replace(literal, matches=matches)
        form = rewritten(candidate.form, lambda part: one if part is literal else part)
        query = compile_form(form, self.decoder.inputs.schema.catalog, self._plan.now)
        return Candidate(candidate.proposal._replace(form=form), query, candidate.coverage, None)
