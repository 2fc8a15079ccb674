"""An agent reads a reply's doubts, and asks again with a choice."""

import json

import pytest
from mcp import Client

from jev_graph import langchain, llamaindex
from jev_graph_app import Session
from jev_graph_app._mcp.graph_tools import GraphTools
from jev_graph_app._mcp.server import mcp_server
from tests.agents.test_mcp import call, failure
from tests.support.namesakes import QUESTION, SALARIES, option_for, write_namesakes
from tests.support.processes import invoke

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def staff(tmp_path_factory):
    with Session(write_namesakes(tmp_path_factory.mktemp("staff"))) as session:
        yield session


async def over_mcp(session, **arguments):
    async with Client(mcp_server(GraphTools(session, {}), None)) as client:
        return await call(client, "ask", **arguments)


async def in_langchain(session, **arguments):
    return json.loads(await langchain.JevGraphTool(client=session).ainvoke(arguments))


async def in_llamaindex(session, **arguments):
    return json.loads((await llamaindex.JevGraphTool(session).acall(**arguments)).content)


@pytest.mark.parametrize("ask", [over_mcp, in_langchain, in_llamaindex])
async def test_a_choice_settles_a_doubt(staff, ask):
    unsure = await ask(staff, question=QUESTION, explain=True)
    (doubt,) = unsure["doubts"]
    assert (unsure["outcome"], "rows" in unsure, "statement" in unsure) == ("unsure", False, False)
    assert doubt["text"] == QUESTION[doubt["start"] : doubt["end"]] == "Kim Berg"
    reply = await ask(staff, question=QUESTION, choices=[option_for("Oslo", [doubt])], explain=True)
    assert (reply["rows"], "doubts" in reply, "statement" in reply) == ([[SALARIES["Oslo"]]], False, True)


async def test_a_bad_argument_is_told_to_the_agent(staff):
    assert "UNKNOWN_CHOICE" in langchain.JevGraphTool(client=staff).invoke({"question": QUESTION, "choices": ["2"]})
    async with Client(mcp_server(GraphTools(staff, {}), None)) as client:
        assert "with no choices" in await failure(client, "ask", question=QUESTION, choices=["2"])
        assert "no time zone" in await failure(client, "ask", question=QUESTION, time_zone="Mars")
    assert "no time zone" in invoke("mcp", "--graph", "sample:makers", "--time-zone", "Mars").stderr


def test_an_agents_moment_beats_the_servers():
    question = "How many orders were placed last month?"
    with Session("sample:shop") as session:
        tools = GraphTools(session, {"now": "2024-02-10T09:00:00", "min_confidence": 0})
        assert "'2024-01-01" in tools.ask(question, explain=True)["statement"]
        assert "'2024-03-01" in tools.ask(question, now="2024-04-10T09:00:00", explain=True)["statement"]


def test_a_query_counts_days_from_the_agents_moment_and_zone():
    sql, moment = "SELECT count(*) FROM orders WHERE ordered < CURRENT_DATE", "2024-01-15T23:30:00Z"
    with Session("sample:shop", decider="rules") as session:
        tools = GraphTools(session, {"now": moment})
        assert [tools.query(sql, time_zone=zone)["rows"] for zone in ("", "Asia/Tokyo")] == [[[0]], [[1]]]
        assert tools.query(sql, now="2030-01-01T00:00:00")["rows"] == tools.query("SELECT count(*) FROM orders")["rows"]
