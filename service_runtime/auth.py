"""Bearer tokens, and what each lets its caller do."""

import hmac
from contextvars import ContextVar
from dataclasses import dataclass, field
from hashlib import sha256

from jev_graph import PermissionDeniedError, UnauthenticatedError
from service_runtime.settings import Access, AuthSettings
from service_runtime.spelling import quote

ANY_GRAPH = "*"


@dataclass(frozen=True)
class Caller:
    """`token` is what the caller sent, which the explorer passes on."""

    name: str = ""
    graphs: frozenset[str] = frozenset({ANY_GRAPH})
    access: frozenset[Access] = frozenset({"read", "write"})
    token: str = field(default="", repr=False)
    owner: str | None = None

    def sees(self, graph: str) -> bool:
        return ANY_GRAPH in self.graphs or graph in self.graphs

    def require(self, access: Access, graph: str = "") -> None:
        if access not in self.access:
            raise PermissionDeniedError("PERMISSION_DENIED", f"the token does not allow {access} access")
        if graph and not self.sees(graph):
            raise PermissionDeniedError("PERMISSION_DENIED", f"the token is not for the graph {quote(graph)}")


# Outside an RPC there is no one to refuse.
current_caller: ContextVar[Caller] = ContextVar("caller", default=Caller())  # noqa: B039


class Authenticator:
    def __init__(self, settings: AuthSettings) -> None:
        self._known = [(sha256(t.token.get_secret_value().encode()).digest(), t) for t in settings.tokens if t.token]

    def __bool__(self) -> bool:
        return bool(self._known)

    def caller(self, authorization: str, for_memory: bool = False) -> Caller:
        scheme, _, token = authorization.partition(" ")
        token = token.strip() if scheme.lower() == "bearer" else ""
        if not self._known:
            return Caller(token=token)
        # Digests have one length, and every one is compared, so the time taken tells nothing.
        digest = sha256(token.encode(errors="replace")).digest()
        matches = [known for expected, known in self._known if hmac.compare_digest(digest, expected)]
        if not matches:
            problem = "the token is not valid" if token else "send a token, as the metadata authorization: Bearer TOKEN"
            raise UnauthenticatedError("UNAUTHENTICATED", problem)
        known = matches[0]
        if known.owner and not for_memory:
            raise PermissionDeniedError("PERMISSION_DENIED", "the token is only for one user's memories")
        return Caller(known.name, frozenset(known.graphs), frozenset(known.access), token, known.owner)
