"""Words the things, steps, values and conditions of one match.

A thing is introduced where it is first mentioned, with all that is still unsaid about it, so phrases must be made in
the order in which they are read. A `closed` phrase has more text after it, and brackets what could run on into that.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

from jev_graph._shared.wire import AGGREGATES
from jev_graph.query._computed import COMPUTED, measure, near_now, part_of_date
from jev_graph.query._nouns import is_person, listed, ordinal, plural, quoted, singular, with_article
from jev_graph.query._predicates import (
    COMPARISONS,
    comparing,
    constant_words,
    happening,
    is_plural,
    key_words,
    manner,
)
from jev_graph.query._scope import Link, Scope, Thing
from jev_graph.query._verbs import Verb, verb_of
from jev_graph.v1 import query_pb2 as pb

# "all" and "bare" are plural.
Determiner: TypeAlias = Literal["a", "each", "any", "no", "the", "all", "bare"]

_OPERATORS = {"add": "plus", "subtract": "minus", "multiply": "times", "divide": "divided by"}
_OF_EDGES = {"relation": "relation", "src": "start", "dst": "end"}
_JUNCTIONS = ("all_of", "any_of", "none_of")
# Clauses inside clauses, beyond which steps are said as sentences of their own.
_MOST_NESTING = 4
_BE = Verb("be")


def _junction(condition: pb.Condition, negated: bool) -> tuple[list[pb.Condition], bool, str]:
    """Its parts, whether each is negated, and the word between them, by De Morgan's laws."""
    kind = condition.WhichOneof("kind")
    parts = list(getattr(condition, str(kind)).conditions)
    return parts, negated != (kind == "none_of"), "or" if (kind == "any_of") != negated else "and"


def _tested(condition: pb.Condition) -> pb.Expression | None:
    kind = str(condition.WhichOneof("kind"))
    if kind in COMPARISONS:
        comparison: pb.Comparison = getattr(condition, kind)
        return comparison.left
    return {"between": condition.between.value, "among": condition.among.value, "missing": condition.missing}.get(kind)


