import httpx
import pytest

from tests.explorer_service.api.web.listener import MAKERS_TOKEN, QUESTION, TOKEN, bearer, messages

pytestmark = pytest.mark.slow


def post(explorer, route, token, **options):
    return httpx.post(f"http://{explorer.http}/page/{route}", headers=bearer(token) if token else {}, **options)


@pytest.mark.parametrize("route", ["schema", "examples", "names", "relations", "table", "steer", "reply", "export"])
def test_each_needs_a_token_for_its_graph(explorer, route):
    assert post(explorer, route, "", json={}).status_code == 401
    if route not in ("steer", "reply", "export"):
        assert post(explorer, route, MAKERS_TOKEN, json={"graph": "endless"}).status_code == 403


def test_only_its_own_caller_steers_a_run(explorer):
    url, stop = f"http://{explorer.http}/page/steer", {"steering": {"verb": "VERB_STOP"}}
    with httpx.stream("POST", url, json={"start": {"request": QUESTION}}, headers=bearer(TOKEN)) as response:
        events = messages(response)
        route = "reply?run=" + next(data["run_id"] for name, data in events if name == "run_paused")
        assert post(explorer, route, MAKERS_TOKEN, json=stop).status_code == 404
        assert post(explorer, route, TOKEN, json=stop).status_code == 200
        assert list(events)[-1][1]["run_finished"]["stop_reason"] == "STOP_REASON_INTERRUPTED"
    assert post(explorer, route, TOKEN, json=stop).status_code == 404


def test_what_is_no_run_is_not_exported(explorer):
    assert post(explorer, "export?format=json", TOKEN, json={"run_finished": {"stop_reason": 99}}).status_code < 500
    assert post(explorer, "export?format=pdf", TOKEN, json={}).json()["error"]["reason"] == "UNKNOWN_FORMAT"
