import json
import re

import pytest
import yaml

from tests.docs.pages import PAGES, blocks
from tests.support.processes import ROOT

SOURCES = ("clients/python", "clients/app", "explorer_service", "graph_service", "service_runtime")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_data_blocks_parse(page):
    for path, anchor in re.findall(r"\]\((?!https://)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)
    for language, text in blocks(page, "json", "yaml"):
        assert isinstance((json.loads if language == "json" else yaml.safe_load)(text), dict)


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"](docs/{page.name}) |" not in PAGES[0].read_text()] == []


def test_every_error_reason_is_explained():
    code = "".join(path.read_text() for folder in SOURCES for path in (ROOT / folder).rglob("*.py"))
    reasons = set(re.findall(r'Error\(\s*"([A-Z][A-Z_]+)",', code))
    manual = (ROOT / "docs/operations.md").read_text() + (ROOT / "docs/web.md").read_text()
    assert len(reasons) > 40
    assert sorted(reason for reason in reasons if f"`{reason}`" not in manual) == []
