"""The html export, in Chromium."""

import re
from dataclasses import replace
from itertools import combinations

import pytest
from playwright.sync_api import expect

from jev_graph import Edge, Node, Result
from jev_graph_app import explore
from tests.exports.graphs import HOSTILE, crowd_records, shown, whole
from tests.support.browser import node_names, text_sizes
from tests.support.graphs import DEMO_QUESTION, edges, store
from tests.support.processes import free_port

pytestmark = pytest.mark.tools


@pytest.fixture(scope="module")
def demo():
    return explore(DEMO_QUESTION, graph="sample:makers", decider="rules", config={"rules": {"beam": 2}})


@pytest.fixture
def show(page, tmp_path):
    requests = []
    page.on("request", lambda request: requests.append(request.url))

    def show(result, format="rounds"):
        result.save(tmp_path / "result.html", format)
        page.goto((tmp_path / "result.html").as_uri())

    yield show
    assert set(requests) == {(tmp_path / "result.html").as_uri()}


def stage(page, title):
    page.get_by_role("button", name=title, exact=True).click()


def node(page, name):
    return page.locator(".node").nth(page.locator(".node > title").all_text_contents().index(name))


def boxes(page):
    script = "(nodes) => nodes.map((n) => [n.firstChild.textContent, n.children[1].getBoundingClientRect().toJSON()])"
    return dict(page.locator(".node").evaluate_all(script))


def pairs(page):
    script = "(rows) => rows.map((row) => [...row.children].map((cell) => cell.textContent))"
    return dict(page.locator("#details > div > .pairs > li").evaluate_all(script))


@pytest.mark.parametrize(("width", "end", "start"), [(1920, "right", "left"), (1280, "bottom", "top")])
def test_the_result_is_drawn_by_depth_with_its_answer_and_path(page, show, demo, width, end, start):
    page.set_viewport_size({"width": width, "height": 720})
    show(demo)
    assert node_names(page) == sorted(node.name for node in demo.nodes)
    assert page.locator(".edge").count() == len(demo.edges)
    assert (node_names(page, ".seed"), node_names(page, ".answer")) == (["Kestrel Drone"], ["Aldmoor Polytechnic"])
    assert sorted(page.locator(".edge.on-path").all_text_contents()) == ["FOUNDED", "MADE_BY", "STUDIED_AT"]
    placed = boxes(page)
    for first, second in combinations(demo.nodes, 2):
        assert (first.depth < second.depth) == (placed[first.name][end] < placed[second.name][start])
    page.get_by_role("button", name="score").click()
    assert node_names(page, ".lit") == ["Ada Lindqvist", "Aldmoor Polytechnic", "Boreal Instruments", "Kestrel Drone"]
    expect(page.locator("#notices")).to_be_empty()


def test_an_arrow_points_the_way_that_its_edge_is_stored(page, show):
    show(whole(edges("Hub|OUT|a", "b|IN|Hub")))
    tips = page.locator(".edge").evaluate_all("""(edges) => edges.map((edge) => {
        const tip = edge.getPointAtLength(edge.hasAttribute("marker-end") ? edge.getTotalLength() : 0);
        const {x, y} = tip.matrixTransform(edge.getScreenCTM());
        return [edge.textContent, [x, y]];
    })""")
    placed = boxes(page)
    for relation, name, side in (("OUT", "a", "left"), ("IN", "Hub", "right")):
        box = placed[name]
        assert dict(tips)[relation] == pytest.approx([box[side], box["top"] + box["height"] / 2], abs=2)


def test_the_plain_page_draws_the_result_and_has_no_rounds(page, show, demo):
    show(demo, "html")
    assert demo.answers[0].text in page.inner_text("body")
    assert page.get_by_role("button", name="Round 1", exact=True).count() == 0


def test_a_round_shows_its_scores_and_what_was_pruned(page, show, demo):
    show(demo)
    stage(page, "Start")
    assert node_names(page) == ["Kestrel Drone"]
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#panel h2")).to_have_text("Round 2: continue")
    decision = next(event.decision_received for event in demo.events if event.decision_received.round == 2)
    scores = sorted((f"{each.score:.2f}" for each in decision.allow), reverse=True)
    verdicts = ["followed"] * 2 + ["pruned"] * (len(scores) - 2)
    expect(page.locator(".scores").first.locator(".score")).to_have_text(
        [*map("".join, zip(scores, verdicts, strict=True))]
    )
    expect(page.locator(".scores .followed").first).to_contain_text("Kestrel Drone –MADE_BY→ ←FOUNDED–")
    assert node_names(page, ".new") == ["Ada Lindqvist", "Stockholm"]


def test_a_pruned_node_and_a_persons_edit_are_marked(page, show):
    graph = store(*edges("Hub|HAS|a"))
    show(explore("Hub", graph=graph, decider="probe", config={"probe": {"expand_threshold": 0.9}}))
    stage(page, "Round 1")
    assert node_names(page, ".pruned") == ["Hub"]
    show(whole(edges("Hub|HAS|a", "Hub|OWNS|b"), steer=lambda pause: pause.offers[:1]))
    stage(page, "Round 1")
    expect(page.locator("#panel")).to_contain_text("A person chose the steps")
    expect(page.locator(".scores .pruned")).to_contain_text(["OWNS"])


