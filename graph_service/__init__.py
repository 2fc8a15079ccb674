"""The graph service. Its public API is what a store or a seed resolver of your own needs."""

from graph_service.seeds import SeedLookup, SeedResolver
from graph_service.settings import StoreSettings
from graph_service.stores import EdgeRead, GraphStore, Outline, RelationOutline, ScopedStore, Search, WritableStore
from graph_service.stores.batch import Batch, Changes
from graph_service.stores.filtering import NodeFilter, Scope
from graph_service.stores.naming import Naming

__all__ = [
    "Batch",
    "Changes",
    "EdgeRead",
    "GraphStore",
    "Naming",
    "NodeFilter",
    "Outline",
    "RelationOutline",
    "Scope",
    "ScopedStore",
    "Search",
    "SeedLookup",
    "SeedResolver",
    "StoreSettings",
    "WritableStore",
]
