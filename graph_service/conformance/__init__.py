"""What every GraphStore must do, as tests for pytest and pytest-asyncio.

Subclass `StoreConformance`, or `RdfConformance` for a store that has only triples, and provide a `store`
fixture that holds `records()`. Add `WriteConformance` for a writable one, and `ScopeConformance` for one with scopes.
"""

from graph_service.conformance.graph import records
from graph_service.conformance.reads import RdfConformance, ScopeConformance, StoreConformance
from graph_service.conformance.writes import WriteConformance

__all__ = ["RdfConformance", "ScopeConformance", "StoreConformance", "WriteConformance", "records"]
