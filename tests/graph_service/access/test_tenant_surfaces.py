"""Through every RPC, the page and MCP, a tenant gets the same replies whatever other tenants hold.

The reader's answers need not be right here, only the same.
"""

import asyncio
import json
import re
from contextlib import aclosing, suppress
from unittest.mock import Mock

import grpc
import httpx
import pytest
from google.protobuf.json_format import MessageToDict, ParseDict
from google.protobuf.message_factory import GetMessageClass

from explorer_service.api import suggesting
from explorer_service.api.web import page_reads
from explorer_service.api.web.app import web_app
from explorer_service.reading.examples import working_examples
from explorer_service.server import explorer_server
from jev_graph import Client
from jev_graph.v1 import explorer_pb2, graph_pb2, memory_pb2, write_pb2
from jev_graph.workflow.v1 import service_pb2
from jev_graph_app._config import load_config
from service_runtime.callers.auth import Authenticator
from tests.graph_service.access.shops import ONE, OWN, TOKENS, TWO, assert_same, bearer, read_everything, serving

STORES = [
    *(pytest.param(kind, marks=pytest.mark.slow) for kind in ("sqlite database", "postgres")),
    # This takes minutes, so only `pytest -m tools` on this file runs it.
    pytest.param("neo4j", marks=pytest.mark.tools),
]

METHODS = {
    f"{service.name}.{method.name}": method
    for module in (explorer_pb2, graph_pb2, memory_pb2, write_pb2, service_pb2)
    for service in module.DESCRIPTOR.services_by_name.values()
    for method in service.methods
}
SUM, WHO = "SELECT sum(total) FROM orders", {"whose": {"owner": "ann"}}
ASKED = {"graph": "shop", "now": "2025-06-15", "min_confidence": 0}
QUESTIONS = [{"question": text, **ASKED} for text in ("How many orders are there?", "Who ordered the Kettle?", "Zed")]
# From a shared product, steps lead to every tenant's rows.
WALK = {"question": "Kettle", "graph": "shop", "now": "2025-06-15", "probe_score": 0.9, "budget": {"max_depth": 3}}
LINES = {"branch": 0, "step": {"type": "product", "direction": "DIRECTION_INCOMING"}}
STEERED = [
    [{"start": {"request": WALK}}, {"steering": {"verb": "VERB_EDIT", "expansions": [LINES]}}],
    [{"start": {"request": {**WALK, "seed_ids": ["customers:2", "orders:10"]}}}],
    [{"start": {"request": {**QUESTIONS[1], "min_confidence": 1}, "pause_on": "PAUSE_ON_UNSURE"}}],
]
MEMORIES = {"memories": [{"name": "shop"}]}
OTHERWISE = {"target": "b", "condition": "otherwise"}
STAFF = {"match": {"nodes": [{"name": "n", "labels": ["staff"]}]}, "columns": [{"value": {"variable": "n"}}]}
NODES = [
    {"name": "a", "ask": QUESTIONS[0]["question"], "save": "x", "memories": ["shop"], "routes": [OTHERWISE]},
    {"name": "b", "say": "{x}", "routes": [{"target": "end"}]},
]
# Each call's messages.
CALLS = {
    "ExplorerService.Explore": [[each] for each in (*QUESTIONS, WALK)],
    "ExplorerService.Steer": STEERED,
    "ExplorerService.Evaluate": [[{"sql": sql, "proofs": 2, "explain": True}] for sql in (SUM, "SELECT * FROM staff")],
    "ExplorerService.GetSchema": [[{"verified": True}]],
    "ExplorerService.LookupSeeds": [[{"text": "Zed, Both or Kettle", "values": True, "survey_seeds": 4}]],
    "ExplorerService.SuggestQuestions": [[{"graph": "shop"}]],
    "WorkflowService.Generate": [[{"sop": "1. Greet.\n2. Leave.", "base": MEMORIES, "method": "METHOD_OUTLINE"}]],
    "WorkflowService.Run": [
        [{"start": {"workflow": {"entry_point": "a", "nodes": NODES, "state": [{"name": "x"}], **MEMORIES}}}]
    ],
}
REFUSED = {name: [[WHO if name.endswith(("Recall", "Memories")) else {}]] for name in METHODS if "Memory" in name}
PAGE = {
    "/v1/explore": [QUESTIONS[1]],
    "/page/schema": [{}],
    "/page/examples": [{"graph": "shop"}],
    "/page/names": [{"text": "Zed"}, {"text": "Bot"}],
    "/page/relations": [{"ids": ["products:1"]}, {"ids": ["customers:2"]}],
    "/page/table": [{"sql": "SELECT * FROM tickets"}],
    "/page/reply": [{"steering": {"verb": "VERB_STOP"}}],
    "/page/teach": [{"previous": {"query": STAFF}}],
}
TOOLS = {
    "ask": [{"question": QUESTIONS[1]["question"]}],
    "describe": [{}],
    "find": [{"name": "Zed"}, {"name": "Both"}],
    "query": [{"query": SUM}, {"query": "SELECT name FROM customers"}],
}
_PASSING = re.compile(r'"(run_id|revision|elapsed_ms|latency_ms)": ?("[^"]*"|[-+.\de]+)|"id": ?"[0-9a-f]{12}"')


def steady(reply):
    """Without what differs between any two runs."""
    return _PASSING.sub("", reply if isinstance(reply, str) else json.dumps(reply, sort_keys=True)).split(",")


