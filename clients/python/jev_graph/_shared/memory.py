"""The parts of `jev_graph.memory` that the services and the app build on."""

from jev_graph.memory import _schema as schema
from jev_graph.memory._entry import Entry, checked, id_of, moment_of, stamp
from jev_graph.memory._rules import Problem, problems
from jev_graph.memory._schema import EDGE_TYPES

__all__ = ["EDGE_TYPES", "Entry", "Problem", "checked", "id_of", "moment_of", "problems", "schema", "stamp"]
