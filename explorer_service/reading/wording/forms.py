"""A whole form in words."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from explorer_service.reading.catalog import Field, Kind
from explorer_service.reading.grammar import forms
from explorer_service.reading.grammar.compiling.tables import is_of_groups_that_pass
from explorer_service.reading.grammar.forms import Aggregate, Form, Move, Path, Ref, Test, find, is_aggregated, type_of
from explorer_service.reading.linking.literals import Literal
from explorer_service.reading.wording.parts import PartWording
from jev_graph._shared.wire import parts
from jev_graph.query import describe
from jev_graph.v1 import query_pb2 as pb


class Wording(PartWording):
    def reading(self, form: Form, query: pb.Query) -> str:
        """A path along verbs reads best as a sentence, which only English has here."""
        if self.language == "en" and _is_a_path(form) and not all(map(self.goes_without_saying, find(form, Move))):
            names = {
                seed.node_id: seed.name
                for each in find(form, Literal)
                for m in each.matches.values()
                for seed in m.seeds
            }
            return sentence(query, names)
        return self.form(form)

    def form(self, form: Form) -> str:
        if form.path:
            return self._path(form.path)
        tests = list(form.tests)
        alone = [test for test, *others in forms.clauses(form.tests) if not others]
        named = next((test for test in alone if _names_subject(test, form)), None)
        time = next((test for test in alone if self.time_of(test)), None)
        tests = [test for test in tests if test is not named and test is not time]
        subject = self.noun(form.subject)
        if isinstance(named, Test):
            subject = self.say("named", subject, self.operand(named.term, named.operands[0]))
        is_ranking = bool(form.limit) and form.columns == (Ref(form.subject),) and not named
        said = self.order(form, whole=True) if is_ranking else self._columns(form, subject, named is not None)
        if tests:
            said = self.say("where", said, self.conditions(tuple(tests)))
        for addition in filter(None, (time and self.time_of(time), not is_ranking and self.order(form))):
            said = self.say("in time", said, addition)
        return said

    def _columns(self, form: Form, subject: str, is_named: bool) -> str:
        each = subject if is_named else self.say("each", subject)
        if form.yes_no or form.everything:
            return self.say("whether", subject.removeprefix("the ")) if form.yes_no else self.say("everything", each)
        figures = [self.term(column) for column in form.columns if is_aggregated(column)]
        plain = [column for column in form.columns if not is_aggregated(column)]
        keys = [*plain, *([form.group] if form.group and not is_of_groups_that_pass(form) else ())]
        if figures:
            said = self.listed(figures)
            # Where other tables are measured, "country" alone would not say whose it is.
            reaches = any(ref.route for column in form.columns for ref in find(column, Ref))
            each_of = [self.owned(key) if reaches and isinstance(key, Ref) else self.term(key) for key in keys]
            said = self.say("for each", said, self.listed(each_of)) if keys else said
            return self.say("of", said, subject) if is_named else said
        others = [self.term(column) for column in plain if column != Ref(form.subject)]
        if not others or any(map(is_aggregated, (form.order, *form.tests))):
            return self.listed([each if column == Ref(form.subject) else self.term(column) for column in plain])
        return self.say("of", self.listed(others), each)

    def order(self, form: Form, whole: bool = False) -> str:
        """With `whole`, it names what is ranked too."""
        if not form.order:
            return ""
        ends = (
            ("earliest first", "latest first") if type_of(form.order) in ("date", "period") else ("lowest", "highest")
        )
        number = form.limit.number if isinstance(form.limit, Literal) else None
        how = "ordered" if not form.limit else "top" if not number else "nth" if number.ordinal else "top few"
        parts = self.say(ends[form.descending]), self.term(form.order), number and number.value
        said = self.say(f"the {how}" if whole else how, *parts, self.noun(form.subject, many=how == "top few"))
        return self.say("in each", said, self.term(form.within)) if form.within else said

    def _path(self, path: Path) -> str:
        said = self.say(path.kind, *(self.operand(Ref(self.catalog.anything), end) for end in path.ends))
        if path.types:
            said = self.say("by way of", said, self.listed([self.noun(each, many=True) for each in path.types], "or"))
        return self.say("directed", said) if path.directed else said


def _names_subject(test: forms.Condition, form: Form) -> bool:
    if not (isinstance(test, Test) and test.term == Ref(form.subject) and test.operator == "="):
        return False
    return isinstance(test.operands[0], Literal) and not test.operands[0].rows


def _is_a_path(form: Form) -> bool:
    """Whether it only follows edges and tests names and values, and at most counts its answers."""
    figures = [each for each in find(replace(form, columns=()), forms.Part) if is_aggregated(each)]
    counts = len(form.columns) == 1 and isinstance(first := form.columns[0], Aggregate) and first.function == "count"
    is_plain = not any(ref.part or (isinstance(ref.item, Field) and ref.item.computed) for ref in find(form, Ref))
    is_plain = is_plain and not any(each.period or each.rows for each in find(form, Literal))
    is_plain = is_plain and all(
        isinstance(test.term, Ref) and type_of(test.term) != "edge" for test in find(form, Test)
    )
    listed = counts or all(isinstance(column, Ref) and isinstance(column.item, Kind | Field) for column in form.columns)
    return is_plain and listed and not (figures or form.path or form.everything or form.order)


def sentence(query: pb.Query, names: Mapping[str, str]) -> str:
    """The query in plain English, with its nodes by name."""
    named = pb.Query()
    named.CopyFrom(query)
    for part in parts(named):
        _rename(part, names)
    return describe(named)


def _rename(message: Any, names: Mapping[str, str]) -> None:
    if isinstance(message, pb.Query) or (isinstance(message, pb.Aggregate) and message.of.HasField("variable")):
        # It goes without saying.
        message.distinct = False
    elif isinstance(message, pb.Variable):
        message.ids[:] = _once(names.get(node_id) or node_id for node_id in message.ids)
    elif isinstance(message, pb.Comparison) and message.left.variable and message.right.text in names:
        message.right.text = names[message.right.text] or message.right.text


def _once(names: Iterable[str]) -> list[str]:
    """Names that differ only in case are the same, and the first spelling stands for them."""
    first: dict[str, str] = {}
    for name in names:
        first.setdefault(name.casefold(), name)
    return list(first.values())
