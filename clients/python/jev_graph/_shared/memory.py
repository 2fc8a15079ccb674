"""The parts of `jev_graph.memory` that the services and the app build on."""

from jev_graph.memory._entry import Entry
from jev_graph.memory._rules import Problem, problems
from jev_graph.memory._schema import EDGE_TYPES

__all__ = ["EDGE_TYPES", "Entry", "Problem", "problems"]
