"""Graphs in JSON and JSON Lines."""
