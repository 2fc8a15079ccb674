"""What a person does on the live page."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def send(page, question):
    page.get_by_label("Question", exact=True).fill(question)
    page.keyboard.press("Enter")


def ask(page, question):
    send(page, question)
    expect(page.locator("h1")).to_have_text(question)
    expect(page.locator("#outcome")).to_be_visible()


def take_best_guess(page):
    if page.locator("#outcome.unsure").count():
        page.locator("#answer .choices button").first.click()
    expect(page.locator("#outcome:not(.unsure)")).to_be_visible()


def answer(page, question, outcome="answered"):
    """Asks, and gets this outcome however sure the reader is."""
    ask(page, question)
    if outcome != "unsure":
        take_best_guess(page)
    expect(page.locator(f"#outcome.{outcome}")).to_be_visible()


def link(page):
    return page.get_by_role("link", name="Link to this question").get_attribute("href")


def check_access(page):
    violations = Axe().run(page).response["violations"]
    assert [(v["id"], v["nodes"][0]["html"]) for v in violations if v["impact"] in ("serious", "critical")] == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
