"""What the html export makes of an answer: its spans, doubts, statement, chart, CSV and paths."""

import csv
import io
from itertools import combinations, pairwise

import pytest
from playwright.sync_api import expect

from jev_graph import Answer, Doubt, Edge, Option, Path, Reading, Result, Span, Step, Table, VisitedNode
from jev_graph.v1.query_pb2 import Query
from tests.exports.graphs import HOSTILE, shown
from tests.support.browser import new_page, node_names, text_sizes

pytestmark = pytest.mark.tools


def answered(columns=("count",), rows=((1,),), **fields):
    table = Table(list(columns), [*map(list, rows)])
    fields = {"question": "How many?", "outcome": "answered", "stop_reason": "sufficient", **fields}
    return Result(reading=Reading("a reading", Query()), table=table, **fields)


def show(page, result):
    page.goto("about:blank")
    page.set_content(result.export("html"))


def test_an_unsure_result_shows_its_spans_and_doubts(page):
    spans = [Span("sales", 2, 7, HOSTILE[5]), Span("Mars", 11, 15)]
    doubt = Doubt("sales", 2, 7, (Option("a", "the number of orders"), Option("b", HOSTILE[6])))
    show(page, answered(rows=(), question="🏃 sales on Mars?", outcome="unsure", spans=spans, doubts=[doubt]))
    expect(page.locator("h1")).to_have_text("🏃 sales on Mars?")
    assert page.locator("h1 mark").all_text_contents() == ["sales", "Mars"]
    assert [each.get_attribute("data-meaning") for each in page.locator(".span").all()] == [
        HOSTILE[5],
        "no place for this",
    ]
    options = page.get_by_role("group", name="What does “sales” mean here?").locator(".option")
    assert options.all_text_contents() == ["the number of orders", HOSTILE[6]]
    assert page.locator("#lead button:visible, img").count() == 0


def test_a_statement_is_shown_as_text_if_there_is_one(page):
    show(page, answered())
    assert page.locator("#statement").count() == 0
    show(page, answered(statement=f"SELECT 1\nWHERE a = '{HOSTILE[5]}{HOSTILE[7]}'"))
    page.get_by_text("The statement that was run").click()
    assert page.locator("#statement pre").inner_text() == f"SELECT 1\nWHERE a = '{HOSTILE[5]}{shown(HOSTILE[7])}'"


def dots(page):
    script = "(dots) => dots.map((dot) => [dot.textContent, dot.cx.baseVal.value, dot.cy.baseVal.value])"
    return page.locator("#series circle").evaluate_all(script)


@pytest.mark.parametrize(
    "periods",
    [
        (2021, 2022, 2024),
        ("2023-Q4", "2024-Q1", "2024-Q3"),
        ("2023-12", "2024-01", "2024-03"),
        ("2024-02-28", "2024-02-29", "2024-03-02"),
    ],
)
def test_a_series_in_time_is_a_line_that_keeps_its_gaps(page, periods):
    show(page, answered(("when", "revenue"), zip(periods, (10, -10, 30), strict=True)))
    drawn = (first, x0, y0), (_, x1, y1), (_, x2, y2) = dots(page)
    assert first == f"{periods[0]}: 10"
    assert x2 - x1 == pytest.approx(2 * (x1 - x0), rel=0.05)
    assert y1 - y0 == pytest.approx(y0 - y2) and y2 < y0
    assert page.locator("#series .skipping").get_attribute("d").count("M") == 1
    page.locator("#table th button").last.click()
    assert dots(page) == drawn


def test_each_group_of_a_series_has_a_line(page):
    rows = [(month, country, 5) for month in ("2024-01", "2024-02") for country in ("Norway", "France")]
    show(page, answered(("month", "country", "count(*)"), rows))
    assert page.locator("#series .line").count() == 2
    expect(page.locator("#series b")).to_contain_text(["Norway", "France"])


@pytest.mark.parametrize(
    ("columns", "rows"),
    [
        (("month", "count(*)"), [("2024-03", 9), ("2024-01", 5), ("2024-07", 2)]),
        (("weekday", "count(*)"), [("Monday", 9), ("Tuesday", 5)]),
        (("orders.id", "count(*)"), [(2001, 9), (2002, 5)]),
        (("company.name", "company.founded"), [("Boreal", 2009), ("Quillon", 2014)]),
    ],
)
def test_what_is_no_series_has_no_line(page, columns, rows):
    show(page, answered(columns, rows))
    assert (page.locator("#series").count(), page.locator("#chart .bar").count()) == (0, len(rows))


def test_the_csv_has_all_the_rows_in_the_order_shown(page):
    show(page, answered(("name", "price"), [(f"item {number}", number * 37 % 120) for number in range(120)]))
    for _ in range(2):
        page.get_by_role("button", name="price").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Table as CSV").click()
    _, *rows = csv.reader(io.StringIO(download.value.path().read_text("utf-8-sig")))
    assert [int(price) for _, price in rows] == [*reversed(range(120))]
    assert [name for name, _ in rows[:50]] == page.locator("#table td:first-child").all_text_contents()


def three_hops(beside):
    """A path with long names and a table, and so many other nodes at each depth."""
    ids = [f"{name} of the Northern Coast" for name in ("Survey Drone", "Instrument Works", "Founder", "Polytechnic")]
    nodes = [VisitedNode(each, name=each, depth=depth, score=1) for depth, each in enumerate(ids)]
    edges = [Edge(dst, "WAS_MANUFACTURED_BY", src, dst) for src, dst in pairwise(ids)]
    path = Path(tuple(ids), tuple(ids[1:]), (Step("WAS_MANUFACTURED_BY", "out"),) * 3)
    for depth, parent in enumerate(ids, 1):
        for other in (f"Neighbour {depth}.{number}" for number in range(beside)):
            nodes.append(VisitedNode(other, name=other, depth=depth, score=0.1))
            edges.append(Edge(other, "KNOWS", parent, other))
    answers = [Answer(ids[-1], ids[-1], 1, (path,))]
    return answered(("name", "city"), [(ids[-1], "Oslo")], nodes=nodes, edges=edges, answers=answers)


@pytest.mark.parametrize("beside", [0, 3, 11])
def test_three_hops_can_be_read_on_a_laptop(browser, beside):
    with new_page(browser, viewport={"width": 1280, "height": 720}) as page:
        show(page, result := three_hops(beside))
        assert len(node_names(page, ".on-path")) == 4
        assert page.locator(".relation.on-path").count() == 3
        assert min(text_sizes(page, ".node text")) >= 11.5 and min(text_sizes(page, ".relation")) >= 9.8
        screen = page.locator("#drawing").bounding_box()
        boxes = page.locator(".node rect, .relation").evaluate_all("(all) => all.map((a) => a.getBoundingClientRect())")
        for box in boxes:
            assert screen["x"] <= box["left"] and box["right"] <= screen["x"] + screen["width"]
            assert screen["y"] <= box["top"] and box["bottom"] <= screen["y"] + screen["height"]
        for a, b in combinations(boxes, 2):
            assert a["right"] < b["left"] or b["right"] < a["left"] or a["bottom"] < b["top"] or b["bottom"] < a["top"]
        if beside == 11:
            expect(page.locator("#legend")).to_contain_text(f"Not drawn: {48 - len(node_names(page))} nodes")
            page.get_by_role("button", name="Show all").click()
        assert len(node_names(page)) == len(result.nodes)
