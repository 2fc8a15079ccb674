"""The parts in which one reading can differ from another, and the choices that pin them."""

import hashlib
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from explorer_service.reading.grammar import forms
from explorer_service.reading.grammar.actions import actions_of
from explorer_service.reading.grammar.forms import Block, Form, Ref, clauses, rewritten
from explorer_service.reading.grammar.naming import name_of
from explorer_service.reading.wording.forms import Wording
from jev_graph import InvalidArgumentError
from service_runtime.language.spelling import quote

_PIN = re.compile(r"(\d{1,2})-(\d{1,2})(?:(\?)|@([0-9a-f]{6}|all)|(=[0-9a-f]{6}|(?:[+~][0-9a-f]{6})*))")


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:6]


class Aspect(NamedTuple):
    """A column, a clause, the order, the group, or the "routes" of them all. `part` is a form that has only that."""

    role: str
    part: Form

    @property
    def key(self) -> str:
        """The same for the same aspect of two forms, whatever their subjects."""
        part = self.part if self.role == "routes" else self.without_routes().part
        # Free text is told apart by the places of its words.
        names = (str(action) if isinstance(action, int) else name_of(action) for action in actions_of(part))
        return digest(" ".join([self.role, *names]))

    def without_routes(self) -> "Aspect":
        return self._replace(part=rewritten(self.part, _without_route))

    def text(self, wording: Wording) -> str:
        form = self.part
        match self.role:
            case "column":
                return wording.term(form.columns[0])
            case "clause":
                return wording.clause(form.tests)
            case "order":
                return wording.order(form)
            case "group":
                return wording.say("each", wording.term(form.group))
        return wording.form(form)


def _without_route(part: object) -> object:
    if isinstance(part, Ref) and part.item.name:
        return replace(part, route=())
    return replace(part, anchor=()) if isinstance(part, Block) else part


def aspects_of(form: Form) -> dict[str, Aspect]:
    return {aspect.key: aspect for aspect in _aspects(form)}


def _aspects(form: Form) -> Iterator[Aspect]:
    bare = Form(form.subject)
    if form.path or form.yes_no or form.everything:
        yield Aspect(
            "kind", replace(bare, columns=form.columns, path=form.path, yes_no=form.yes_no, everything=form.everything)
        )
    else:
        yield from (Aspect("column", replace(bare, columns=(column,))) for column in form.columns)
    yield from (Aspect("clause", replace(bare, tests=clause)) for clause in clauses(form.tests))
    if form.order:
        yield Aspect(
            "order", replace(bare, order=form.order, descending=form.descending, limit=form.limit, within=form.within)
        )
    if form.group:
        yield Aspect("group", replace(bare, order=forms.Aggregate("count", form.group), group=form.group))
    yield Aspect("routes", form)


class Pin(NamedTuple):
    """What a choice says of some `words`: aspects that a reading has and lacks, or which `node` they name.

    One that `asks` says only that the words are to be doubted. One that is `whole` takes a reading as it was worded.
    """

    words: range
    has: frozenset[str] = frozenset()
    lacks: frozenset[str] = frozenset()
    node: str = ""
    asks: bool = False
    whole: bool = False

    @property
    def id(self) -> str:
        sign = "=" if self.whole else "+"
        aspects = [*(sign + key for key in sorted(self.has)), *(f"~{key}" for key in sorted(self.lacks))]
        return f"{self.words.start}-{self.words.stop}" + (
            "?" if self.asks else f"@{self.node}" if self.node else "".join(aspects)
        )

    def admits(self, keys: Collection[str]) -> bool:
        return self.has.issubset(keys) and self.lacks.isdisjoint(keys)


def pinned(form: Form, pin: Pin, known: Mapping[str, Aspect]) -> Form:
    """With what the pin has in place of what it lacks, if the form has all of that. `known` are aspects by key.

    Its routes may no longer start at its subject, so it must be read again before it is compiled.
    """
    own = aspects_of(form)
    if not pin.lacks <= own.keys():
        return form
    waiting, aspects = [each for key, each in known.items() if key in pin.has and key not in own], list[Aspect]()
    for key, aspect in own.items():
        aspects += [each for each in waiting if each.role == aspect.role] if key in pin.lacks else [aspect]
    form = Form(form.subject)
    for role, part in dict.fromkeys([*aspects, *waiting]):
        match role:
            case "kind":
                form = replace(form, columns=part.columns, path=part.path, yes_no=part.yes_no)
                form = replace(form, everything=part.everything)
            case "column" | "clause":
                form = replace(form, columns=form.columns + part.columns, tests=form.tests + part.tests)
            case "order":
                form = replace(form, order=part.order, descending=part.descending, limit=part.limit, within=part.within)
            case "group":
                form = replace(form, group=part.group)
    return form


def bad_choice(choice: str) -> InvalidArgumentError:
    return InvalidArgumentError(
        "UNKNOWN_CHOICE", f"{quote(choice)} is no option of this question: ask it again with no choices"
    )


def read_pin(choice: str, words: int) -> Pin:
    found = _PIN.fullmatch(choice)
    if not (found and int(found[1]) < int(found[2]) <= words):
        raise bad_choice(choice)
    has, lacks = (frozenset(re.findall(rf"{sign}(\w+)", found[5] or "")) for sign in ("[+=]", "~"))
    return Pin(range(int(found[1]), int(found[2])), has, lacks, found[4] or "", bool(found[3]), "=" in choice)
