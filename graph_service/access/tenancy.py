"""Keeps a caller to one tenant's part of a graph."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from cachetools import TTLCache

from graph_service.access.tenant_paths import Hops, Ownership, hops_of_graph, hops_of_tables, misconfigured, ownerships
from graph_service.query.profile import Profile
from graph_service.settings import TenancySettings
from graph_service.stores import GraphStore, runs_queries, table_keys
from graph_service.stores.filtering import Filter, Scope, TenantScope
from jev_graph import FailedPreconditionError, NotFoundError, PermissionDeniedError
from service_runtime.callers.auth import current_caller
from service_runtime.language.spelling import quote

_REMEMBERED_TENANTS, _REMEMBERED_SECONDS = 4_096, 60


def _denied(problem: str) -> PermissionDeniedError:
    return PermissionDeniedError("PERMISSION_DENIED", problem)


class Tenancy:
    """Every graph has one. With no `settings`, it refuses whoever is for a tenant. `profile` is the whole graph's."""

    def __init__(
        self, settings: TenancySettings | None, store: GraphStore, profile: Callable[[], Awaitable[Profile]]
    ) -> None:
        self._settings = settings
        self._store = store
        self._profile = profile
        self._node_ids: TTLCache[str, str] = TTLCache(_REMEMBERED_TENANTS, _REMEMBERED_SECONDS)
        self._known: tuple[Profile | None, Hops, dict[str, Ownership]] | None = None
        # A store of someone else's would take a tenant's scopes for plain ones, and admit too much.
        if settings and not (runs_queries(store) and hasattr(store, "passing")):
            message = "store.tenancy needs files, a SQLite store, Neo4j or a SQL database"
            raise FailedPreconditionError("SCOPES_UNSUPPORTED", message)
        if settings and table_keys(store).tables:
            hops = hops_of_tables(store, settings)
            self._known = None, hops, ownerships(hops, settings, are_keys=True)
            if not table_keys(store).tables[settings.label].key:
                raise misconfigured("label", f"{quote(settings.label)} has no key that may be shown, to name a tenant")

    def _tenant(self, asked: str | None) -> str | None:
        tenant = current_caller.get().tenant_for(asked)
        if tenant and not self._settings:
            raise _denied("the request is for one tenant, and the graph has no tenancy")
        if tenant == "" and self._settings:
            raise _denied("the graph has tenancy, so a request needs a tenant, or a token with all_tenants")
        return tenant or None

    def require_all(self) -> None:
        """For a call that cannot be kept to a tenant."""
        if self._tenant(None):
            raise _denied("a token for one tenant can only read")

    def require_none(self) -> None:
        """For memories, which belong to their owners and to no tenant."""
        if self._settings:
            raise _denied("a graph with tenancy holds no memories: serve those as a graph of their own")
        self.require_all()

    async def paths(self) -> tuple[Hops, dict[str, Ownership]]:
        assert self._settings
        if not self._known or (self._known[0] and self._known[0] is not await self._profile()):
            hops = hops_of_graph(profile := await self._profile())
            self._known = profile, hops, ownerships(hops, self._settings, are_keys=False)
        return self._known[1:]

    async def confined(self, wanted: Filter, asked: str | None) -> Filter:
        """The request's filter, within the part of the current caller's tenant. It `asked` for that one, or none."""
        if not ((tenant := self._tenant(asked)) and self._settings):
            return wanted
        label, shared = self._settings.label, self._settings.shared
        node_id, (hops, owned) = await self._node_id(label, tenant), await self.paths()
        visible = {*owned, *shared}
        for scope in wanted.nodes.scopes:
            _check_stays_inside(scope, hops, visible)
        alike: dict[Ownership | None, list[str]] = {}
        for each in sorted(visible):
            alike.setdefault(owned.get(each), []).append(each)
        scopes = []
        for ownership, labels in alike.items():
            leaving = (hop for each in labels for hop in hops.get(each, ()) if hop.label in visible and hop.is_key)
            scope = TenantScope(tuple(labels), relations=tuple(sorted({hop.step.type for hop in leaving})))
            if ownership:
                (steps, *others), exclusive = ownership
                scope = replace(
                    scope, steps=steps, node_id=node_id, or_steps=tuple(others), exclusive=exclusive, label=label
                )
            scopes.append(scope)
        return replace(wanted, nodes=replace(wanted.nodes, scopes=(*scopes, *wanted.nodes.scopes)))

    async def _node_id(self, label: str, tenant: str) -> str:
        if (known := self._node_ids.get(tenant)) is None:
            # A table's row has its label in its id, and keeps that when it is loaded into a store.
            ids = [f"{label}:{tenant}"] if table_keys(self._store).tables else [tenant, f"{label}:{tenant}"]
            nodes = await self._store.get_nodes(ids)
            if len(found := [each for each in ids if each in nodes and label in nodes[each].labels]) != 1:
                raise NotFoundError("UNKNOWN_TENANT", f"no one node of {quote(label)} has the key {quote(tenant)}")
            known = self._node_ids[tenant] = found[0]
        return known


def _check_stays_inside(scope: Scope, hops: Hops, visible: set[str]) -> None:
    """A scope's steps are not filtered, so one could ask which products another tenant has bought."""
    labels = set(scope.labels)
    for step in scope.steps:
        ends = [{hop.label for hop in hops.get(label, ()) if hop.step == step} for label in labels]
        if not (labels <= visible and all(each and each <= visible for each in ends)):
            raise _denied("under a tenant, a scope's steps must be many-to-one, between labels that the tenant sees")
        labels = set[str]().union(*ends)
