"""A secret that no read has met cannot be tested or cut up by a query."""

import pytest

from graph_service.access.guarded import guarded
from graph_service.query.engine import Evaluation
from graph_service.settings import TablesSettings
from jev_graph import Edge, Node
from jev_graph.query import call, count, edge, match, node, source
from tests.graph_service.access.test_secrets import STRAY
from tests.support.graphs import store

NOTES = {"a": "old", "b": "new", "c": STRAY}
RECORDS = [
    Node("ada", ("Person",)),
    *(Node(key, ("Ticket",), properties={"note": note}) for key, note in NOTES.items()),
    *(Edge("", "filed", "ada", key, {"remark": note}) for key, note in NOTES.items()),
]
person, ticket, filed = node("Person"), node("Ticket"), edge()
note, tickets = ticket["note"], match(ticket)
notes = source(tickets.returns(note=note))
guess = note.starts_with("ghp_z")
CASES = {
    "test": (tickets.where(guess).returns(count()), [[0]]),
    "negation": (tickets.where(~note.like("x%")).returns(count()), [[2]]),
    "range": (tickets.where(note < "h").returns(count()), [[0]]),
    "cut": (tickets.returns(call("substring", note, 2)), [["ew"], ["ld"], [None]]),
    "case": (tickets.returns(call("upper", note)), [["NEW"], ["OLD"], [None]]),
    "source": (match(notes).where(notes["note"].contains("zq")).returns(count()), [[0]]),
    "edge": (
        match(person.to("filed", ticket, edge=filed)).where(filed["remark"].contains("zq")).returns(count()),
        [[0]],
    ),
    "sub-query": (
        match(person).where(~match(person.to("filed", ticket)).where(guess).exists()).returns(count()),
        [[1]],
    ),
    "outer join": (
        match(person.to("filed", ticket, optional=True, where=guess)).where(ticket.missing()).returns(count()),
        [[1]],
    ),
}


async def run(query, **settings):
    """The profile is taken apart, as one from the cache is, so the guard has read nothing."""
    whole = store(*RECORDS)
    evaluation = await Evaluation.of(guarded(whole, TablesSettings(**settings)))
    evaluation.store = guarded(whole, TablesSettings(**settings))
    table = await evaluation.table(query.to_message(), 9, explain=True)
    await whole.close()
    return table


@pytest.mark.parametrize("case", CASES)
async def test_it_counts_as_missing(case):
    query, rows = CASES[case]
    assert (await run(query)).rows == rows


@pytest.mark.parametrize("case", CASES)
async def test_the_store_still_runs_a_query_on_what_is_served(case):
    table = await run(CASES[case][0], reveal=["*.note", "*.remark"])
    assert table.statement
    assert table.rows != CASES[case][1]