def test_a_click_shows_properties_with_their_types(page, show, hostile):
    show(hostile)
    node(page, "Hub").click()
    wanted = {
        "largest": "9223372036854775807",
        "whole": "1.0",
        "nothing": "null",
        "yes": "true",
        "mixed": '[1, 1.5, "a", null, [true]]',
        "__proto__": "7",
    }
    assert wanted.items() <= pairs(page).items()
    page.keyboard.press("Escape")
    expect(page.locator("#details")).to_be_hidden()


def test_names_stay_text(page, show, hostile):
    show(hostile)
    assert page.locator("h1").text_content() == shown(hostile.question)
    for text in HOSTILE:
        node(page, shown(text)).click()
        assert page.locator("#details h2").text_content() == shown(text)
        assert pairs(page) == {shown(text): "\n".join(map(shown, text.split("\n")))}
    stage(page, "Round 1")
    assert all(f"–{shown(text)}→" in page.locator("#panel").text_content() for text in HOSTILE)
    assert (page.locator("script").count(), page.locator("img").count()) == (2, 0)


def test_the_policy_lets_the_page_fetch_nothing(browser, demo):
    with browser.new_context() as context:
        page = context.new_page()
        page.set_content(demo.export("html"))
        attempt = "() => fetch('data:,x').then(() => 'fetched', () => 'refused')"
        assert page.evaluate(attempt) == "refused"


def test_a_truncated_or_degraded_result_says_so(page, show):
    show(whole(crowd_records(), max_depth=2, max_nodes=20))
    expect(page.locator("#notices")).to_have_text(re.compile(r"Cut short: \d+ of 200 answers fit"))
    stage(page, "Round 2")
    assert len(node_names(page, ".dropped")) == 180

    config = {"jev": {"base_url": f"http://127.0.0.1:{free_port()}", "retries": 0}}
    show(explore("Who founded Quillon Audio?", graph="sample:makers", config=config))
    expect(page.locator("#notices")).to_contain_text("Degraded: a fallback made")
    stage(page, "Round 1")
    expect(page.locator("#panel")).to_contain_text("Degraded: ")


def test_a_result_with_no_events_or_one_that_broke_off_is_drawn(page, show, demo):
    show(replace(demo, events=[]))
    assert node_names(page, ".answer") == ["Aldmoor Polytechnic"]
    for count in (0, 2, 4, 5):
        partial = Result.from_events(demo.events[:count])
        show(partial)
        assert node_names(page) == sorted(node.name for node in partial.nodes)
        expect(page.locator("#notices")).to_contain_text("Cut short: the run ended before")
        for button in page.locator("#stages button").all():
            button.click()


def test_200_nodes_fit_the_screen_at_a_size_that_can_be_read(page, show):
    show(whole(crowd_records(), max_depth=2))
    placed, screen = list(boxes(page).values()), page.locator("#drawing").bounding_box()
    assert len(placed) == 200
    for box in placed:
        assert screen["x"] <= box["left"] and box["right"] <= screen["x"] + screen["width"]
        assert screen["y"] <= box["top"] and box["bottom"] <= screen["y"] + screen["height"]
    for a, b in combinations(placed, 2):
        assert a["right"] < b["left"] or b["right"] < a["left"] or a["bottom"] < b["top"] or b["bottom"] < a["top"]
    assert min(text_sizes(page, ".node text")) >= 9


def test_the_drawing_pans_and_zooms(page, show, demo):
    show(demo)
    before = boxes(page)["Ada Lindqvist"]
    page.mouse.move(before["x"] + 5, before["y"] + 5)
    page.mouse.down()
    page.mouse.move(before["x"] + 105, before["y"] + 55, steps=3)
    page.mouse.up()
    assert boxes(page)["Ada Lindqvist"]["x"] == pytest.approx(before["x"] + 100, abs=1)
    expect(page.locator("#details")).to_be_hidden()
    panned = page.locator("#scene").get_attribute("transform")
    page.mouse.wheel(0, -300)
    expect(page.locator("#scene")).not_to_have_attribute("transform", panned)
    assert boxes(page)["Ada Lindqvist"]["width"] > 1.5 * before["width"]
    stage(page, "Fit")
    assert boxes(page)["Ada Lindqvist"] == pytest.approx(before, abs=1)


def test_a_round_of_too_many_nodes_says_how_many_are_not_drawn(page, show):
    show(whole([Node("Hub"), *(Edge("", "HAS", "Hub", f"leaf {number}") for number in range(700))], max_nodes=10))
    stage(page, "Round 1")
    assert page.locator(".node").count() == 300
    expect(page.locator("#legend")).to_contain_text("Not drawn: 401 nodes and 401 edges.")


def test_the_reading_the_table_and_the_outcome_are_shown(page, show, makers):
    result = makers.explore("What are the name and price of each product?")
    result.table.rows[0][0] = "<img src=x>"
    show(result)
    expect(page.locator("#reading")).to_have_text(f"Read as: {result.reading.text}")
    expect(page.locator("#table tbody tr")).to_have_count(5)
    expect(page.locator("#table td").first).to_have_text("<img src=x>")
    stage(page, "Round 1")
    expect(page.locator("#panel")).to_contain_text(result.reading.text)
    show(makers.explore("Does Ada Lindqvist work at Quillon Audio?"))
    expect(page.locator("#figure")).to_have_text("no")
    show(makers.explore("Who founded Quillon Audio?", min_confidence=1))
    expect(page.locator("#outcome.unsure h2")).to_have_text("Not sure what you mean")
