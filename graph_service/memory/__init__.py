"""Agent memory on a graph store: who holds what, recalling it, and removing it."""
