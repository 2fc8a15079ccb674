"""Checks definitions against a graph, and makes parts of queries of them."""