async def rpc(channel, name, messages, token=ONE):
    """On the wire every kind of call is a stream each way."""
    method = METHODS[name]
    request, response = map(GetMessageClass, (method.input_type, method.output_type))
    path = f"/{method.containing_service.full_name}/{method.name}"
    send = channel.stream_stream(path, request.SerializeToString, response.FromString)
    try:
        call = send((ParseDict(each, request()) for each in messages), metadata=bearer(token))
        return [MessageToDict(each, preserving_proto_field_name=True) async for each in call]
    except grpc.RpcError as error:
        return f"{error.code().name}: {error.details()}"


async def through_the_page(app):
    transport, found = httpx.ASGITransport(app), {}
    async with httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1", headers=bearer(ONE)) as page:

        async def post(route, lines):
            return (await page.post(route, content="\n".join(lines), headers={"content-type": "application/json"})).text

        for route, bodies in PAGE.items():
            found[route] = "".join([await post(route, [json.dumps(body)]) for body in bodies])
        found["/page/steer"] = await post("/page/steer", map(json.dumps, STEERED[0]))
        found["/page/export"] = await post("/page/export?format=text", re.findall("data: (.*)", found["/page/steer"]))
    assert {*found, "/"} == {route.path for route in app.routes}
    return found


async def through_mcp(explorer, config):
    from jev_graph_app._mcp.graph_tools import GraphTools
    from jev_graph_app._mcp.http import serve_http
    from jev_graph_app._mcp.server import mcp_server

    url, found = asyncio.get_running_loop().create_future(), {}
    with Client(explorer, token=OWN) as client:
        server, tls = mcp_server(GraphTools(client, ASKED), None), config.explorer_service.tls
        task = asyncio.create_task(
            serve_http(server, "127.0.0.1:0", Authenticator(config.auth), tls, ["shop"], url.set_result)
        )
        headers = [*bearer(ONE), ("accept", "application/json, text/event-stream")]
        async with httpx.AsyncClient(headers=headers, timeout=300, trust_env=False) as http:
            for tool, arguments in ((tool, each) for tool, calls in TOOLS.items() for each in calls):
                call = {"method": "tools/call", "params": {"name": tool, "arguments": arguments}}
                reply = await http.post(await asyncio.wait_for(url, 60), json={"jsonrpc": "2.0", "id": 1, **call})
                found.setdefault(tool, []).append(reply.json()["result"]["structuredContent"])
        assert {*found} == {tool.name for tool in await server.list_tools()}
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task
    return found


async def replies(settings):
    """The graph service sees only the explorer's own token, which is for all tenants."""
    tokens = [*TOKENS, {"token": OWN, "graphs": ["*"], "all_tenants": True}]
    async with serving(settings, tokens) as (address, graph):
        service = {"listen": "127.0.0.1:0", "graph_service": address, "graph_token": OWN}
        patient = {part: {"timeout_seconds": 300} for part in ("exploration", "limits", "workflows")}
        config = load_config({"explorer_service": service, "auth": {"tokens": tokens}, "decider": "local", **patient})
        async with explorer_server(config) as (explorer, servicer), grpc.aio.insecure_channel(explorer) as channel:
            # What the services keep for another caller must not reach this one.
            await rpc(channel, "ExplorerService.Explore", QUESTIONS[:1], TWO)
            found = await read_everything(graph)
            found |= {name: [await rpc(channel, name, each) for each in calls] for name, calls in CALLS.items()}
            for name, (messages,) in {**REFUSED, "GraphWriteService.Write": [[{}]]}.items():
                found[name] = [await rpc(each, name, messages) for each in (graph, channel)]
                assert found[name][0].startswith("PERMISSION_DENIED")
                assert isinstance(found[name][1], str)
            found["GraphService.ListGraphs"] = await rpc(graph, "GraphService.ListGraphs", [{}])
            assert found.keys() == METHODS.keys()
            found |= await through_the_page(web_app(servicer, config.auth, "127.0.0.1:80"))
            found |= await through_mcp(explorer, config)
    return found


async def first_example(*arguments):
    """Each takes a question or more to check."""
    async with aclosing(working_examples(*arguments)) as examples:
        async for example in examples:
            yield example
            return


@pytest.mark.parametrize("new_shop", STORES, indirect=True)
async def test_no_reply_to_a_tenant_changes_with_what_others_hold(new_shop, monkeypatch):
    monkeypatch.setattr(suggesting, "working_examples", first_example)
    monkeypatch.setattr(suggesting, "_SECONDS", 120)
    monkeypatch.setattr(page_reads, "_PREFIX_SECONDS", 120)
    monkeypatch.setattr("jev_graph_app._mcp.http.signal", Mock())
    alone, crowded = [await replies(await asyncio.to_thread(new_shop, seed)) for seed in (0, 1)]
    assert_same(*({name: steady(reply) for name, reply in each.items()} for each in (alone, crowded)))
    assert not re.search(r"Zed \d|staff:1|lines:1\d", json.dumps(crowded))
    for walked in (crowded["ExplorerService.Explore"][-1], crowded["ExplorerService.Steer"][0], crowded["/page/steer"]):
        assert "customers:1" in json.dumps(walked)
    assert ("unknown label" in crowded["/page/teach"], "error" in crowded["/page/export"]) == (True, False)
    assert all(isinstance(crowded[name][0], list) for name in CALLS)
    assert ("By order" in crowded["/page/table"], "Both" in crowded["/page/names"]) == (True, True)
    assert [each["rows"] for each in crowded["query"]] == [[[30]], [["Ada"]]]
