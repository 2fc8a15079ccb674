"""The live page as a newcomer uses it, on a desktop and on a phone."""

import csv
import io
import json

import pytest
from playwright.sync_api import expect

from tests.explorer_service.api.web.acts import answer, ask, button, check_access, send
from tests.explorer_service.api.web.listener import ui
from tests.support.browser import chromium, new_page, text_sizes
from tests.support.processes import free_port

pytestmark = pytest.mark.tools

SCREENS = {
    "desktop": {"viewport": {"width": 1280, "height": 720}},
    "phone": {"viewport": {"width": 390, "height": 720}, "is_mobile": True, "has_touch": True, "color_scheme": "dark"},
}
GROUPED = "How many people work at each company?"
FAR = "Where did the founder of the company that makes the Kestrel Drone study?"


@pytest.fixture(scope="module")
def url():
    with ui("--graph", "sample:makers", "--decider", "local") as (_, address):
        yield address


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


@pytest.fixture(params=SCREENS)
def page(request, browser, url):
    with new_page(browser, **SCREENS[request.param]) as opened:
        opened.goto(url)
        yield opened


def column(page, number):
    return page.locator(f"#table td:nth-child({number})").all_text_contents()


def saved(page, name):
    with page.expect_download() as download:
        button(page, name).click()
    return download.value.path().read_text("utf-8-sig")


def test_the_first_screen_says_what_to_ask(page):
    expect(page.locator("#welcome")).to_contain_text("Person → Company")
    example = page.locator("#examples button").first
    expect(example).to_be_visible()
    check_access(page)
    example.click()
    expect(page.locator("#outcome.answered")).to_be_visible()


def test_a_name_is_completed(page):
    for typed, name in (("Who founded quil", "Quillon Audio"), ("Who reports to Lindqvist", "Ada Lindqvist")):
        page.get_by_label("Question", exact=True).fill(typed)
        button(page, name).click()
        expect(page.locator("#asked")).to_have_value(f"{typed.rpartition(' ')[0]} {name} ")


def test_the_answer_comes_first_with_no_rank_and_can_be_followed_up(page):
    answer(page, "How many companies are there?")
    expect(page.locator("#figure")).to_have_text("5")
    answer(page, "Who founded Boreal Instruments?")
    answer(page, "Where did she study?")
    expect(page.locator("#figure")).to_have_text("Aldmoor Polytechnic")
    for part in ("h1", "#figure", "#reading"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    check_access(page)


def test_a_table_sorts_and_a_grouped_number_has_a_chart(page):
    answer(page, GROUPED)
    page.locator("#table th button").last.click()
    assert column(page, 2) == [*"11222"]
    page.locator("#table th button").last.click()
    assert column(page, 2) == [*"22211"]
    widths = [bar.bounding_box()["width"] for bar in page.locator("#chart .bar").all()]
    assert widths[0] == pytest.approx(2 * widths[-1], abs=1)
    check_access(page)


def test_unsure_and_none_look_different_and_another_reading_is_one_click_away(page):
    looks = set()
    for question, kind in (
        (GROUPED, "answered"),
        ("Who founded Ferrovale Metals?", "none"),
        ("Which bikes are popular in Berlin?", "unsure"),
    ):
        answer(page, question, kind)
        looks.add(page.locator(f"#outcome.{kind}").evaluate("(card) => getComputedStyle(card).borderLeftColor"))
    assert len(looks) == 3
    check_access(page)
    other = page.locator("#answer .choices button").first
    text = other.text_content()
    other.click()
    expect(page.locator("#reading")).to_have_text(f"Read as: {text}")


def test_a_node_has_its_true_relations_which_open(page):
    ask(page, "What is the price of the Kestrel Drone?")
    page.locator(".node.seed").click()
    details = page.locator("#details")
    for name in ("–MADE_BY→ 1", "Boreal Instruments", "←WORKS_AT– 2"):
        button(details, name).click()
    expect(button(details, "Elin Marsh")).to_be_visible()
    check_access(page)


def test_it_saves_exports_a_table_and_a_link(page):
    answer(page, "What is the phone of each person who works at Boreal Instruments?")
    rows = list(csv.reader(io.StringIO(saved(page, "Table as CSV"))))
    assert rows[1:] == [["'+46 8 555 0101"], ["'+46 8 555 0105"]]
    assert json.loads(saved(page, "JSON"))["table"]["rows"] == [["+46 8 555 0101"], ["+46 8 555 0105"]]
    for name in ("Page", "Text", "Mermaid", "GraphML", "Cypher"):
        assert "Ada Lindqvist" in saved(page, name)
    link = page.get_by_role("link").get_attribute("href")
    assert "token" not in link
    page.goto(link)
    page.reload()
    expect(page.locator("#table td")).to_have_text(["+46 8 555 0101", "+46 8 555 0105"])


def test_labels_can_be_read_and_a_phone_scrolls_over_the_drawing(page):
    answer(page, FAR)
    assert min(text_sizes(page, ".node text")) >= 11.5
    if page.viewport_size["width"] < 500:
        page.locator(".node.seed").scroll_into_view_if_needed()
        before = page.evaluate("scrollY")
        touch = page.context.new_cdp_session(page)
        y = page.locator(".node.seed").bounding_box()["y"] - 40
        for kind, down in (("touchStart", 0), ("touchMove", 40), ("touchMove", 80), ("touchMove", 120)):
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": 60, "y": y + down}]})
        touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        assert page.evaluate("scrollY") < before


def test_the_keyboard_reaches_the_answer_soon_and_keeps_its_place(page):
    ask(page, "Who works at Boreal Instruments?")
    expect(page.locator("#asked")).to_be_focused()
    for _ in range(3 + page.locator(".span").count()):
        page.keyboard.press("Tab")
    expect(page.locator("#answer button").first).to_be_focused()
    assert page.locator('.node[tabindex="0"]').count() == 1
    button(page, "Round 1").press("Enter")
    expect(button(page, "Round 1")).to_be_focused()
    page.locator('.node[tabindex="0"]').press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("#details")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.locator(".node").nth(1)).to_be_focused()


def test_a_run_is_steered(page):
    page.get_by_text("Options").click()
    page.get_by_label("Steer each round").check()
    send(page, "Boreal Instruments")
    expect(page.locator("#pause h2")).to_have_text("Round 1: which way?")
    check_access(page)
    for label in page.locator("#pause label").all():
        label.locator("input").set_checked("BASED_IN" not in label.text_content())
        label.locator("input").set_checked("BASED_IN" in label.text_content())
    button(page, "Continue").click()
    expect(page.locator("#pause h2")).to_have_text("Round 2: which way?")
    button(page, "End here").click()
    expect(page.locator("#summary")).to_contain_text("stopped early")
    expect(page.locator(".node > title")).to_have_text(["Boreal Instruments", "Stockholm"])


def test_a_restarted_server_and_a_missing_token_say_what_to_do(page):
    arguments = "--graph", "sample:makers", "--decider", "rules", "--port", free_port()
    with ui(*arguments) as (_, address):
        page.goto(address.partition("#")[0])
        expect(page.locator("#problem")).to_contain_text("needs a token. Open the whole address")
        page.goto(address)
        expect(page.locator("#welcome")).to_contain_text("Person")
    send(page, GROUPED)
    expect(page.locator("#problem")).to_contain_text("start it again")
    with ui(*arguments):
        send(page, GROUPED)
        expect(page.locator("#problem")).to_contain_text("makes a new one when it restarts")
