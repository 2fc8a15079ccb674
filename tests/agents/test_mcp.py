import json
import os
import re
import subprocess
import sys
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

import httpx
import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from jev_graph_app import Session, open_memory
from jev_graph_app._mcp.graph_tools import GraphTools
from jev_graph_app._mcp.server import mcp_server
from tests.support.processes import COMMAND, ROOT, invoke, serve

pytestmark = pytest.mark.slow
PEOPLE = {"match": {"nodes": [{"name": "p", "labels": ["Person"]}]}, "columns": [{"value": {"count": {}}}]}
MAKERS = "--graph", "sample:makers", "--min-confidence", "0"
WRITER, READER, STRANGER = (name * 32 for name in "wrs")
TOKENS = [
    {"name": "writer", "token": WRITER, "graphs": ["*"], "access": ["read", "write"]},
    {"name": "reader", "token": READER, "graphs": ["*"], "access": ["read"]},
    {"name": "stranger", "token": STRANGER, "graphs": ["other"]},
]


def over_stdio(command, *arguments):
    return Client(StdioServerParameters(command=command, args=[*map(str, arguments)], env=dict(os.environ)))


@asynccontextmanager
async def over_http(url, token):
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=60, trust_env=False) as http,
        Client(streamable_http_client(url, http_client=http)) as client,
    ):
        yield client


