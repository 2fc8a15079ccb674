"""Query and schema calls, from the clients through a real explorer to a graph service that is scripted."""

import asyncio
from contextlib import asynccontextmanager
from functools import partial

import pytest

from explorer_service.server import explorer_server
from jev_graph import (
    AsyncClient,
    Client,
    DeadlineExceededError,
    InvalidArgumentError,
    NodeCell,
    PermissionDeniedError,
    UnavailableError,
)
from jev_graph.query import match, node
from jev_graph.v1 import graph_pb2 as pb
from jev_graph.v1 import graph_pb2_grpc, query_pb2
from jev_graph_app._config import load_config
from service_runtime.callers.auth import current_caller
from service_runtime.serving.server import Service, serving

TOKEN = "shop-0123456789abcdef"
AUTH = {"tokens": [{"name": "shop", "token": TOKEN, "graphs": ["shop"]}]}
person = node("Person")
PEOPLE = match(person).returns(person, person["born"])


class Scripted(graph_pb2_grpc.GraphServiceServicer):
    def __init__(self):
        self.requests, self.callers = [], set()
        self.stalls = False
        self.began, self.cancelled = asyncio.Event(), asyncio.Event()

    async def ListGraphs(self, request, context):
        return pb.ListGraphsResponse(graphs=[{"name": "other"}, {"name": "shop"}])

    async def Evaluate(self, request, context):
        self.requests.append(request)
        self.callers.add(current_caller.get().name)
        if self.stalls:
            self.began.set()
            try:
                await asyncio.Future()
            finally:
                self.cancelled.set()
        if not request.query.columns:
            raise InvalidArgumentError("INVALID_REQUEST", "no columns", part="columns")
        last = bool(request.page_token)
        cells = [{"node": {"node_id": "b" if last else "a", "name": "N"}}, {} if last else {"value": {"int_value": 7}}]
        proof = None if last else {"nodes": [{"id": "a"}], "complete": True}
        table = {"columns": ["person", "born"], "rows": [{"cells": cells, "proof": proof}], "complete": False}
        return pb.EvaluateResponse(table=table, warnings=["doubt"], next_page_token="" if last else "more")

    async def GetSchema(self, request, context):
        self.requests.append(request)
        if request.page_token:
            return pb.GetSchemaResponse(labels=[{"label": "B"}], relations=[{"type": "R"}], revision="1")
        return pb.GetSchemaResponse(labels=[{"label": "A"}], unlabelled={"node_count": 2}, next_page_token="more")


@asynccontextmanager
async def services():
    graph, local = Scripted(), {"listen": "127.0.0.1:0", "shutdown_grace_seconds": 0.1}
    register = partial(graph_pb2_grpc.add_GraphServiceServicer_to_server, graph)
    config = load_config({"auth": AUTH, "graph_service": local})
    service = Service("jev_graph.v1.GraphService", register)
    async with serving(config.graph_service, config.auth, [service], partial(asyncio.sleep, 0)) as address:
        config = load_config(
            {"auth": AUTH, "decider": "rules", "explorer_service": {**local, "graph_service": address}}
        )
        async with explorer_server(config) as (address, explorer), AsyncClient(address, token=TOKEN) as client:
            yield graph, client, address, explorer


async def test_both_clients_follow_pages_with_the_callers_token_and_options():
    async with services() as (graph, client, address, _):
        options = {"max_rows": 2, "proofs": 1, "exclude_labels": ["Secret"]}
        table = await client.query(PEOPLE, **options)
        with Client(address, token=TOKEN) as blocking:
            assert await asyncio.to_thread(blocking.query, PEOPLE.to_message(), **options) == table
    assert table.rows == [[NodeCell("a", "N"), 7], [NodeCell("b", "N"), None]]
    assert (table.warnings, [proof.nodes[0].id for proof in table.proofs]) == (["doubt"], ["a"])
    assert table.to_dict() == {
        "columns": ["person", "born"],
        "complete": False,
        "rows": [[{"node_id": "a", "name": "N"}, 7], [{"node_id": "b", "name": "N"}, None]],
    }
    assert graph.callers == {"shop"}
    # The token is for no tenant, which the explorer passes on.
    wanted = {"exclude_labels": ["Secret"], "tenant": ""}
    assert graph.requests[0] == pb.EvaluateRequest(
        graph="shop", query=PEOPLE.to_message(), max_rows=2, proofs=1, filter=wanted
    )


async def test_the_schemas_pages_are_merged():
    async with services() as (graph, client, address, _):
        schema = await client.schema(relations=["R"])
        with Client(address, token=TOKEN) as blocking:
            assert await asyncio.to_thread(blocking.schema) == schema
    assert schema == pb.GetSchemaResponse(
        labels=[{"label": "A"}, {"label": "B"}], relations=[{"type": "R"}], unlabelled={"node_count": 2}, revision="1"
    )
    assert [[*request.filter.relations] for request in graph.requests] == [["R"], ["R"], [], []]


async def test_errors_keep_their_reason_and_another_graph_is_never_asked():
    async with services() as (graph, client, _, _):
        for call in (partial(client.query, PEOPLE), client.schema):
            with pytest.raises(PermissionDeniedError):
                await call(graph="other")
        assert graph.requests == []
        with pytest.raises(InvalidArgumentError, match="no columns") as raised:
            await client.query({"yesNo": False})
    assert (raised.value.reason, raised.value.metadata) == ("INVALID_REQUEST", {"part": "columns"})


@pytest.mark.parametrize("error", [asyncio.CancelledError, UnavailableError], ids=["cancelled", "drained"])
async def test_the_graph_service_stops_when_the_call_does(error):
    async with services() as (graph, client, _, explorer):
        graph.stalls = True
        call = asyncio.create_task(client.query(PEOPLE))
        await graph.began.wait()
        (explorer.drain if error is UnavailableError else call.cancel)()
        with pytest.raises(error):
            await call
        await asyncio.wait_for(graph.cancelled.wait(), 30)


async def test_a_timeout_ends_the_call():
    async with services() as (graph, client, _, _):
        graph.stalls = True
        with pytest.raises(DeadlineExceededError):
            await client.query(PEOPLE, timeout_seconds=0.2)


async def test_a_bad_call_is_refused_with_its_cause():
    deep = query_pb2.Query()
    condition = deep.where
    for _ in range(200):
        condition = condition.none_of.conditions.add()
    async with services() as (graph, client, _, _):
        for query, options, cause in [
            (PEOPLE, {"labels": "Person"}, "not one string"),
            (PEOPLE, {"max_rows": -1}, "max_rows is not valid"),
            (PEOPLE, {"timeout_seconds": 0}, "more than 0"),
            ({"colums": []}, {}, "did you mean 'columns'"),
            (deep, {}, "too deeply"),
        ]:
            with pytest.raises(InvalidArgumentError, match=cause):
                await client.query(query, **options)
        with pytest.raises(TypeError, match="max_depth"):
            await client.query(PEOPLE, max_depth=1)
    assert graph.requests == []
