"""Chooses which of a node's routes a run takes."""
