"""Serves a path as a graph, from an index that follows its files."""
