"""The live page, in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.explorer_service.api.web.listener import QUESTION, TOKEN, in_flight, listening, ui
from tests.exports.graphs import HOSTILE, hostile_records, shown
from tests.support.browser import chromium, new_page, node_names
from tests.support.graphs import write_graph
from tests.support.processes import eventually

pytestmark = pytest.mark.tools


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


@pytest.fixture
def page(browser):
    with new_page(browser) as opened:
        yield opened


def ask(page, question):
    page.get_by_label("Question", exact=True).fill(question)
    page.keyboard.press("Enter")


def test_ui_draws_an_answer_and_keeps_its_token_out_of_sight(page):
    with ui("--graph", "sample:social", "--decider", "rules") as (_, url):
        page.goto(url)
        assert "token" not in page.url
        page.reload()
        ask(page, "沈若溪的朋友参加了什么活动？")
        expect(page.locator(".node.answer > title")).to_have_text(["2026环湖长跑节"])
        page.locator(".node.seed").click()
        expect(page.locator("#details")).to_contain_text("产品经理")
        ask(page, "zzzz")
        expect(page.locator("#problem")).to_contain_text("Nothing in the graph matches")
        assert node_names(page) == []
    ask(page, "沈若溪")
    expect(page.locator("#problem")).to_contain_text("start it again")


def test_names_stay_text_and_a_cut_is_told(page, tmp_path):
    graph, config = write_graph(tmp_path / "graph.json", list(hostile_records())), tmp_path / "config.yaml"
    config.write_text("probe: {beam: 100}\nexploration: {max_depth: 1}")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JEV_GRAPH_CONFIG", str(config))
        with ui("--graph", graph, "--decider", "probe") as (_, url):
            page.goto(url)
            expect(page.locator("#welcome")).to_contain_text(shown(HOSTILE[0]))
            ask(page, "Hub")
            expect(page.locator("#summary")).to_contain_text("Finished")
            assert node_names(page) == sorted(["Hub", "other types", *map(shown, HOSTILE)])
            page.locator(".node.seed").dispatch_event("click")
            expect(page.locator("#details [aria-expanded]").first).to_be_visible()
            assert (page.locator("script").count(), page.locator("img").count()) == (1, 0)
            page.get_by_text("Options").click()
            page.get_by_label("Max nodes").fill("3")
            ask(page, "Hub")
            expect(page.locator("#notices")).to_contain_text("Cut short")


def test_rounds_are_drawn_while_the_run_goes_on_and_stop_ends_it(page, explorer):
    page.goto(f"http://{explorer.http}/")
    expect(page.locator("#problem")).to_contain_text("This server needs a token")
    ask(page, "Alpha")
    page.get_by_label("Token").fill(TOKEN)
    page.keyboard.press("Enter")
    page.get_by_label("Graph", exact=True).fill("endless")
    page.keyboard.press("Enter")
    expect(page.locator("#stages button")).to_have_text(["Start", "Round 1", "Round 2"])
    assert (node_names(page), in_flight(explorer)) == (["Alpha", "Beta"], 1)
    page.get_by_role("button", name="Stop").click()
    expect(page.locator("#status")).to_contain_text("Stopped before there was an answer")
    eventually(lambda: not in_flight(explorer), 20)
    assert node_names(page) == ["Alpha", "Beta"]


def test_a_page_of_another_origin_starts_no_run(browser, graph):
    attempt = """([url, body, options]) =>
        fetch(url, {method: "POST", body: JSON.stringify(body), ...options}).then((r) => r.status, () => "refused")"""
    with listening(graph) as explorer, new_page(browser) as page:
        # The admin listener stands in for another site.
        page.goto(f"http://{explorer.admin}/healthz")
        url, as_json = f"http://{explorer.http}/v1/explore", {"headers": {"Content-Type": "application/json"}}
        assert page.evaluate(attempt, [url, QUESTION, as_json]) == "refused"
        page.evaluate(attempt, [url, QUESTION, {"mode": "no-cors"}])
        assert explorer.metric("jev_graph_rpcs_total") == 0
        page.goto(f"http://{explorer.http}/")
        assert page.evaluate(attempt, [url, QUESTION, as_json]) == 200
