"""Each case runs on the SQLite store's pushdown, and on the reference evaluator alone."""

from datetime import date

import pytest

from graph_service.query.profile import sampling
from graph_service.stores.filtering import Filter, NodeFilter, Scope
from jev_graph import Edge, JevGraphError, Node, Step
from jev_graph.query import count, match, node
from tests.support.graphs import edges

thing = node("Thing")
value = thing["v"]


def things(*values):
    return [Node(f"t{number:02}", ("Thing",), properties={"v": each}) for number, each in enumerate(values)]


async def refusal(ask, query):
    with pytest.raises(JevGraphError) as raised:
        await ask.rows(query)
    return raised.value.reason, raised.value.message


async def kept(ask, test):
    return [cell for (cell,) in await ask.rows(match(thing).where(test).returns(value).order_by(value))]


async def test_numbers_saved_as_text_compare_as_numbers_and_come_back_as_saved(graph):
    ask = await graph(*things("$1,200", "$30", "-$4.50", "1200", "n/a", ""))
    assert await kept(ask, value > 29) == ["$30", "$1,200", "1200"]
    assert await kept(ask, value <= "$30") == ["-$4.50", "$30"]
    assert await kept(ask, value == "n/a") == ["n/a"]
    assert await ask.rows(match(thing).returns(value.sum(), value.least(), count(value, distinct=True))) == [
        [2425.5, "-$4.50", 3]
    ]
    assert await ask.rows(match(thing).returns(value, count())) == [["-$4.50", 1], ["$30", 1], ["$1,200", 2], [None, 2]]
    assert await kept(await graph(*things("12.5%", "9%", "100%")), value < 13) == ["9%", "12.5%"]


@pytest.mark.parametrize("values", [("007", "7", "10"), ("$7", "€7", "$10"), ("7", "10", "1234567890123456789")])
async def test_codes_and_mixed_currencies_stay_text(graph, values):
    assert await ask_distinct(await graph(*things(*values))) == 3
    assert await kept(await graph(*things(*values)), value == values[0]) == [values[0]]


async def ask_distinct(ask):
    return (await ask.rows(match(thing).returns(count(value, distinct=True))))[0][0]


async def test_dates_in_any_spelling_compare_as_dates(graph):
    ask = await graph(*things("2017-08-06", "6/08/2017", "Aug 6, 2017", "25/12/2016", "1 September 2017 2:30 pm"))
    assert await kept(ask, value == date(2017, 8, 6)) == ["2017-08-06", "6/08/2017", "Aug 6, 2017"]
    assert await kept(ask, value < "2017") == ["25/12/2016"]
    assert await kept(ask, value > "Aug 2017") == await kept(ask, value == "1/9/2017") == ["1 September 2017 2:30 pm"]
    assert await ask.rows(match(thing).returns(value.least(), value.hour().greatest())) == [["25/12/2016", 14]]
    assert await ask.rows(match(thing).returns(value.year(), count())) == [[2016, 1], [2017, 4]]


async def test_one_date_less_another_is_the_days_between_them(graph):
    ask = await graph(*things("Aug 6, 2017", "2018-08-06 12:00"))
    assert await ask.rows(match(thing).returns(value.greatest() - value.least())) == [[365.5]]
    assert await kept(ask, value - "2017-08-01" < 30) == ["Aug 6, 2017"]
    assert (await refusal(ask, match(thing).returns(value - 7)))[0] == "TYPE_MISMATCH"


async def test_arithmetic_keeps_its_brackets_and_fractions(graph):
    sums = value + 1, 10 - (value - 1), (value + 1) * 2, value / 2, value / (value - 3)
    assert await (await graph(*things(3))).rows(match(thing).returns(*sums)) == [[4, 8, 8, 1.5, None]]


