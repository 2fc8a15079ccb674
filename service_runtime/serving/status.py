"""The one place where errors become gRPC statuses."""

from typing import Any, TypeAlias

import grpc
from google.rpc import error_details_pb2, status_pb2

from jev_graph import JevGraphError
from jev_graph._shared.client import DOMAIN
from service_runtime.logs import log
from service_runtime.serving.limits import RETRY_AFTER

RpcContext: TypeAlias = "grpc.aio.ServicerContext[Any, Any]"

# A client refuses trailers over 8 KiB, and they hold the message twice, once percent-encoded.
_MOST_MESSAGE_BYTES = 1_200


def _clip(text: str) -> str:
    return text.encode(errors="replace")[:_MOST_MESSAGE_BYTES].decode(errors="ignore")


def as_failure(error: Exception) -> JevGraphError:
    """What the caller is told. Only the log sees an unexpected error's text."""
    if isinstance(error, JevGraphError):
        log.info("request failed", reason=error.reason)
        return error
    log.exception("unexpected error")
    return JevGraphError("INTERNAL", f"unexpected {type(error).__name__}; the server's log has the details")


async def abort(context: RpcContext, failure: JevGraphError) -> None:
    metadata = {key: _clip(value) for key, value in failure.metadata.items()}
    status = status_pb2.Status(code=failure.code.value[0], message=_clip(failure.message))
    status.details.add().Pack(error_details_pb2.ErrorInfo(reason=failure.reason, domain=DOMAIN, metadata=metadata))
    trailers: list[tuple[str, str | bytes]] = []
    if RETRY_AFTER in metadata:
        milliseconds, hint = round(float(metadata[RETRY_AFTER]) * 1_000), error_details_pb2.RetryInfo()
        hint.retry_delay.FromMilliseconds(milliseconds)
        status.details.add().Pack(hint)
        trailers.append(("grpc-retry-pushback-ms", str(milliseconds)))
    trailers.append(("grpc-status-details-bin", status.SerializeToString()))
    await context.abort(failure.code, status.message, tuple(trailers))
