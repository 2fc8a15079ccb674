"""The suites of `graph_service.conformance`."""
