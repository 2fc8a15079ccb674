"""Runs a workflow, one node at a time."""