@dataclass
class Phrases:
    scope: Scope
    sub_query: Callable[[pb.Query, Scope | None], str]
    nesting: int = 0

    def mention(self, thing: Thing, determiner: Determiner = "a", closed: bool = False) -> str:
        many = determiner in ("all", "bare")
        if not self.scope.is_new(thing):
            return self._again(thing, determiner)
        thing.introduced, thing.in_plural = True, many
        rows = "" if thing.rows is None else f" of ({self.sub_query(thing.rows, None)})"
        head = self._head(thing, determiner) + rows + " (if any)" * thing.optional
        self.nesting += 1
        clauses = " and ".join(self._clauses(thing, many and not thing.proper_name))
        self.nesting -= 1
        if not clauses:
            return head
        return f"{head} ({clauses})" if closed else f"{head} {clauses}"

    def _again(self, thing: Thing, determiner: Determiner) -> str:
        if thing.proper_name or determiner not in ("all", "bare"):
            return self.scope.reference(thing)
        _, alike = self.scope.place(thing)
        return thing.nouns if determiner == "bare" and alike == 1 else self.scope.plural_reference(thing)

    def _head(self, thing: Thing, determiner: Determiner) -> str:
        if thing.proper_name:
            return thing.proper_name
        number, _ = self.scope.place(thing)
        if determiner in ("all", "bare"):
            is_described = thing.conditions or self.scope.links_of(thing)
            return f"{'the' if is_described else 'all'} {thing.nouns}" if determiner == "all" else thing.nouns
        # "Each second company" would mean every other one.
        noun = f"{ordinal(number)} {thing.noun}" if number > 1 and determiner != "each" else thing.noun
        return with_article(noun) if determiner == "a" else f"{determiner} {noun}"

    def _clauses(self, thing: Thing, many: bool) -> list[str]:
        clauses = (
            [f"{thing.who} {'are' if many else 'is'} {listed([*map(quoted, thing.ids)], 'or')}"]
            if len(thing.ids) > 1
            else []
        )
        # A choice is bracketed, which reads badly straight after the noun.
        thing.conditions.sort(key=lambda condition: condition.HasField("any_of"))
        while thing.conditions:
            condition = thing.conditions.pop(0)
            followed = bool(thing.conditions or self.scope.links_of(thing))
            clauses.append(self._clause(thing, condition, many, False, followed, alone=not (clauses or followed)))
        while self.nesting <= _MOST_NESTING and (links := self.scope.links_of(thing)):
            # The longest goes last, where it needs no brackets.
            link = min(links, key=lambda link: len(self.scope.links_of(link.other(thing))))
            clauses.append(self._link_clause(thing, link, many, False, closed=len(links) > 1))
        return clauses

    def _take(self, link: Link) -> Verb:
        self.scope.links.remove(link)
        if link.edge:
            self.scope.place(link.edge)
        return verb_of(list(link.step.types), link.dst.noun)

    def _is_topic(self, thing: Thing) -> bool:
        return thing is self.scope.topic and thing.introduced and not thing.proper_name and self.nesting <= 1

    def _object(self, subject: Thing, thing: Thing, many: bool, negated: bool, closed: bool) -> str:
        if thing is subject:
            return "themselves" if many or is_person(thing.noun) else "itself"
        if self._is_topic(thing):
            return "them" if is_person(thing.noun) else "it"
        return self.mention(thing, "any" if negated else "a", closed)

    def _predicate(self, subject: Thing, verb: Verb, other: Thing, many: bool, negated: bool, closed: bool) -> str:
        says_role = bool(verb.role) and not (verb.role == other.noun and self.scope.is_new(other))
        target = self._object(subject, other, many, negated, closed or says_role)
        return f"{verb.form(many, negated)} {target}" + f" as {verb.role}" * says_role

    def _link_clause(self, thing: Thing, link: Link, many: bool, negated: bool, closed: bool) -> str:
        verb, other, how = self._take(link), link.other(thing), manner(link.step)
        aside = f", {how}," if how else ""
        closed = closed or bool(link.conditions)
        if own_verb := verb if thing is link.src or link.step.either_way else verb.inverse:
            clause = f"{thing.who}{aside} {self._predicate(thing, own_verb, other, many, negated, closed)}"
        elif self._is_topic(other):
            they = is_person(other.noun)
            clause = f"that {'they' if they else 'it'}{aside} {verb.form(they, negated)}"
        else:
            says_no = negated and self.scope.is_new(other) and not other.proper_name
            subject = self.mention(other, "no" if says_no else "a", closed=True)
            clause = f"that {subject}{aside} {verb.form(False, negated and not says_no)}"
        return clause + self._provisos(link)

    def _provisos(self, link: Link) -> str:
        tests = [self.sentence(condition, closed=True) for condition in link.conditions]
        return f" (counting only where {' and '.join(tests)})" if tests else ""

    def _link_sentence(self, link: Link, negated: bool = False) -> str:
        verb, how = self._take(link), manner(link.step)
        subject = self.mention(link.src, closed=True) + (f", {how}," if how else "")
        self.nesting += 2
        predicate = self._predicate(link.src, verb, link.dst, False, negated, closed=True)
        self.nesting -= 2
        return f"{subject}{' optionally' * link.step.optional} {predicate}{self._provisos(link)}"

    def remainder(self) -> str:
        """All that is still unsaid, as sentences."""
        scope, sentences = self.scope, []
        scope.held = []
        while scope.links:
            sentences.append(self._link_sentence(scope.links[0]))
        for thing in scope.nodes:
            if scope.is_new(thing) and thing.proper_name and thing.conditions:
                thing.introduced = True
                scope.conditions += thing.conditions
            elif scope.is_new(thing):
                sentences.append(f"there is {self.mention(thing, closed=True)}")
        conditions, scope.conditions = scope.conditions, []
        several = len(sentences) + len(conditions) + scope.distinct_edges > 1
        sentences += [self.sentence(condition, closed=several) for condition in conditions]
        if scope.distinct_edges:
            sentences.append("no link is used twice")
        return " and ".join(sentences)

    def _inside(self, sub_match: pb.SubMatch) -> "Phrases":
        inner = Phrases(Scope(sub_match, self.scope), self.sub_query, self.nesting)
        inner.scope.topic = None
        return inner

    def _clause(
        self, thing: Thing, condition: pb.Condition, many: bool, negated: bool, closed: bool, alone: bool
    ) -> str:
        """A condition as a relative clause."""
        kind = str(condition.WhichOneof("kind"))
        if kind in _JUNCTIONS and getattr(condition, kind).conditions:
            parts, negated, word = _junction(condition, negated)
            if len(parts) == 1:
                return self._clause(thing, parts[0], many, negated, closed, alone)
            text = f" {word} ".join(self._clause(thing, part, many, negated, True, False) for part in parts)
            return text if alone else f"({text})"
        if kind == "labelled" and self.scope.thing(condition.labelled.variable) is thing:
            return f"{thing.who} {self._labelled(condition.labelled, many, negated)}"
        if kind == "exists":
            inner = self._inside(condition.exists)
            if links := [link for link in inner.scope.links_of(thing) if not link.step.optional]:
                clause = inner._link_clause(thing, links[0], many, negated, closed)
                return f"{clause} (such that {rest})" if (rest := inner.remainder()) else clause
        if (tested := _tested(condition)) is not None:
            if tested.HasField("variable") and self.scope.thing(tested.variable) is thing:
                return f"{thing.who} {self._test(condition, many, negated, closed)}"
            if self.owner(tested) is thing:
                if kind in COMPARISONS and (when := happening(kind, getattr(condition, kind), negated)):
                    return (
                        f"{thing.who} {'were' if many else 'was'} {when} {self.value(getattr(condition, kind).right)}"
                    )
                return f"whose {self.attribute(tested)} {self._test(condition, is_plural(tested), negated, closed)}"
        return f"for {'whom' if is_person(thing.noun) else 'which'} {self.sentence(condition, negated, not alone)}"

    def sentence(self, condition: pb.Condition, negated: bool = False, closed: bool = False) -> str:
        kind = condition.WhichOneof("kind")
        if kind in _JUNCTIONS:
            parts, negated, word = _junction(condition, negated)
            if len(parts) == 1:
                return self.sentence(parts[0], negated, closed)
            text = f" {word} ".join(self.sentence(part, negated, True) for part in parts) or "an empty condition holds"
            return f"({text})" if closed else text
        if kind == "labelled":
            subject = self.mention(self.scope.thing(condition.labelled.variable), closed=True)
            return f"{subject} {self._labelled(condition.labelled, False, negated)}"
        if kind == "exists":
            text = self._inside(condition.exists)._existence(negated)
            return f"({text})" if closed else text
        if (tested := _tested(condition)) is None:
            return "an unspecified condition holds"
        return f"{self.value(tested, closed=True)} {self._test(condition, is_plural(tested), negated, closed)}"

    def _existence(self, negated: bool) -> str:
        if first := next((thing for thing in self.scope.nodes if not (thing.proper_name or thing.optional)), None):
            text = f"there is {self.mention(first, 'no' if negated else 'a')}"
            return f"{text}, such that {rest}" if (rest := self.remainder()) else text
        scope = self.scope
        if len(scope.links) == 1 and not (scope.nodes or scope.conditions or scope.links[0].step.optional):
            return self._link_sentence(scope.links[0], negated)
        return "it is not so that " * negated + (self.remainder() or "anything exists")

    def _labelled(self, test: pb.Labelled, many: bool, negated: bool) -> str:
        nouns = [(plural if many else with_article)(singular(label)) for label in test.labels]
        return f"{_BE.form(many, negated)} {listed(nouns, 'or') or 'of an unspecified kind'}"

    def _test(self, condition: pb.Condition, many: bool, negated: bool, closed: bool) -> str:
        """What a condition says of the value that it tests."""
        kind, be = str(condition.WhichOneof("kind")), _BE.form(many, negated)
        if kind == "missing":
            return f"{be} missing"
        if kind == "between":
            low, high = (self.value(end, closed=True) for end in (condition.between.low, condition.between.high))
            return f"{be} between {low} and {high}"
        if kind == "among":
            choices = [self.value(value, closed=True) for value in condition.among.values]
            if condition.among.HasField("query"):
                choices.append(f"among ({self.sub_query(condition.among.query, self.scope)})")
            return f"{be} {listed(choices, 'or') or 'in an empty list'}"
        comparison: pb.Comparison = getattr(condition, kind)
        text = f"{comparing(kind, comparison.right, many, negated)} {self.value(comparison.right, closed)}"
        return text + " (ignoring case)" * comparison.ignore_case

    def owner(self, value: pb.Expression) -> Thing | None:
        """The thing that it is a property or the name of, if it is one, or a part of such a date."""
        kind = value.WhichOneof("kind")
        if part := part_of_date(value):
            return self.owner(part[1])
        return self.scope.thing(value.property.of or value.name) if kind in ("property", "name") else None

    def attribute(self, value: pb.Expression) -> str:
        """A value that has an owner, without that owner."""
        if part := part_of_date(value):
            return f"{self.attribute(part[1]).removesuffix(' value')} {part[0]}"
        return "name" if value.HasField("name") else key_words(value.property.key)

    def value(self, value: pb.Expression, closed: bool = False) -> str:
        kind = str(value.WhichOneof("kind"))
        if (constant := constant_words(value)) is not None:
            return constant
        if kind == "variable":
            thing = self.scope.thing(value.variable)
            return self.mention(thing, "the" if self.scope.links_of(thing) else "each", closed)
        if part := part_of_date(value):
            return near_now(value) or f"the {part[0]} of {self.operand(part[1])}"
        if kind in COMPUTED:
            return COMPUTED[kind](getattr(value, kind), self)
        if kind in _OF_EDGES:
            return f"the {_OF_EDGES[kind]} of {self.mention(self.scope.thing(getattr(value, kind)), 'the', closed)}"
        if kind == "metric":
            whose = self.mention(self.scope.thing(value.metric.of), "all", closed=True)
            return f"the {key_words(value.metric.name)} of {whose}{self._only_where(value.metric)}"
        if owner := self.owner(value):
            if self.scope.is_new(owner) or owner.proper_name or owner.is_edge:
                return f"the {self.attribute(value)} of {self.mention(owner, 'the', closed)}"
            return f"{self.scope.reference(owner)}'s {self.attribute(value)}"
        if kind in _OPERATORS:
            operands = getattr(value, kind)
            return f"{self.operand(operands.left)} {_OPERATORS[kind]} {self.operand(operands.right)}"
        if kind in AGGREGATES:
            aggregate: pb.Aggregate = getattr(value, kind)
            text = self._aggregate(kind, aggregate, closed or bool(aggregate.once_per) or aggregate.HasField("where"))
            once = f" (once for each {self.scope.thing(aggregate.once_per).noun})" if aggregate.once_per else ""
            return text + once + self._only_where(aggregate)
        if kind == "query":
            text = self.sub_query(value.query, self.scope)
            return f"({text})" if closed or "," in text else text
        return self._column(value.column, closed)

    def _only_where(self, holder: pb.Aggregate | pb.Metric) -> str:
        return f" (counting only where {self.sentence(holder.where)})" if holder.HasField("where") else ""

    def order(self, key: pb.Order) -> str:
        value = self.scope.headed.get(key.value.column, key.value)
        if value.WhichOneof("kind") in ("variable", "name"):
            direction = "from Z to A" if key.descending else "from A to Z"
        elif value.HasField("period"):
            direction = "latest first" if key.descending else "earliest first"
        else:
            direction = "highest first" if key.descending else "lowest first"
        return f"{self.value(key.value)}, {direction}" + " (but missing values before all)" * key.missing_first

    def _column(self, heading: str, closed: bool) -> str:
        headed = self.scope.headed
        if heading not in headed:
            return f"the column {quoted(heading)}"
        # Columns that name one another would otherwise be spelled out without end.
        self.scope.headed = {}
        text = self.value(headed[heading], closed)
        self.scope.headed = headed
        return text

    def operand(self, value: pb.Expression) -> str:
        resolved = self.scope.headed.get(value.column, value) if value.HasField("column") else value
        text = self.value(value, closed=True)
        is_compound = resolved.WhichOneof("kind") in (*_OPERATORS, "call") or resolved.shift.count
        return f"({text})" if is_compound else text

    def _aggregate(self, kind: str, aggregate: pb.Aggregate, closed: bool) -> str:
        of, different = aggregate.of, "different " * aggregate.distinct
        if kind == "count" and (of.HasField("variable") or not aggregate.HasField("of")):
            thing = self.scope.thing(of.variable) if aggregate.HasField("of") else self.scope.counted
            if thing and thing.proper_name:
                return f"the number of {different}matches of {self.mention(thing, closed=closed)}"
            return f"the number of {different}{self.mention(thing, 'bare', closed) if thing else 'matches'}"
        name = "number" if kind == "count" else measure(kind, aggregate)
        if not (owner := self.owner(of)):
            values = f"{different}values of " if different or kind == "count" else ""
            return f"the {name.removesuffix(' of the')} of {values}{self.operand(of)}"
        attribute = self.attribute(of)
        if kind == "count" or different:
            values = attribute if attribute.endswith(" value") else f"{attribute} value"
            attribute = f"of {different}{values}s"
        name = "combined" if kind == "sum" and "total" in attribute else name
        return f"the {name} {attribute} of {self.mention(owner, 'all', closed)}"
