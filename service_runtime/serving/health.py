"""gRPC health checks. The name "liveness" says that the process runs; any other, that it is ready for calls."""

import asyncio
from collections.abc import Awaitable, Callable, Collection

import grpc
from grpc_health.v1 import health_pb2_grpc
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse

from jev_graph import JevGraphError
from service_runtime.logs import log
from service_runtime.serving.status import RpcContext

LIVENESS = "liveness"
_EVERY_SECONDS = 1
_PATIENCE_SECONDS = 5


class Health(health_pb2_grpc.HealthServicer):
    """`probe` raises if what the service depends on cannot be reached."""

    def __init__(self, names: Collection[str], probe: Callable[[], Awaitable[object]] | None) -> None:
        self._names = {"", *names}
        self._probe = probe
        self.ready = probe is None
        self._stopping = False
        self._changed = asyncio.Event()

    async def follow(self) -> None:
        reported = False
        while self._probe:
            try:
                async with asyncio.timeout(_PATIENCE_SECONDS):
                    await self._probe()
                problem = ""
            except Exception as error:
                problem = str(error) if isinstance(error, JevGraphError) else type(error).__name__
            if not self._stopping and (self.ready == bool(problem) or not reported):
                log.warning("not ready", detail=problem) if problem else log.info("ready")
                self._set(not problem)
            reported = True
            await asyncio.sleep(_EVERY_SECONDS)

    def stop(self) -> None:
        """Also ends open watches, which would use up the whole shutdown grace."""
        self._stopping = True
        self._set(False)

    def _set(self, ready: bool) -> None:
        self.ready = ready
        self._changed.set()
        self._changed = asyncio.Event()

    def _status(self, name: str) -> HealthCheckResponse:
        if name != LIVENESS and name not in self._names:
            return HealthCheckResponse(status="SERVICE_UNKNOWN")
        return HealthCheckResponse(status="SERVING" if self.ready or name == LIVENESS else "NOT_SERVING")

    async def Check(self, request: HealthCheckRequest, context: RpcContext) -> HealthCheckResponse:
        response = self._status(request.service)
        if response.status == HealthCheckResponse.SERVICE_UNKNOWN:
            await context.abort(grpc.StatusCode.NOT_FOUND, "unknown service")
        return response

    async def Watch(self, request: HealthCheckRequest, context: RpcContext) -> None:
        while True:
            changed, stopping = self._changed, self._stopping
            await context.write(self._status(request.service))
            if stopping:
                return
            await changed.wait()