async def test_a_day_stands_for_all_its_times(graph):
    ask = await graph(*things("2017-08-06T00:00:00", "2017-08-06 23:10", "2017-08-07T00:00:01Z"))
    assert len(await kept(ask, value <= "2017-08-06")) == len(await kept(ask, value == "2017-08-06")) == 2
    assert await kept(ask, value > "2017-08-06") == ["2017-08-07T00:00:01Z"]


async def test_dates_that_could_be_either_way_round_need_the_setting(graph):
    dates, earliest = things("6/08/2017", "7/01/2017"), match(thing).returns(value.least())
    reason, message = await refusal(await graph(*dates), earliest)
    assert (reason, "store.date_order" in message) == ("AMBIGUOUS_DATES", True)
    assert await ask_distinct(await graph(*dates)) == 2
    assert await (await graph(*dates, date_order="day_first")).rows(earliest) == [["7/01/2017"]]
    assert await (await graph(*dates, date_order="month_first")).rows(earliest) == [["6/08/2017"]]
    proven = await graph(*things("6/08/2017", "7/01/2017", "25/12/2017"), date_order="month_first")
    assert await proven.rows(earliest) == [["7/01/2017"]]
    iso = await graph(*things("2017-08-06"))
    assert (await refusal(iso, match(thing).where(value > "6/08/2017").yes_no()))[0] == "AMBIGUOUS_DATES"


async def test_a_price_of_1500_is_no_date(graph):
    ask = await graph(*things(1500, 1999))
    assert (await refusal(ask, match(thing).returns(value.year())))[0] == "TYPE_MISMATCH"


async def test_values_that_do_not_fit_are_warned_of(graph):
    table = await (await graph(*things(*range(19), "about 5"))).table(match(thing).returns(value.sum()))
    assert (table.rows, len(table.warnings), "5.0%" in table.warnings[0]) == ([[171]], 1, True)


@pytest.mark.parametrize("test", [value > "cheap", value.contains("1"), value == True])  # noqa: E712
async def test_a_comparison_across_types_is_refused(graph, test):
    assert (await refusal(await graph(*things(1, 2)), match(thing).where(test).yes_no()))[0] == "TYPE_MISMATCH"


async def test_unknown_names_are_refused_with_the_nearest(graph):
    ask = await graph(Node("a", ("Thing",), properties={"weight": 1}), Edge("", "HOLDS", "a", "a"))
    for query, reason, nearest in (
        (match(node("Things")).yes_no(), "UNKNOWN_LABEL", "'Thing'"),
        (match(thing.to("hold", node())).yes_no(), "UNKNOWN_RELATION", "'HOLDS'"),
        (match(thing).returns(thing["wieght"]), "UNKNOWN_PROPERTY", "'weight'"),
    ):
        refused = await refusal(ask, query)
        assert (refused[0], f"did you mean {nearest}" in refused[1]) == (reason, True)


async def test_what_has_no_one_meaning_is_refused(graph):
    ask, other = await graph(*things(1, 2)), node("Thing")
    for query in (
        match(thing).where(value > match(other).returns(other["v"]).value()).yes_no(),
        match(thing).where(thing.among(match(other).returns(other).limit(1))).yes_no(),
        match(thing).where(count() > 1).yes_no(),
        match(thing).returns(value + count()),
        match(thing).returns(count()).order_by(value),
    ):
        assert (await refusal(ask, query))[0] == "INVALID_QUERY"


async def test_more_ties_than_are_first_read_are_all_kept(graph):
    ask = await graph(*things(*[1] * 70, 2))
    assert len(await ask.rows(match(thing).returns(thing).order_by(value).limit(2))) == 70
    assert not (await ask.table(match(thing).returns(thing).order_by(value).limit(2), max_rows=50)).complete


async def test_not_among_a_column_with_a_missing_value_is_unknown(graph):
    ask, other = await graph(*things(1, 2, None)), node("Thing")
    column = match(other).returns(other["v"])
    assert await kept(ask, ~value.among(column.where(other["v"] == 1))) == [2]
    assert await kept(ask, ~value.among(column.where((other["v"] == 1) | other["v"].missing()))) == []


