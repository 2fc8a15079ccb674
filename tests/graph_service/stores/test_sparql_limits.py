"""A real SPARQL engine, behind the limits that public endpoints have."""

import json
import threading
import time
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs

import pyoxigraph as ox
import pytest

from graph_service import StoreSettings
from graph_service.stores.sparql.endpoint import Endpoint
from jev_graph import JevGraphError, UnavailableError
from jev_graph_app import Session, explore
from tests.support.graphs import texts

BOATS = 130
TURTLE = '@prefix : <http://example.org/> . :w a :Harbour ; :name "Westhaven" .\n' + "\n".join(
    f':b{n} a :Boat ; :name "Boat {n}" ; :length {n} ; :mooredAt :w .' for n in range(BOATS)
)
EVERY_BOAT = "SELECT ?s { ?s a <http://example.org/Boat> }"


class Public(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        (query,) = parse_qs(self.rfile.read(int(self.headers["content-length"])).decode())["query"]
        server.asked.append((time.monotonic(), self.headers["user-agent"]))
        server.open.append(None)
        server.most_open = max(server.most_open, len(server.open))
        time.sleep(server.latency)
        reply = json.loads(server.data.query(query).serialize(format=ox.QueryResultsFormat.JSON))
        reply["results"]["bindings"] = reply["results"]["bindings"][: server.cap]
        status, headers, body = server.faults.popleft() if server.faults else server.refuses(query) or (200, {}, None)
        server.open.pop()
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write((body or json.dumps(reply)).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def public():
    with ThreadingHTTPServer(("127.0.0.1", 0), Public) as server:
        server.data, server.url = ox.Store(), f"http://127.0.0.1:{server.server_port}/sparql"
        server.data.load(TURTLE, ox.RdfFormat.TURTLE)
        server.cap, server.latency, server.faults, server.refuses = None, 0, deque(), lambda _: None
        server.asked, server.open, server.most_open = [], [], 0
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
async def endpoint(public):
    opened = Endpoint(StoreSettings(source=f"{public.url}?key=hunter2", contact="ops@example.org"))
    yield opened
    await opened.close()


@pytest.mark.parametrize("cap", [25, 65, BOATS, None])
async def test_a_silent_cap_loses_no_row(public, endpoint, cap):
    public.cap = cap
    assert len({row["s"]["value"] for row in await endpoint.select(EVERY_BOAT)}) == BOATS


def test_a_query_is_whole_and_in_order_under_a_cap(public):
    public.cap, length = 40, {"property": {"of": "b", "key": "length"}}
    query = {"match": {"nodes": [{"name": "b", "labels": ["Boat"]}]}, "columns": [{"value": length}]}
    with Session(public.url, decider="rules") as session:
        table = session.query({**query, "order_by": [{"value": length, "descending": True}]})
    assert (table.rows, table.complete) == ([[n] for n in reversed(range(BOATS))], True)


@pytest.mark.parametrize(("status", "headers"), [(206, {}), (200, {"X-SQL-State": "S1TAT"})])
async def test_a_partial_result_is_an_error(public, endpoint, status, headers):
    public.faults.append((status, headers, None))
    with pytest.raises(UnavailableError, match="only a part"):
        await endpoint.select(EVERY_BOAT)


async def test_retry_after_holds_back_every_query(public, endpoint):
    public.faults.append((429, {"Retry-After": "0.3"}, "slow down"))
    assert len(await endpoint.select(f"{EVERY_BOAT} LIMIT 3")) == 3
    assert public.asked[1][0] - public.asked[0][0] >= 0.3
    public.faults.append((429, {"Retry-After": "900"}, "slow down"))
    for _ in range(2):
        with pytest.raises(UnavailableError, match="no query in the next"):
            await endpoint.select(EVERY_BOAT)
    assert len(public.asked) == 3


async def test_five_queries_run_at_once_under_a_name_with_a_contact(public, endpoint):
    public.latency = 0.05
    await endpoint.select_all([f"{EVERY_BOAT} LIMIT 1"] * 20)
    assert public.most_open <= 5
    assert all(agent.startswith("jev-graph/") and agent.endswith("(ops@example.org)") for _, agent in public.asked)


@pytest.mark.parametrize("status", [400, 403, 500])
async def test_an_error_has_the_endpoints_reason_and_no_secret(public, endpoint, status):
    public.faults.append((status, {}, "<html><b>Query too costly</b> for key hunter2</html>"))
    with pytest.raises(JevGraphError, match=r"Query too costly for key \*\*\*"):
        await endpoint.select(EVERY_BOAT)


@pytest.mark.parametrize("decider", ["rules", "local"])
def test_a_store_that_cannot_count_itself_is_still_explored(public, decider):
    public.refuses = lambda query: (500, {}, "timeout") if not ("VALUES" in query or "LIMIT" in query) else None
    result = explore("Where is Boat 7 moored?", graph=public.url, decider=decider)
    assert texts(result) == ["Westhaven"]
    assert any("only from a sample" in warning for warning in result.warnings)
