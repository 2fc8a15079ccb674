"""Holds a token that is bound to an owner to that user's memories."""

from jev_graph import PermissionDeniedError
from jev_graph.v1.memory_pb2 import Whose
from service_runtime.callers.auth import current_caller


def check_user(user: str) -> None:
    if current_caller.get().owner not in (None, user):
        raise PermissionDeniedError("PERMISSION_DENIED", "the token is for another user's memories")


def confine(whose: Whose) -> None:
    """Such a token's calls are about its user's own memories, unless they name that user or an agent."""
    if (user := current_caller.get().owner) is None:
        return
    if whose.HasField("user"):
        check_user(whose.user)
    elif not whose.HasField("owner"):
        whose.owner = user
    whose.user = user
