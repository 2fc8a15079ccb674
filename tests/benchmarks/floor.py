"""Servers that exchange the product's RPCs and do no work. A question is its numbers of calls and events."""

import asyncio
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import grpc

from jev_graph import Client
from jev_graph.v1 import explorer_pb2, explorer_pb2_grpc, graph_pb2, graph_pb2_grpc


class _Graph(graph_pb2_grpc.GraphServiceServicer):
    async def GetNeighbors(self, request, context):
        return graph_pb2.GetNeighborsResponse()


class _Explorer(explorer_pb2_grpc.ExplorerServiceServicer):
    def __init__(self, graph):
        self._graph = graph_pb2_grpc.GraphServiceStub(grpc.aio.insecure_channel(graph))

    async def Explore(self, request, context):
        calls, events = map(int, request.question.split())
        for _ in range(calls):
            await self._graph.GetNeighbors(graph_pb2.GetNeighborsRequest())
        for _ in range(events):
            await context.write(explorer_pb2.ExploreResponse())


async def _serve(graph=None):
    server = grpc.aio.server()
    if graph:
        explorer_pb2_grpc.add_ExplorerServiceServicer_to_server(_Explorer(graph), server)
    else:
        graph_pb2_grpc.add_GraphServiceServicer_to_server(_Graph(), server)
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    print(f"127.0.0.1:{port}", flush=True)
    await server.wait_for_termination()


@contextmanager
def idle_client():
    with ExitStack() as stack:
        addresses = []
        for _ in range(2):
            command = [sys.executable, "-m", __name__, *addresses]
            process = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
            stack.callback(process.kill)
            addresses.append(process.stdout.readline().strip())
        yield stack.enter_context(Client(addresses[-1]))


if __name__ == "__main__":
    asyncio.run(_serve(*sys.argv[1:]))
