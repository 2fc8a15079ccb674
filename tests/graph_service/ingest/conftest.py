import pytest

from graph_service.ingest.notices import listening


@pytest.fixture
def told():
    notices = []
    with listening(notices.append):
        yield notices
