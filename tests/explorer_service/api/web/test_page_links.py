"""The address, links and tokens of a deployed page."""

import json
from urllib.parse import parse_qsl, urlencode

import pytest
import yaml
from playwright.sync_api import expect

from graph_service.definitions.formats.verified import Verified
from tests.explorer_service.api.web.acts import answer, ask, button, link, send
from tests.explorer_service.api.web.listener import AUTH, MAKERS_TOKEN, listening
from tests.support.browser import chromium, new_page, node_names

pytestmark = pytest.mark.tools

FOUNDER, FOLLOW_UP = "Who founded Boreal Instruments?", "Where did she study?"


@pytest.fixture(scope="module")
def url(graph):
    with listening(graph, auth=AUTH, decider="local") as server:
        yield f"http://{server.http}/"


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


@pytest.fixture
def page(browser, url):
    with new_page(browser) as opened:
        opened.goto(f"{url}#token={MAKERS_TOKEN}")
        yield opened


def in_new_tab(page, address):
    tab = page.context.new_page()
    tab.goto(address)
    return tab


def steer(page, question):
    page.get_by_text("Options").click()
    page.get_by_label("Steer each round").check()
    send(page, question)


def enter_token(page):
    expect(page.locator("#problem")).to_contain_text("needs a token")
    page.get_by_label("Token").fill(MAKERS_TOKEN)
    page.keyboard.press("Enter")


def test_a_follow_ups_link_gives_the_same_answer_in_a_new_tab_and_in_another_browser(browser, page):
    answer(page, FOUNDER)
    answer(page, FOLLOW_UP)
    assert page.url == link(page) and MAKERS_TOKEN not in page.url
    tab = in_new_tab(page, link(page))
    expect(tab.locator("#figure")).to_have_text("Aldmoor Polytechnic")
    expect(tab.get_by_label("Token")).to_be_hidden()
    assert tab.evaluate("localStorage.length + document.cookie.length") == 0
    with new_page(browser) as other:
        other.goto(link(page))
        enter_token(other)
        expect(other.locator("#figure")).to_have_text("Aldmoor Polytechnic")
        other.reload()
        expect(other.locator("#figure")).to_have_text("Aldmoor Polytechnic")


def test_a_link_keeps_a_picked_reading_by_its_words(browser, page, url):
    steer(page, "Who is behind the Kestrel Drone?")
    expect(page.locator("#pause .choices")).to_be_visible()
    other = page.locator("#pause .choices button").last
    text = other.text_content()
    other.click()
    expect(page.locator("#outcome")).to_contain_text("You chose this reading")
    with new_page(browser) as elsewhere:
        elsewhere.goto(link(page))
        enter_token(elsewhere)
        expect(elsewhere.locator("#reading")).to_have_text(f"Read as: {text}")
    fields = dict(parse_qsl(link(page).partition("#")[2]))
    renumbered = in_new_tab(page, f"{url}#{urlencode({**fields, 'steering': json.dumps([{'verb': 'VERB_READ'}])})}")
    expect(renumbered.locator("#outcome")).to_contain_text(f"Read as: {text}You chose this reading")
    by_number = in_new_tab(page, f"{url}#{urlencode({'q': fields['q'], 'reading': 0})}")
    expect(by_number.locator("#outcome")).to_contain_text("You chose this reading")
    gone = in_new_tab(page, f"{url}#{urlencode({**fields, 'picked': 'something else'})}")
    expect(gone.locator("#problem")).to_contain_text("no longer offered")
    expect(gone.locator("#outcome")).not_to_contain_text("You chose")


def test_a_link_keeps_the_steering(page):
    steer(page, "Boreal Instruments")
    for number, wanted in enumerate(("BASED_IN", "LOCATED_IN"), 1):
        expect(page.locator("#pause h2")).to_have_text(f"Round {number}: which way?")
        for label in page.locator("#pause label").all():
            label.locator("input").click()
            label.locator("input").set_checked(wanted in label.text_content())
        button(page, "Continue").click()
    expect(page.locator("#pause h2")).to_have_text("Round 3: which way?")
    button(page, "End here").click()
    tab = in_new_tab(page, link(page))
    expect(tab.locator("#outcome")).to_have_text(page.locator("#outcome").text_content())
    assert node_names(tab) == node_names(page) == ["Boreal Instruments", "Stockholm", "Sweden"]


def test_the_address_follows_the_question_and_back_returns(page):
    answer(page, "How many companies are there?")
    first = page.url
    ask(page, FOUNDER)
    page.reload()
    expect(page.locator("h1")).to_have_text(FOUNDER)
    page.go_back()
    expect(page.locator("#figure")).to_have_text("5")
    assert page.url == first
    expect(page.locator("#asked")).to_have_value("How many companies are there?")


def test_a_damaged_link_says_so_and_the_question_can_be_asked_again(page, url):
    for fields, problem in (({"choices": "[{"}, "damaged"), ({"choices": '[{"id": "x"}]'}, "no longer offered")):
        page.goto(f"{url}#{urlencode({'q': FOUNDER, **fields})}")
        expect(page.locator("#problem")).to_contain_text(problem)
        button(page, "Ask").click()
        expect(page.locator("#outcome")).to_be_visible()


def test_a_wrong_value_in_closed_options_is_shown(page):
    page.get_by_text("Options").click()
    page.get_by_label("Max nodes").fill("0")
    page.get_by_text("Options").click()
    send(page, FOUNDER)
    expect(page.get_by_label("Max nodes")).to_be_focused()


def test_a_deployed_page_offers_the_entry_to_copy(page):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    answer(page, FOUNDER)
    button(page, "Teach this reading").click()
    page.locator("#taught").get_by_role("button", name="Copy").click()
    expect(button(page, "Copied")).to_be_visible()
    (entry,) = yaml.safe_load(page.evaluate("navigator.clipboard.readText()"))
    assert Verified(**entry).question == FOUNDER and "FOUNDED" in str(entry["query"])
