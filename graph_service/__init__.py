"""The graph service. Its public API is what a store or a seed resolver of your own needs."""

from graph_service.batch import Batch, Changes
from graph_service.naming import Naming
from graph_service.seeds import SeedLookup, SeedResolver
from graph_service.settings import StoreSettings
from graph_service.stores import (
    EdgeRead,
    GraphStore,
    NodeFilter,
    Outline,
    RelationOutline,
    Scope,
    ScopedStore,
    Search,
    WritableStore,
)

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
