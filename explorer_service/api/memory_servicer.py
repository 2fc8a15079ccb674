"""MemoryService's reads, for callers that reach only the explorer."""

from functools import partial
from typing import NoReturn

from explorer_service.api.servicer import ExplorerServicer
from jev_graph import FailedPreconditionError
from jev_graph.v1 import memory_pb2 as pb
from jev_graph.v1 import memory_pb2_grpc
from jev_graph.v1.graph_pb2 import GetSchemaRequest
from service_runtime.callers.auth import current_caller
from service_runtime.callers.owners import confine
from service_runtime.serving.server import Service
from service_runtime.serving.status import RpcContext


class MemoryReads(memory_pb2_grpc.MemoryServiceServicer):
    """The graph service may see only the explorer's own token, so an owner's is applied here."""

    def __init__(self, explorer: ExplorerServicer) -> None:
        self._explorer = explorer

    def service(self) -> Service:
        return Service("jev_graph.v1.MemoryService", partial(memory_pb2_grpc.add_MemoryServiceServicer_to_server, self))

    async def Recall(self, request: pb.RecallRequest, context: RpcContext) -> pb.RecallResponse:
        confine(request.whose)
        async with self._explorer.forwarding(request, context.time_remaining()) as graph:
            return await graph.recall(request)

    async def ListMemories(self, request: pb.ListMemoriesRequest, context: RpcContext) -> pb.ListMemoriesResponse:
        confine(request.whose)
        async with self._explorer.forwarding(GetSchemaRequest(graph=request.graph), context.time_remaining()) as graph:
            return await graph.memories(request)

    async def _refuse(
        self, request: pb.AddRequest | pb.ForgetRequest | pb.EraseRequest, context: RpcContext
    ) -> NoReturn:
        current_caller.get().require("write", request.graph)
        raise FailedPreconditionError("READ_ONLY", "an explorer only reads memories: send this to the graph service")

    Add = Forget = Erase = _refuse
