"""A cancelled call ends its statement in the store, long before any time limit would."""

import asyncio
import json
from contextlib import suppress

import httpx
import pytest
from mcp import Client

from jev_graph import langchain, llamaindex
from jev_graph_app import Session
from tests.agents.test_mcp import call, listening, over_stdio
from tests.support.processes import COMMAND, eventually

pytestmark = pytest.mark.slow
CALLS = {"ask": {"question": "Alpha"}, "query": {"query": "SELECT count(*) FROM Thing"}}


def settings(state):
    state.write_text("idle")
    store = {"adapter": "tests.agents.stalling_store:create", "source": str(state)}
    return {"store": store, "decider": "rules", "exploration": {"timeout_seconds": 120}}


async def reaches(state, wanted):
    await asyncio.to_thread(eventually, lambda: state.read_text() == wanted, 15)


async def cancel_midway(state, name, calling):
    state.write_text(name)
    task = asyncio.ensure_future(calling)
    await reaches(state, "running")
    task.cancel()
    with suppress(asyncio.CancelledError):
        await task
    await reaches(state, "ended")


async def cancel_each_tool(client, state):
    for tool, arguments in CALLS.items():
        await cancel_midway(state, tool, client.call_tool(tool, arguments))
    assert (await call(client, "find", name="Alpha"))["nodes"][0]["id"] == "Alpha"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stalling")
    with listening(folder, config=settings(folder / "state")) as url:
        yield url, folder / "state"


async def test_over_stdio(tmp_path):
    (tmp_path / "c.yaml").write_text(json.dumps(settings(tmp_path / "state")))
    arguments = [*COMMAND[1:], "--config", str(tmp_path / "c.yaml"), "mcp"]
    async with over_stdio(COMMAND[0], *arguments) as client:
        await cancel_each_tool(client, tmp_path / "state")


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_over_http(served, mode):
    async with Client(served[0], mode=mode) as client:
        await cancel_each_tool(client, served[1])


async def test_a_notification_cancels_only_its_own_sessions_request(served):
    url, state = served
    async with httpx.AsyncClient(timeout=30, trust_env=False) as http:

        def post(session, method, params, **fields):
            headers = {"accept": "application/json, text/event-stream"} | (
                {"mcp-session-id": session} if session else {}
            )
            return http.post(
                url, headers=headers, json={"jsonrpc": "2.0", "method": method, "params": params, **fields}
            )

        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
        mine, theirs = [(await post("", "initialize", hello, id=0)).headers["mcp-session-id"] for _ in range(2)]
        state.write_text("query")
        running = asyncio.create_task(post(mine, "tools/call", {"name": "query", "arguments": CALLS["query"]}, id=1))
        await reaches(state, "running")
        for session, request in ((theirs, 1), ("", 1), (mine, "1"), (mine, 2)):
            assert (await post(session, "notifications/cancelled", {"requestId": request})).status_code == 202
        assert (await post(theirs, "ping", {}, id=1)).is_success
        assert (running.done(), state.read_text()) == (False, "running")
        await post(mine, "notifications/cancelled", {"requestId": 1})
        assert (await running).json()["error"]["code"] == -32800
        await reaches(state, "ended")


async def test_in_the_frameworks(tmp_path):
    state = tmp_path / "state"
    with Session(config=settings(state)) as session:
        await cancel_midway(state, "ask", langchain.JevGraphTool(client=session).ainvoke(CALLS["ask"]))
        await cancel_midway(state, "ask", langchain.JevGraphRetriever(client=session).ainvoke("Alpha"))
        await cancel_midway(state, "ask", llamaindex.JevGraphTool(session).acall(**CALLS["ask"]))
        await cancel_midway(state, "ask", llamaindex.JevGraphRetriever(session).aretrieve("Alpha"))
