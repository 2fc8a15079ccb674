import httpx
import pytest
import yaml

from tests.explorer_service.api.web.listener import MAKERS_TOKEN, QUESTION, TOKEN, bearer, messages, ui

pytestmark = pytest.mark.slow


def post(explorer, route, token, **options):
    return httpx.post(f"http://{explorer.http}/page/{route}", headers=bearer(token) if token else {}, **options)


@pytest.mark.parametrize(
    "route", ["schema", "examples", "names", "relations", "table", "steer", "reply", "export", "teach"]
)
def test_each_needs_a_token_for_its_graph(explorer, route):
    assert post(explorer, route, "", json={}).status_code == 401
    if route not in ("steer", "reply", "export", "teach"):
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


def lesson(label, question="How many are there?", **fields):
    query = {"match": {"nodes": [{"name": "n", "labels": [label]}]}, "columns": [{"value": {"variable": "n"}}]}
    return {"question": question, "previous": {"query": query}, **fields}


def test_a_deployed_explorer_gives_an_entry_and_writes_no_file(explorer):
    assert post(explorer, "teach", MAKERS_TOKEN, json=lesson("Person", graph="endless")).status_code == 403
    moment = {"now": "2025-06-30T23:30:00Z", "time_zone": "Europe/Oslo"}
    reply = post(explorer, "teach", MAKERS_TOKEN, json=lesson("Person", **moment)).json()
    assert reply["file"] is None
    assert yaml.safe_load(reply["entry"])[0]["now"] == "2025-07-01T01:30:00"


def test_ui_adds_to_its_last_verified_file_only_what_runs_and_only_for_its_own_page(tmp_path):
    earlier, later, model = (tmp_path / name for name in ("earlier.yaml", "later.yaml", "model.yaml"))
    earlier.write_text("version: 1\n")
    later.write_text("version: 1\n")
    model.write_text("version: 0.1.1\nsemantic_model: [{name: m, datasets: [{name: people, source: Person}]}]\n")
    flags = [part for file in (earlier, later, model) for part in ("--definitions", file)]
    with ui("--graph", "sample:makers", "--decider", "rules", *flags) as (_, address):
        url, _, token = address.partition("#token=")
        for body, headers, status in (
            (lesson("Person"), {}, 401),
            (lesson("Person"), {**bearer(token), "Origin": "http://localhost:1"}, 403),
            (lesson("Unicorn"), bearer(token), 400),
            (lesson("Person", question=" "), bearer(token), 400),
            ({"question": "Who?"}, bearer(token), 400),
        ):
            assert httpx.post(f"{url}page/teach", json=body, headers=headers).status_code == status
        assert later.read_text() == "version: 1\n"
        reply = httpx.post(f"{url}page/teach", json=lesson("Person"), headers=bearer(token)).json()
    assert (reply["file"], earlier.read_text()) == (str(later), "version: 1\n")
    assert yaml.safe_load(later.read_text())["questions"] == yaml.safe_load(reply["entry"])