@contextmanager
def listening(folder, *arguments, config=None):
    (folder / "config.yaml").write_text(json.dumps(config or {"auth": {"tokens": TOKENS}}))
    command = [*COMMAND, "--config", folder / "config.yaml", "mcp", "--listen", "127.0.0.1:0", *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield next(line for line in process.stderr if line.startswith("Serving")).split()[1]
        finally:
            process.terminate()
            errors = process.communicate(timeout=30)[1]
    assert (process.returncode, "Traceback" in errors, WRITER in errors) == (0, False, False)


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mcp")
    with listening(folder, *MAKERS, "--memory", folder / "m.sqlite", "--owner", "ines") as url:
        yield url


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


async def failure(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return result.content[0].text


async def use_every_tool(client):
    reads = {tool.name: tool.annotations.read_only_hint for tool in (await client.list_tools()).tools}
    assert reads == dict.fromkeys(["ask", "describe", "find", "query", "recall"], True) | {
        "remember": False,
        "forget": False,
    }
    reply = await call(client, "ask", question="Who founded Boreal Instruments?")
    assert (list(reply)[:2], reply["rows"]) == (["outcome", "reading"], [["Ada Lindqvist"]])
    later = await call(client, "ask", question="Where did she study?", previous=reply["id"])
    assert later["rows"] == [["Aldmoor Polytechnic"]]
    schema = await call(client, "describe")
    assert schema["labels"][0] == {"label": "Person", "count": 8, "properties": {"born": "number", "phone": "text"}}
    for question in schema["questions"]:
        reply = await call(client, "ask", question=question)
        assert (reply["outcome"], len(json.dumps(reply)) < 2_000) == ("answered", True)
    assert (await call(client, "find", name="quillon"))["nodes"][0]["id"] == "quill"
    assert (await call(client, "query", query=PEOPLE))["rows"] == [[8]]
    counted = await call(client, "query", query="SELECT count(*) FROM person", explain=True)
    assert (counted["rows"], counted["reading"], counted["statement"][:6]) == ([[8]], "the number of people", "SELECT")
    stored = await call(client, "remember", text="Ines is allergic to walnuts.")
    recalled = await call(client, "recall", question="What is Ines allergic to?")
    assert [(each["id"], each["text"]) for each in recalled["memories"]] == [
        (stored["id"], "Ines is allergic to walnuts.")
    ]
    assert await call(client, "forget", memory=stored["id"]) == {"outcome": "forgotten"}
    assert (await call(client, "recall", question="What is Ines allergic to?"))["memories"] == []


async def test_every_tool_works_over_stdio_and_another_owner_is_out_of_reach(tmp_path):
    with open_memory(tmp_path / "m.sqlite") as memory:
        theirs = memory.add("[User] Omar is allergic to bees.", user="omar", agent="bot", scene="mcp")
    arguments = "mcp", *MAKERS, "--memory", tmp_path / "m.sqlite", "--owner", "ines"
    async with over_stdio(*COMMAND, *arguments) as client:
        await use_every_tool(client)
        assert await call(client, "forget", memory=theirs) == {"outcome": "none"}


async def test_every_tool_works_over_http(url):
    async with over_http(url, WRITER) as client:
        await use_every_tool(client)


async def test_a_token_that_only_reads_cannot_change_memories(url):
    async with over_http(url, READER) as client:
        assert "does not allow write" in await failure(client, "remember", text="A fact.")
        assert "does not allow write" in await failure(client, "forget", memory="A fact.")
        assert (await call(client, "recall", question="Any fact?"))["outcome"] == "none"


@pytest.mark.parametrize(
    ("headers", "reason"),
    [
        ({}, "UNAUTHENTICATED"),
        ({"Authorization": f"Bearer {STRANGER}"}, "PERMISSION_DENIED"),
        ({"Authorization": f"Bearer {WRITER}", "Origin": "https://elsewhere.example"}, "CROSS_ORIGIN"),
        ({"Authorization": f"Bearer {WRITER}", "Host": "elsewhere.example"}, "UNKNOWN_HOST"),
    ],
)
def test_http_has_the_checks_of_the_other_listeners(url, headers, reason):
    assert httpx.post(url, json={}, headers=headers).json()["error"]["reason"] == reason


def test_it_is_not_opened_to_other_machines_without_a_token():
    assert "UNAUTHENTICATED_LISTENER" in invoke("mcp", "--graph", "sample:makers", "--listen", "0.0.0.0:0").stderr


async def test_the_readmes_configuration_runs():
    block = re.search(r'```json\n(\{\s*"mcpServers".*?)```', (ROOT / "README.md").read_text(), re.S)[1]
    (server,) = json.loads(block)["mcpServers"].values()
    async with over_stdio(str(Path(sys.executable).with_name(server["command"])), *server["args"]) as client:
        assert (await call(client, "ask", question="How many people are there?"))["rows"] == [[8]]


async def test_it_fronts_running_services():
    with (
        serve("graph", "--graph", "sample:shop") as graph,
        serve("explorer", "--graph-service", graph.address) as explorer,
    ):
        async with over_stdio(*COMMAND, "mcp", "--explorer", explorer.address) as client:
            assert (await call(client, "ask", question="How many suppliers are there?"))["rows"] == [[4]]
            assert (await call(client, "find", name="Iron Teapot"))["nodes"][0]["properties"]["price"] == 89


async def test_errors_say_how_to_mend_the_call(makers):
    async with Client(mcp_server(GraphTools(makers, {}), None)) as client:
        assert "did you mean 'columns'" in await failure(client, "query", query={"colums": []})
        assert "'Person'" in await failure(
            client, "query", query=json.loads(json.dumps(PEOPLE).replace("Person", "Persn"))
        )
        assert "ask the whole question" in await failure(client, "ask", question="And her?", previous="gone")
        reply = await call(client, "ask", question="Qwzx vrrk?")
        assert (reply["outcome"], "rows" in reply, "id" in reply) == ("unsure", False, False)


async def test_a_long_table_is_cut_and_says_so(tmp_path):
    (tmp_path / "parts.csv").write_text("name,size\n" + "".join(f"Part number {n},{n}\n" for n in range(900)))
    with Session(tmp_path) as session:
        reply = GraphTools(session, {}).ask("List all parts")
    assert f"{len(reply['rows'])} of 900 rows" in reply["cut"]
    assert len(json.dumps(reply)) < 6_000
