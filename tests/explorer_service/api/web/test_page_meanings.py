"""Doubts, spans, statements and teaching on the live page."""

import sqlite3
from contextlib import closing

import pytest
import yaml
from playwright.sync_api import expect

from jev_graph_app import Session
from tests.explorer_service.api.web.acts import answer, ask, button, check_access, link, take_best_guess
from tests.explorer_service.api.web.listener import ui
from tests.support.browser import chromium, new_page

pytestmark = pytest.mark.tools

STAFF = """
CREATE TABLE employees (id INTEGER PRIMARY KEY, name TEXT, role TEXT, salary INTEGER, age INTEGER);
INSERT INTO employees VALUES (1, 'Alex Moreau', 'Baker', 41000, 31), (2, 'Alex Moreau', 'Driver', 36000, 52),
    (3, 'Nina Okafor', 'Owner', 70000, 47), (4, 'Theo Brandt', 'Cook', 39000, 28), (5, 'Ines Vidal', 'Cook', 38000, 35);
"""
SALARY = "What is the salary of Nina Okafor?"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("staff")
    with closing(sqlite3.connect(folder / "staff.sqlite")) as database:
        database.executescript(STAFF)
    (folder / "verified.yaml").write_text("version: 1\n")
    return folder


@pytest.fixture(scope="module")
def url(folder):
    arguments = "--graph", folder / "staff.sqlite", "--definitions", folder / "verified.yaml", "--decider", "local"
    with ui(*arguments) as (_, address):
        yield address


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


@pytest.fixture
def verified(folder):
    yield folder / "verified.yaml"
    (folder / "verified.yaml").write_text("version: 1\n")


@pytest.fixture
def page(browser, url):
    with new_page(browser, timezone_id="Pacific/Auckland") as opened:
        opened.goto(url)
        yield opened


def test_a_doubt_is_a_row_of_buttons_and_a_pick_can_be_changed(page):
    ask(page, "What is the salary of Alex Moreau?")
    doubt = page.get_by_role("group", name="What does “Alex Moreau” mean here?")
    expect(doubt.get_by_role("button")).to_have_count(3)
    check_access(page)
    doubt.get_by_role("button", name="Driver").click()
    expect(page.locator("#figure")).to_have_text("36000")
    tab = page.context.new_page()
    tab.goto(link(page))
    expect(tab.locator("#figure")).to_have_text("36000")
    tab.locator(".span", has_text="Moreau").click()
    tab.locator("#meanings").get_by_role("button", name="Baker").click()
    expect(tab.locator("#figure")).to_have_text("41000")


def test_a_click_on_a_span_changes_its_meaning_and_changes_it_back(page):
    answer(page, SALARY)
    span, options = page.locator(".span", has_text="salary"), page.locator("#meanings button")
    assert "salary" in span.get_attribute("data-meaning")
    span.click()
    expect(options.nth(1)).to_be_visible()
    expect(page.locator("#figure")).to_have_text("70000")
    check_access(page)
    options.filter(has_not_text="salary").first.click()
    expect(page.locator("#reading")).not_to_contain_text("salary")
    expect(page.locator("#meanings")).to_be_hidden()
    page.locator(".span", has_text="salary").click()
    options.filter(has_text="salary").first.click()
    expect(page.locator("#figure")).to_have_text("70000")


def test_the_statement_runs_in_the_database_and_the_time_zone_is_sent(page, folder):
    with page.expect_request("**/v1/explore") as request:
        answer(page, SALARY)
    assert request.value.post_data_json["time_zone"] == "Pacific/Auckland"
    page.get_by_text("The statement that was run").click()
    with closing(sqlite3.connect(folder / "staff.sqlite")) as database:
        assert database.execute(page.locator("#statement pre").inner_text()).fetchall() == [(70000,)]


def test_a_reading_is_taught_to_the_file(page, folder, verified):
    answer(page, "How many employees are there?")
    answer(page, SALARY)
    button(page, "Teach this reading").click()
    expect(page.locator("#taught")).to_have_text(f"Taught. It was added to {verified}.")
    (entry,) = yaml.safe_load(verified.read_text())["questions"]
    assert entry["question"] == SALARY
    with Session(folder / "staff.sqlite", decider="rules", definitions=[verified]) as session:
        assert session.query(entry["query"]).rows == [[70000]]


def test_a_taught_meaning_is_the_answer_from_then_on(page, verified):
    answer(page, SALARY)
    page.locator(".span", has_text="salary").click()
    page.locator("#meanings button").filter(has_not_text="salary").first.click()
    expect(page.locator("#reading")).not_to_contain_text("salary")
    take_best_guess(page)
    taught = page.locator("#figure, #table").text_content()
    button(page, "Teach this reading").click()
    expect(page.locator("#taught")).to_contain_text("Taught.")
    answer(page, "How many employees are there?")
    ask(page, SALARY)
    expect(page.locator("#figure, #table")).to_have_text(taught)
    assert taught != "70000"


def test_a_follow_up_is_taught_only_in_words_that_stand_alone(page, verified):
    answer(page, SALARY)
    answer(page, "What is her age?")
    button(page, "Teach this reading").click()
    expect(page.get_by_label("The whole question")).to_be_focused()
    assert verified.read_text() == "version: 1\n"
    page.keyboard.type("How old is Nina Okafor?\n")
    expect(page.locator("#taught")).to_contain_text("Taught.")
    assert [entry["question"] for entry in yaml.safe_load(verified.read_text())["questions"]] == [
        "How old is Nina Okafor?"
    ]
