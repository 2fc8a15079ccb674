"""Bearer tokens, and what each lets its caller do."""

import hmac
from collections.abc import Collection, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any, TypeVar

from jev_graph import PermissionDeniedError, UnauthenticatedError
from service_runtime.language.spelling import quote
from service_runtime.settings import Access, AuthSettings, JwtSettings

ANY_GRAPH = "*"
T = TypeVar("T")


@dataclass(frozen=True)
class Caller:
    """`token` is what the caller sent, which the explorer passes on.

    A caller is for one `tenant`, or for `all_tenants`, or has said neither.
    """

    name: str = ""
    graphs: frozenset[str] = frozenset({ANY_GRAPH})
    access: frozenset[Access] = frozenset({"read", "write"})
    token: str = field(default="", repr=False)
    owner: str | None = None
    tenant: str | None = None
    all_tenants: bool = False

    def sees(self, graph: str) -> bool:
        return ANY_GRAPH in self.graphs or graph in self.graphs

    def require(self, access: Access, graph: str = "") -> None:
        if access not in self.access:
            raise PermissionDeniedError("PERMISSION_DENIED", f"the token does not allow {access} access")
        if graph and not self.sees(graph):
            raise PermissionDeniedError("PERMISSION_DENIED", f"the token is not for the graph {quote(graph)}")

    def tenant_for(self, asked: str | None) -> str | None:
        """Whose part of a graph a request gets, which `asked` can only narrow. None is all, and "" none."""
        if self.all_tenants:
            return asked
        if asked not in (None, own := self.tenant or ""):
            problem = "is for another tenant" if own else "is for no tenant, and does not have all_tenants"
            raise PermissionDeniedError("PERMISSION_DENIED", f"the token {problem}")
        return own


# Outside an RPC there is no one to refuse.
current_caller: ContextVar[Caller] = ContextVar("caller", default=Caller(all_tenants=True))  # noqa: B039


def _claim(claims: Mapping[str, Any], name: str) -> Any:
    """Dots lead into nested claims, unless one has that whole name, as a URL does."""
    if name in claims:
        return claims[name]
    outer, _, inner = name.partition(".")
    return _claim(claims[outer], inner) if inner and isinstance(claims.get(outer), dict) else None


def _named(claims: Mapping[str, Any], name: str) -> str:
    """Without it, a token would see more than with it."""
    value = _claim(claims, name)
    if type(value) not in (str, int) or not str(value).strip():
        raise UnauthenticatedError("UNAUTHENTICATED", f"the token needs the claim {quote(name)}, as text or an integer")
    return str(value)


def _narrowed(allowed: Collection[T], claims: Mapping[str, Any], name: str | None) -> frozenset[T]:
    """To what the claim lists, as a list or as OAuth's words with spaces between."""
    if name is None:
        return frozenset(allowed)
    value = _claim(claims, name)
    listed = value.split() if isinstance(value, str) else value if isinstance(value, list) else []
    words: Any = {word for word in listed if isinstance(word, str)}
    return frozenset(words if ANY_GRAPH in allowed else (each for each in allowed if {each, ANY_GRAPH} & words))


def _from_claims(claims: Mapping[str, Any], token: str, settings: JwtSettings) -> Caller:
    sees_all = settings.all_tenants or bool(
        settings.all_tenants_claim and _claim(claims, settings.all_tenants_claim) is True
    )
    tenant = None
    if settings.tenant_claim and not (sees_all and _claim(claims, settings.tenant_claim) is None):
        tenant = _named(claims, settings.tenant_claim)
    return Caller(
        str(claims.get("sub", "")),
        _narrowed(settings.graphs, claims, settings.graphs_claim),
        _narrowed(settings.access, claims, settings.access_claim),
        token,
        _named(claims, settings.owner_claim) if settings.owner_claim else None,
        tenant,
        sees_all and tenant is None,
    )


class Authenticator:
    def __init__(self, settings: AuthSettings) -> None:
        self._known = [(sha256(t.token.get_secret_value().encode()).digest(), t) for t in settings.tokens if t.token]
        self._jwt = settings.jwt
        if settings.jwt:
            # The cryptography is slow to import.
            from service_runtime.callers.issuer import Issuer

            self._issuer = Issuer(settings.jwt)

    def __bool__(self) -> bool:
        return bool(self._known or self._jwt)

    async def identify(self, authorization: str) -> Caller:
        scheme, _, token = authorization.partition(" ")
        token = token.strip() if scheme.lower() == "bearer" else ""
        if not self:
            return Caller(token=token, all_tenants=True)
        # Digests have one length, and every one is compared, so the time taken tells nothing.
        digest = sha256(token.encode(errors="replace")).digest()
        if matches := [known for expected, known in self._known if hmac.compare_digest(digest, expected)]:
            known = matches[0]
            graphs, access = frozenset(known.graphs), frozenset(known.access)
            return Caller(known.name, graphs, access, token, known.owner, known.tenant, known.all_tenants)
        if token and self._jwt:
            return _from_claims(await self._issuer.claims(token), token, self._jwt)
        problem = "the token is not valid" if token else "send a token, as the metadata authorization: Bearer TOKEN"
        raise UnauthenticatedError("UNAUTHENTICATED", problem)

    async def caller(self, authorization: str, for_memory: bool = False) -> Caller:
        caller = await self.identify(authorization)
        if caller.owner and not for_memory:
            raise PermissionDeniedError("PERMISSION_DENIED", "the token is only for one user's memories")
        return caller
