"""What periods, functions, aggregates, windows and sources mean. It is 31 January 2018, a Wednesday."""

import pytest

from graph_service.query import tree
from graph_service.query.checking.queries import check
from graph_service.query.dates import Clock
from graph_service.stores.filtering import Filter, NodeFilter, Scope
from jev_graph import Edge, JevGraphError, Node, Step
from jev_graph.query import call, cases, column, count, edge, match, node, now, source, window
from jev_graph.v1 import query_pb2 as pb

_ORDERS = {
    "o1": ("ann", "2017-11-05", 10, 3),
    "o2": ("ann", "2017-12-04 13:30", 30, 1),
    "o3": ("bob", "2017-12-31", 30, 2),
    "o4": ("bob", "2018-01-29", 50, 0),
}
SHOP = [
    *(Node(name.lower(), ("Customer",), name, properties={"town": "York"}) for name in ("Ann", "Bob", "Cy")),
    *(Node(i, ("Order",), properties={"on": on, "total": total}) for i, (_, on, total, _) in _ORDERS.items()),
    *(Edge("", "by", i, who) for i, (who, *_) in _ORDERS.items()),
    *(Node(f"{i}-{n}", ("Line",), properties={"n": n}) for i, (*_, lines) in _ORDERS.items() for n in range(lines)),
    *(Edge("", "of", f"{i}-{n}", i) for i, (*_, lines) in _ORDERS.items() for n in range(lines)),
]
customer, order, line = node("Customer"), node("Order"), node("Line")
on, total = order["on"], order["total"]
orders, bought = match(order), match(order.to("by", customer))


@pytest.fixture
async def shop(graph):
    return await graph(*SHOP)


async def refusal(ask, query):
    with pytest.raises(JevGraphError) as raised:
        await ask.rows(query)
    return raised.value.message


async def test_a_date_is_cut_to_its_periods(shop):
    units = "year", "quarter", "month", "week", "day", "weekday"
    assert await shop.rows(orders.where(total == 10).returns(*map(on.period, units), on.weekday(), on.quarter())) == [
        ["2017", "2017-Q4", "2017-11", "2017-10-30", "2017-11-05", "Sunday", 7, 4]
    ]


async def test_weekdays_are_ordered_from_monday_through_a_source_too(shop):
    days = orders.returns(day=on.period("weekday"), n=count())
    assert await shop.rows(days.order_by("day")) == [["Monday", 2], ["Sunday", 2]]
    rows = source(orders.returns(day=on.shift(4, "day").period("weekday")).distinct())
    assert await shop.rows(match(rows).returns(rows["day"]).order_by(rows["day"])) == [["Thursday"], ["Friday"]]
    assert await shop.rows(orders.where(on.period("weekday") < "friday").returns(count())) == [[2]]


async def test_a_period_of_now_stands_for_all_of_it(shop):
    async def ids(test):
        return [name for (name,) in await shop.rows(orders.where(test).returns(order))]

    assert await ids(on == now().shift(-1, "month").period("month")) == ["o2", "o3"]
    assert await ids(on == now().shift(-1, "quarter").period("quarter")) == ["o1", "o2", "o3"]
    assert await ids(on == now().shift(-5, "week").period("week")) == ["o3"]
    assert await ids(on.period("month") == "2017-12-01") == await ids(on.period("month") == "2017-12") == ["o2", "o3"]
    assert await ids(now() - on < 3) == ["o4"]


async def test_a_shift_by_months_stops_at_the_end_of_a_short_one(shop):
    moved = on.shift(2, "month"), on.shift(90, "minute"), on.shift(9_000, "year"), now().shift(1, "month")
    assert await shop.rows(orders.where(on == "2017-12-31").returns(*moved)) == [
        ["2018-02-28", "2017-12-31T01:30:00", None, "2018-02-28T09:30:00"]
    ]


def test_now_is_as_the_clocks_of_the_time_zone_show_it():
    assert Clock.read("2025-06-15T23:30:00Z", "Europe/Oslo").now == "2025-06-16T01:30:00"
    assert Clock.read("2025-06-15", "Europe/Oslo").now == "2025-06-15T00:00:00"
    for given, zone in (("yesterday", ""), ("", "Oslo"), ("", "../passwd")):
        with pytest.raises(JevGraphError, match="such as"):
            Clock.read(given, zone)


async def test_middles_and_spread(shop):
    figures = total.median(), total.percentile(0.25), round(total.deviation(), 2), total.deviation(where=total > 40)
    assert await shop.rows(orders.returns(*figures)) == [[30, 25, 16.33, None]]


async def test_functions(shop):
    values = {
        round(total * 0 + 2.675, 2): 2.68,
        round(total * -0.25): -3,
        round(total + 5, -1): 20,
        call("remainder", -total, 3): -1,
        call("concat", customer.name, " #", total): "Ann #10",
        call("substring", call("upper", customer["town"]), 0, 3): "YO",
        call("coalesce", total / 0, 7): 7,
        cases((total > 20, "large"), (total > 5, "small"), otherwise="tiny"): "small",
    }
    assert await shop.rows(bought.where(total == 10).returns(*values)) == [[*values.values()]]
    assert await shop.rows(match(customer).where(customer.name.like("_o%")).returns(customer)) == [["Bob"]]
    assert "one type" in await refusal(shop, orders.returns(cases((total > 20, "large"), otherwise=0)))
    assert "did you mean 'upper'" in await refusal(shop, orders.returns(call("uper", on)))


