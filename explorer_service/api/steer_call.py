"""The caller's side of a Steer call, as the loop's Helm."""

from collections.abc import AsyncIterator

from explorer_service.api.two_way import opening
from explorer_service.settings import ExplorerConfig
from explorer_service.walk.deciding.steering import Helm
from jev_graph import InvalidArgumentError
from jev_graph.v1.event_pb2 import VERB_CONTINUE, Steering
from jev_graph.v1.explorer_pb2 import PAUSE_ON_DOUBT, PAUSE_ON_UNSURE, ExploreRequest, SteerRequest
from service_runtime.serving.limits import PART_BYTES, check_limit


async def read_start(requests: AsyncIterator[SteerRequest], config: ExplorerConfig) -> tuple[ExploreRequest, Helm]:
    start, seconds = await opening(requests, config)

    async def reply(number: int) -> Steering:
        async for request in requests:
            check_limit("request_bytes", request.ByteSize(), PART_BYTES)
            if not request.HasField("steering") or request.steering.round > number:
                raise InvalidArgumentError("BAD_STEERING", f"expected a steering for round {number}")
            if request.steering.round in (0, number):
                request.steering.round = number
                return request.steering
        return Steering(round=number, verb=VERB_CONTINUE)

    def pauses(_: int, doubt: str) -> bool:
        return bool(doubt) if start.pause_on == PAUSE_ON_DOUBT else start.pause_on != PAUSE_ON_UNSURE

    return start.request, Helm(pauses, reply, seconds, asks=start.pause_on == PAUSE_ON_UNSURE)
