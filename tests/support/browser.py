"""Headless Chromium, and pages in it that must raise no error."""

from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.support.processes import program

expect.set_options(timeout=30_000)

_OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def chromium():
    """Playwright runs an event loop in this thread, so leave the block before any async test starts."""
    executable = program("chromium")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=executable, args=_OFFLINE) as opened,
    ):
        yield opened


@contextmanager
def new_page(browser, **options):
    """An uncaught exception, a dialog or a breach of the page's policy fails the test."""
    problems = []
    with browser.new_context(**{"viewport": {"width": 1440, "height": 900}, **options}) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: problems.append(error.stack))
        page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda line: "Content Security Policy" in line.text and problems.append(line.text))
        yield page
    assert problems == []


def node_names(page, marks=""):
    return sorted(page.locator(f".node{marks} > title").all_text_contents())


def text_sizes(page, selector):
    """In pixels on the screen, of text in a drawing."""
    script = "(all) => all.map((text) => parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a)"
    return page.locator(selector).evaluate_all(script)