async def test_an_aggregate_has_its_own_condition_and_counts_zeros(shop):
    has_lines = match(line.to("of", order)).exists()
    everyone = match(customer.to("by", order, backward=True, optional=True))
    assert await shop.rows(
        everyone.returns(customer, count(order), count(where=has_lines), total.sum(where=~has_lines))
    ) == [
        ["Ann", 2, 2, None],
        ["Bob", 2, 1, 50],
        ["Cy", 0, 0, None],
    ]


async def test_a_value_taken_once_for_each_node_is_not_multiplied(shop):
    figures = total.sum(), total.sum(once_per=order), total.median(once_per=order), count(once_per=order), count()
    assert await shop.rows(match(line.to("of", order)).returns(*figures)) == [[120, 70, 30, 3, 6]]


async def test_once_per_is_dropped_only_where_nothing_can_repeat(shop):
    profile = shop._evaluation.profile

    def is_kept(query):
        return any(each.once_per for each in tree.aggregates_of(check(query.to_message(), profile).query))

    once, lines = total.sum(once_per=order), match(line.to("of", order))
    assert not is_kept(bought.returns(customer["town"], once))
    assert not is_kept(lines.returns(line, once))
    assert is_kept(lines.returns(once))
    assert is_kept(match(order, customer).returns(once))
    profile.relations["by"].sampled = True
    assert is_kept(bought.returns(once))


async def test_the_top_of_each_group(shop):
    place = window("rank", partition_by=customer, order_by=total, descending=True)
    assert await shop.rows(bought.returns(customer, order).qualify(place == 1)) == [["Ann", "o2"], ["Bob", "o4"]]
    ranks = {name: window(name, order_by=total.sum(), descending=True) for name in ("rank", "dense_rank")}
    assert await shop.rows(orders.returns(order, **ranks).qualify(column("dense_rank") >= 2)) == [
        ["o1", 4, 3],
        ["o2", 2, 2],
        ["o3", 2, 2],
    ]


async def test_running_totals_previous_values_and_shares(shop):
    month, sold = on.period("month"), total.sum()
    windows = (
        window("sum", sold, order_by=month),
        window("previous", sold, order_by=month),
        100 * sold / window("sum", sold),
        window("mean", sold, order_by=month, preceding=1),
    )
    assert await shop.rows(orders.returns(month, *map(round, windows)).order_by(month)) == [
        ["2017-11", 10, None, 8, 10],
        ["2017-12", 70, 10, 50, 35],
        ["2018-01", 120, 60, 42, 55],
    ]


async def test_an_offset_keeps_ties_unless_they_are_cut(shop):
    ranked = orders.returns(total).order_by(total, descending=True)
    assert await shop.rows(ranked.offset(2).limit(1)) == await shop.rows(ranked.offset(1).limit(1)) == [[30], [30]]
    assert await shop.rows(ranked.offset(1).limit(1, cut_ties=True)) == [[30]]
    assert await shop.rows(ranked.offset(3)) == [[10]]


async def test_a_node_in_a_source_is_compared_counted_ordered_and_returned(shop):
    spent = source(bought.returns(who=customer, spent=total.sum(), last=on.greatest()))
    who, other = spent["who"], node("Customer")
    assert await shop.rows(match(spent).returns(who, spent["last"]).order_by(who, descending=True)) == [
        ["Bob", "2018-01-29"],
        ["Ann", "2017-12-04 13:30"],
    ]
    assert await shop.rows(match(spent).returns(count(who, distinct=True), spent["spent"].mean())) == [[2, 60]]
    assert await shop.rows(match(spent, other).where(who == other, who == "bob").returns(other["town"])) == [["York"]]
    everyone = match(other, spent.optional(who == other)).returns(other, spent["spent"])
    assert await shop.rows(everyone) == [["Ann", 40], ["Bob", 80], ["Cy", None]]
    (proof,) = (await shop.table(match(spent).where(spent["spent"] > 50).returns(who), proofs=1)).proofs
    assert sorted(each.id for each in proof.nodes) == ["bob", "o3", "o4"]


async def test_the_edges_of_a_node_are_told_in_their_stored_direction(shop):
    any_edge = edge()
    around = match(node(ids="o2").to([], node(), either_way=True, edge=any_edge))
    assert await shop.rows(around.returns(any_edge.src, any_edge.relation, any_edge.dst).order_by(any_edge.dst)) == [
        ["o2", "by", "Ann"],
        ["o2-0", "of", "o2"],
    ]


async def test_a_scope_binds_sources_and_windows(graph):
    scopes = Scope(("Order",), (Step("by", "out"),), "ann"), Scope(("Customer",), (), "ann")
    ask, totals = await graph(*SHOP, wanted=Filter(NodeFilter(scopes=scopes))), source(orders.returns(total=total))
    assert await ask.rows(match(totals).returns(totals["total"].sum())) == [[40]]
    assert await ask.rows(orders.returns(window("sum", total)).distinct()) == [[40]]


async def test_what_has_no_meaning_is_refused(shop):
    rank = window("rank", order_by=total)
    assert "only in `columns`" in await refusal(shop, orders.where(rank == 1).returns(order))
    assert "`qualify`" in await refusal(shop, orders.returns(order, place=rank).having(column("place") == 1))
    assert "of another" in await refusal(shop, orders.returns(window("sum", rank)))
    assert "needs an `order_by`" in await refusal(shop, orders.returns(order).offset(1))
    with pytest.raises(JevGraphError, match="no metric 'revenue'"):
        check(pb.Query(columns=[{"value": {"metric": {"name": "revenue"}}}]), shop._evaluation.profile)
