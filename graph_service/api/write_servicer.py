"""GraphWriteService: checks a batch, and hands it to a writable store."""

from dataclasses import asdict
from functools import partial

from graph_service.catalog import Catalog
from graph_service.settings import GraphServerSettings
from graph_service.stores.batch import Batch
from graph_service.stores.records import BadRecordError, check
from jev_graph import FailedPreconditionError, InvalidArgumentError
from jev_graph._shared.wire import read_edge, read_node
from jev_graph.v1 import write_pb2_grpc
from jev_graph.v1.write_pb2 import WriteRequest, WriteResponse
from service_runtime.serving.limits import check_limit
from service_runtime.serving.pacing import paced
from service_runtime.serving.server import Service
from service_runtime.serving.status import RpcContext


class WriteServicer(write_pb2_grpc.GraphWriteServiceServicer):
    def __init__(self, catalog: Catalog, settings: GraphServerSettings) -> None:
        self._catalog = catalog
        self._settings = settings

    def service(self) -> Service:
        register = partial(write_pb2_grpc.add_GraphWriteServiceServicer_to_server, self)
        return Service("jev_graph.v1.GraphWriteService", register)

    async def Write(self, request: WriteRequest, context: RpcContext) -> WriteResponse:
        graph = self._catalog.find(request.graph, "write")
        graph.tenancy.require_all()
        if graph.writer is None:
            raise FailedPreconditionError("READ_ONLY", "this graph is read-only: serve a store with --writable")
        items = len(request.upsert_nodes) + len(request.upsert_edges)
        items += len(request.delete_node_ids) + len(request.delete_edge_ids)
        check_limit("max_write_items", items, self._settings.max_write_items)
        check_limit("max_write_bytes", request.ByteSize(), self._settings.max_write_bytes)
        batch = Batch(
            [read_node(node) async for node in paced(request.upsert_nodes)],
            [read_edge(edge) async for edge in paced(request.upsert_edges)],
            list(request.delete_node_ids),
            list(request.delete_edge_ids),
            frozenset(request.keep_properties),
        )
        place = ""
        try:
            for name, records in (("upsert_nodes", batch.nodes), ("upsert_edges", batch.edges)):
                async for number, record in paced(enumerate(records)):
                    place = f"{name}[{number}]: "
                    check(record)  # type: ignore[arg-type]
            place = ""
            changes = await graph.writer.write(batch)
        except BadRecordError as error:
            raise InvalidArgumentError("BAD_RECORD", f"{place}{error}") from None
        return WriteResponse(**asdict(changes), revision=await graph.store.revision())
