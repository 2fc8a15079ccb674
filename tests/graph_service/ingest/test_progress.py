from graph_service.ingest import notices
from tests.support.processes import eventually


def test_only_slow_work_tells_of_itself(monkeypatch):
    heard = []
    with notices.listening(heard.append):
        monkeypatch.setattr(notices, "_PATIENCE_SECONDS", 60)
        with notices.showing_progress("Quick"):
            pass
        monkeypatch.setattr(notices, "_PATIENCE_SECONDS", 0)
        with notices.showing_progress("Slow"):
            eventually(lambda: heard)
    assert heard[0].startswith("Slow (")
