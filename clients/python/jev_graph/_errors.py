"""One exception tree, with a class for each gRPC status code in use."""

from typing import ClassVar, cast

import grpc

DOMAIN = "jev-graph"


class JevGraphError(Exception):
    """Any failure. `reason` is a stable UPPER_CASE name for programs; the message is for people."""

    code: ClassVar[grpc.StatusCode] = grpc.StatusCode.INTERNAL

    def __init__(self, reason: str, message: str, /, **metadata: str) -> None:
        super().__init__(reason, message)
        self.reason = reason
        self.message = message
        self.metadata = metadata

    def __str__(self) -> str:
        return self.message


class InvalidArgumentError(JevGraphError):
    """A request, a file or a setting is wrong."""

    code = grpc.StatusCode.INVALID_ARGUMENT


class NotFoundError(JevGraphError):
    """There is no such graph, seed or file."""

    code = grpc.StatusCode.NOT_FOUND


class UnauthenticatedError(JevGraphError):
    """The token is missing or wrong."""

    code = grpc.StatusCode.UNAUTHENTICATED


class PermissionDeniedError(JevGraphError):
    """The token is not for this graph, or not for this kind of access."""

    code = grpc.StatusCode.PERMISSION_DENIED


class FailedPreconditionError(JevGraphError):
    """Something must be set up first. Retrying will not help."""

    code = grpc.StatusCode.FAILED_PRECONDITION


class UnavailableError(JevGraphError):
    """A service, store or model cannot be reached. Retrying may help."""

    code = grpc.StatusCode.UNAVAILABLE


class DeadlineExceededError(JevGraphError):
    """Time ran out before there was any result."""

    code = grpc.StatusCode.DEADLINE_EXCEEDED


class ResourceExhaustedError(JevGraphError):
    """The server is full, or a message is too large."""

    code = grpc.StatusCode.RESOURCE_EXHAUSTED


def from_rpc_error(error: grpc.RpcError, peer: str) -> JevGraphError:
    """The error that the server raised, or one that says why `peer` gave no reply."""
    from google.rpc import error_details_pb2, status_pb2

    call = cast(grpc.Call, error)
    kind = next((kind for kind in JevGraphError.__subclasses__() if kind.code == call.code()), JevGraphError)
    for key, value in call.trailing_metadata() or ():
        if key == "grpc-status-details-bin":
            status, info = status_pb2.Status.FromString(value), error_details_pb2.ErrorInfo()
            if any(detail.Unpack(info) for detail in status.details):
                return kind(info.reason, status.message, **info.metadata)
    if kind is UnavailableError:
        return kind("UNREACHABLE", f"cannot reach {peer}: {call.details()}")
    return kind(call.code().name, f"{peer}: {call.details()}")