async def test_a_repeated_step_ends_on_a_cycle_and_proves_its_way(graph):
    ask, start, end = await graph(*edges("a|needs|b", "b|needs|c", "c|needs|b", "c|needs|d")), node(ids="a"), node()
    table = await ask.table(match(start.to("needs", end, repeat=(1, None))).returns(end), proofs=3)
    assert [row[0].id for row in table.rows] == ["b", "c", "d"]
    assert [(edge.src, edge.dst) for edge in table.proofs[2].edges] == [("a", "b"), ("b", "c"), ("c", "d")]
    assert await ask.rows(match(start.to("needs", end, repeat=(0, 1))).returns(end)) == [["a"], ["b"]]


async def test_a_proof_holds_what_a_row_was_filtered_and_ranked_by(graph):
    ask, part = await graph(*things(5, 9), *edges("t00|has|x", "t01|has|y")), node()
    table = await ask.table(
        match(thing).where(match(thing.to("has", part)).exists()).returns(value.greatest()), proofs=1
    )
    assert [each.id for each in table.proofs[0].nodes] == ["t01", "y"]


@pytest.mark.parametrize("crowd", [3, 30, 300])
async def test_each_row_has_its_own_proof_however_many_matches_the_others_have(graph, crowd):
    values = [*["a"] * crowd, "b", "b", 7, None, "c"]
    ask = await graph(*things(*values), *edges(*(f"t{number:02}|has|x" for number in range(len(values)))))
    table = await ask.table(match(thing.to("has", node())).returns(value, count()), proofs=10)
    assert len(table.proofs) == 5
    for (cell, matches), proof in zip(table.rows, table.proofs, strict=True):
        behind = [each for each in proof.nodes if each.id != "x"]
        assert [each.properties.get("v") for each in behind] == [cell] * min(matches, 20)
        assert ({edge.src for edge in proof.edges}, proof.complete) == ({each.id for each in behind}, matches <= 20)


async def test_a_step_the_wrong_way_round_is_warned_of(graph):
    ask = await graph(*things(1), Node("m", ("Maker",)), Edge("", "makes", "m", "t00"))
    table = await ask.table(match(thing.to("makes", node("Maker"))).returns(count()))
    assert (table.rows, len(table.warnings)) == ([[0]], 1)


async def test_text_in_another_case_is_warned_of(graph):
    table = await (await graph(*things("dog"))).table(match(thing).where(value == "Dog").returns(count()))
    assert (table.rows, list(table.warnings)) == ([[0]], ["thing.v was seen as 'dog', which is not 'Dog'"])


async def test_a_number_in_text_that_the_sample_missed_is_counted(graph, monkeypatch):
    monkeypatch.setattr(sampling, "_NODES", 10)
    monkeypatch.setattr(sampling, "_PAGE", 10)
    ask = await graph(*things(*[1] * 900), Node("z", ("Thing",), properties={"v": "1,000"}))
    assert not ask._evaluation.profile.labels["Thing"].properties["v"].in_text("number")
    assert await ask.rows(match(thing).returns(value.sum())) == [[1_900]]


async def test_a_scope_binds_sub_queries_repeated_steps_and_proofs(graph):
    links = edges("t00|of|me", "t01|of|you", "t02|of|me", "t00|next|t01", "t01|next|t02")
    mine = Filter(NodeFilter(scopes=(Scope(("Thing",), (Step("of", "out"),), "me"),)))
    ask, other = await graph(*things(1, 100, 3), *links, Edge("", "next", "t02", "t02"), wanted=mine), node("Thing")
    above_mean = match(thing).where(value > match(other).returns(other["v"].mean()).value()).returns(value)
    table = await ask.table(above_mean, proofs=1)
    assert (table.rows, [each.id for each in table.proofs[0].nodes]) == ([[3]], ["t02"])
    assert await ask.rows(match(node(ids="t00").to("next", other, repeat=(1, None))).yes_no()) == [[False]]
