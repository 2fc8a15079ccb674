import datetime
import operator
from decimal import Decimal
from functools import reduce

import numpy
import pytest

from jev_graph import InvalidArgumentError
from jev_graph.query import cases, column, count, edge, match, node, now, shortest_paths, source, window
from jev_graph.v1 import query_pb2 as pb

person, company, job = node("Person"), node("Company"), edge()
works = person.to("WORKS_AT", company)
born = person["born"]


def declared(message):
    return [variable.name for variable in message.match.nodes]


def test_a_built_query_is_the_message_that_one_would_write():
    query = match(works).where(born > 1980).returns(company, people=count()).order_by("people", descending=True)
    assert query.limit(10).to_message() == pb.Query(
        match={
            "nodes": [{"name": "person", "labels": ["Person"]}, {"name": "company", "labels": ["Company"]}],
            "steps": [{"start": "person", "end": "company", "types": ["WORKS_AT"]}],
        },
        where={"greater": {"left": {"property": {"of": "person", "key": "born"}}, "right": {"number": 1980}}},
        columns=[{"value": {"variable": "company"}}, {"value": {"count": {}}, "name": "people"}],
        order_by=[{"value": {"column": "people"}, "descending": True}],
        limit=10,
    )
    assert not query.to_message().HasField("limit")


def fields_set(message):
    for field, value in message.ListFields():
        yield field.full_name
        if field.message_type:
            for inner in [value] if hasattr(value, "ListFields") else value:
                yield from fields_set(inner)


def fields_under(descriptor, found):
    for field in descriptor.fields:
        if field.full_name not in found:
            found.add(field.full_name)
            if field.message_type:
                fields_under(field.message_type, found)
    return found


def test_every_field_of_a_query_can_be_built():
    other, name = node(ids="ada"), person.name
    others = match(other).returns(other)
    steps = [
        person.to("WORKS_AT", company, edge=job, optional=True, backward=True, where=job["since"] >= 2**60),
        person.to((), node(), either_way=True, repeat=(0, 3)),
    ]
    tests = [born == 1, born != True, born < 1, born <= 1, born > others, born.between(1, 2), born.missing()]  # noqa: E712
    tests += [name.contains("a").ignore_case() | name.starts_with("a"), ~name.ends_with("a"), person.labelled("A")]
    tests += [born.among([1]), person.among(others), match(works).where(born > 1).exists()]
    values = [1 + born - 2 * born / 3, born.year(), born.month(), born.day(), born.hour(), count(born, distinct=True)]
    values += [born.sum(), born.mean(), born.least(), born.greatest()]
    values += [born.quarter(), born.weekday(), born.minute(), born.second(), now().shift(1, "day").period("week")]
    values += [born.median(where=born > 1), born.percentile(0.9, once_per=person), born.deviation(), abs(born)]
    values += [job.relation, job.src, job.dst, cases((name.like("a%"), 1), otherwise=2)]
    values += [window("sum", born, partition_by=person, order_by=born, preceding=1, distance=1)]
    path = source(shortest_paths("a", "b", types="WORKS_AT", directed=True, most=3, length=True))
    whole = (
        match(path.optional(path["length"] > born), *steps, distinct_edges=True)
        .where(*tests)
        .returns(*values, n=count())
        .group_by(company)
    )
    whole = whole.having(column("n") > 1).order_by(born, descending=True, missing_first=True).distinct()
    whole = whole.qualify(born > 1).offset(1).limit(1, cut_ties=True)
    combined = whole.union(others, keep_repeats=True).intersection(others).difference(others).yes_no()
    fields = {name for name in fields_under(pb.Query.DESCRIPTOR, set()) if "metric" not in name.lower()}
    assert set(fields_set(combined.to_message())) == fields


def test_a_variable_is_declared_in_the_outermost_match_that_uses_it():
    employed = match(works).exists()
    siblings = match(person).where(employed | ~employed).returns(person).to_message()
    first, second = siblings.where.any_of.conditions
    assert declared(siblings) == ["person"]
    assert declared(first.exists) == declared(second.none_of.conditions[0].exists) == ["company"]
    shared = match(person).where(employed).returns(company).to_message()
    assert (declared(shared), declared(shared.where.exists)) == (["person", "company"], [])


def test_variables_of_one_label_get_names_of_their_own():
    assert declared(match(person, node("Person"), node("person2"), node()).to_message()) == [
        "person",
        "person2",
        "person22",
        "node",
    ]


def test_a_long_run_of_conditions_stays_flat():
    either = reduce(operator.or_, (born == year for year in range(300)))
    assert len(match(person).where(either).to_message().where.any_of.conditions) == 300


@pytest.mark.parametrize(
    ("given", "sent"),
    [
        (datetime.date(2017, 8, 6), {"text": "2017-08-06"}),
        (datetime.datetime(2017, 8, 6, 9, 30), {"text": "2017-08-06T09:30:00"}),
        (Decimal("12.5"), {"number": 12.5}),
        (Decimal(2**53 + 1), {"integer": 2**53 + 1}),
        (-(2**63), {"integer": -(2**63)}),
        (10**30, {"number": 1e30}),
        (numpy.int64(2**60 + 1), {"integer": 2**60 + 1}),
        (0, {"number": 0}),
        (False, {"boolean": False}),
        ("", {"text": ""}),
    ],
)
def test_python_values_are_constants(given, sent):
    assert match(person).where(born == given).to_message().where.equal.right == pb.Expression(**sent)


@pytest.mark.parametrize(
    ("mistake", "advice"),
    [
        (lambda: born > 1 and born < 3, "& | ~"),
        (lambda: 1 < born < 3, "between"),
        (lambda: born in [1, 2], "among"),
        (lambda: "a" in person.name, "contains"),
        (lambda: born > 1 & born, "brackets"),
        (lambda: born == None, "missing()"),  # noqa: E711
        (lambda: born == [1, 2], "among"),
        (lambda: born > float("nan"), "finite"),
        (lambda: born > 10**400, "finite"),
        (lambda: born.among("abc"), "not one string"),
        (lambda: node(ids=[]), "every node"),
        (lambda: node(ids=7), "must be text"),
        (lambda: person.to("WORKS_AT", "Boreal"), "node()"),
        (lambda: match(person).where(match(works)), "exists()"),
        (lambda: match(person).returns("born"), "variable['born']"),
        (lambda: match(works).returns(person).exists(), "nothing else"),
        (lambda: match(person).union(match(person)).limit(1), "only yes_no()"),
        (lambda: born.missing().ignore_case(), "one comparison"),
        (lambda: match(works).returns(job["since"]).to_message(), "edge="),
        (lambda: match(person).where(born > match(person).returns(born.mean())).to_message(), "of its own"),
        (lambda: match(person).limit(-1).to_message(), "not valid"),
        (lambda: match(person).returns(sum([born] * 2_000)).to_message(), "too deeply"),
    ],
)
def test_a_mistake_says_what_to_do(mistake, advice):
    with pytest.raises((TypeError, ValueError, InvalidArgumentError)) as raised:
        mistake()
    assert advice in str(raised.value)
