import pytest

from tests.exports.graphs import HOSTILE, hostile_records, whole
from tests.support.browser import chromium, new_page


@pytest.fixture(scope="session")
def hostile():
    result = whole(hostile_records(), question=" ".join(HOSTILE))
    assert {node.name for node in result.nodes} == {"Hub", "other types", *HOSTILE}
    assert {edge.type for edge in result.edges} == {"LINKS", *HOSTILE}
    return result


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


@pytest.fixture
def page(browser):
    with new_page(browser) as opened:
        yield opened
