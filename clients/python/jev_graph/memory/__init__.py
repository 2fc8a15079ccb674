"""An agent's memory, kept in a graph: a client of MemoryService."""

from jev_graph.memory._memory import Memory
from jev_graph.memory._recollection import Erased, Recollection

__all__ = ["Erased", "Memory", "Recollection"]
