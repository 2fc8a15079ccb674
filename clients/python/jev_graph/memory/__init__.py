"""An agent's memory, kept in a graph: a small layer over GraphWriteService and Explore."""

from jev_graph.memory._memory import Memory

__all__ = ["Memory"]
