import random

import pytest

from jev_graph.query import count, describe, edge, match, node, now, shortest_paths, source, window
from jev_graph.v1 import query_pb2 as pb

person, boss, company, job = node("Person"), node("Person"), node("Company"), edge()
product, rival = node("Product"), node("Product")
ada, boreal = node("Person", ids="ada"), node("Company", ids="boreal")
works = person.to("WORKS_AT", company)
staff, hired = source(match(works).returns(firm=company, size=count())), person["start"]
WORDINGS = {
    "the median age of the people whose start is last month": match(person)
    .where(hired == now().shift(-1, "month").period("month"))
    .returns(person["age"].median()),
    "each start year of a person, with the running total of the number of people (by the year of the person's start, "
    "earliest first)": match(person).returns(
        hired.period("year"), window("sum", count(), order_by=hired.period("year"))
    ),
    'each "seen at" month of a person whose start is before the first day of this month, with the number of '
    "people": match(person)
    .where(hired < now().period("day").period("month").period("day"))
    .returns(person["seen_at"].period("month"), count()),
    "each person whose start is before now": match(person).where(hired < now().shift(0, "day")).returns(person),
    "each age of a person who works at a company, with the number of matches": match(works).returns(
        person["age"], count()
    ),
    "each name of a person, with the number of companies that the person works at": match(works).returns(
        person["name"], count()
    ),
    "the average size of all rows of (each company, with the number of people who work at it)": match(staff).returns(
        staff["size"].mean()
    ),
    'the links of the shortest paths between "ada" and "boreal", in at most 3 steps': shortest_paths(
        "ada", "boreal", most=3
    ),
    "each company, with the number of people who work at it": match(works).returns(company, count()),
    "each company, with the number of people (if any) who work at it": match(
        company.to("WORKS_AT", person, backward=True, optional=True)
    ).returns(company, count(person)),
    'each company that does not supply the company "boreal"': match(company)
    .where(~match(company.to("SUPPLIES", boreal)).exists())
    .returns(company),
    "each company that no person works at": match(company).where(~match(works).exists()).returns(company),
    'whether the person "ada" works at the company "boreal"': match(ada.to("WORKS_AT", boreal)).yes_no(),
    "the number of people who were born after 1980": match(person).where(person["born"] > 1980).returns(count()),
    'each person who, directly or indirectly, reports to the person "ada"': match(
        person.to("reportsTo", ada, repeat=(1, None))
    ).returns(person),
    "each person who reports to a second person, where the first person's age is more than the second person's age": (
        match(person.to("reportsTo", boss)).where(person["age"] > boss["age"]).returns(person)
    ),
    "the name of each product whose price is more than the average price of all products": match(product)
    .where(product["price"] > match(rival).returns(rival["price"].mean()))
    .returns(product.name),
    "the name of each company, ordered by the number of people who work at it, highest first, keeping the first 3 "
    "and any ties": match(works).returns(company.name).group_by(company).order_by(count(), descending=True).limit(3),
    'each person who works at a company, where the start of the "works at" link is before 2015-06': match(
        person.to("WORKS_AT", company, edge=job)
    )
    .where(job["start"] < "2015-06")
    .returns(person),
    "each person whose age is at most 3 or whose phone is not missing": match(person)
    .where(~((person["age"] > 3) & person["phone"].missing()))
    .returns(person),
}


@pytest.mark.parametrize("wording", WORDINGS)
def test_a_query_reads_as_english(wording):
    assert describe(WORDINGS[wording]) == wording


@pytest.mark.parametrize(
    ("relation", "forward", "backward"),
    [
        ("SUPPLIES", "supplies a firm", "is supplied by a shop"),
        ("FOUNDED", "founded a firm", "was founded by a shop"),
        ("MADE_BY", "is made by a firm", "made a shop"),
        ("basedIn", "is based in a firm", "a shop is based in"),
        ("customer_id", "has a firm as customer", "is the customer of a shop"),
        ("HAS_FIRM", "has a firm", "is the firm of a shop"),
        ("http://example.org/partOf", "is part of a firm", "a shop is part of"),
        ("参加", 'is linked by "参加" to a firm', 'is linked by "参加" from a shop'),
    ],
)
def test_a_relation_type_is_a_verb_in_both_directions(relation, forward, backward):
    shop, firm = node("shops"), node("Firm")
    query = match(shop.to(relation, firm))
    assert describe(query.returns(shop)) == f"each shop that {forward}"
    assert describe(query.returns(firm)) == f"each firm that {backward}"


def scramble(message, chance, marks, depth):
    """Sets any fields at all. Each number is a mark that the wording must hold."""
    chosen = [chance.choice(group.fields) for group in message.DESCRIPTOR.oneofs if group.name == "kind"]
    chosen += [f for f in message.DESCRIPTOR.fields if not chosen and not f.containing_oneof and chance.random() < 0.7]
    for field in chosen:
        value = getattr(message, field.name)
        if field.message_type and depth:
            for inner in [value] if hasattr(value, "ListFields") else [value.add(), value.add()]:
                inner.SetInParent()
                scramble(inner, chance, marks, depth - 1)
        elif field.name in ("number", "integer"):
            marks.append(1_000_000 + len(marks))
            setattr(message, field.name, marks[-1])
        elif isinstance(value, str):
            setattr(message, field.name, chance.choice("abc"))
        elif isinstance(value, bool):
            setattr(message, field.name, chance.random() < 0.3)
        elif field.type == field.TYPE_STRING:
            value.extend(chance.sample(["Person", "WORKS_AT", "has", "_", "is", "id", "made_by"], chance.randrange(3)))


def test_any_message_is_worded_and_no_constant_is_dropped():
    found = 0
    for seed in range(300):
        query, marks = pb.Query(), []
        scramble(query, random.Random(seed), marks, 7)
        wording = describe(query)
        assert [mark for mark in marks if str(mark) not in wording] == [], seed
        found += len(marks)
    assert found > 300


def test_a_long_chain_is_worded_whole():
    stops = [node("Stop") for _ in range(32)]
    steps = (stops[number].to("FOLLOWS", stops[number + 1]) for number in range(31))
    assert describe(match(*steps).returns(stops[0])).count("follows") == 31


def test_a_message_too_deep_to_word_says_so():
    query = pb.Query()
    condition = query.where
    for _ in range(600):
        condition = condition.none_of.conditions.add()
    assert "too deeply" in describe(query)
