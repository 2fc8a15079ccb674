"""Builds typed queries for `Client.query`, and puts any query into words."""

from jev_graph.query._builder import Query, edge, match, node, shortest_paths, source
from jev_graph.query._functions import cases, column, count, now, window
from jev_graph.query._values import Condition, Expression, call
from jev_graph.query._variables import Source, Step, Variable
from jev_graph.query._wording import describe

__all__ = [
    "Condition",
    "Expression",
    "Query",
    "Source",
    "Step",
    "Variable",
    "call",
    "cases",
    "column",
    "count",
    "describe",
    "edge",
    "match",
    "node",
    "now",
    "shortest_paths",
    "source",
    "window",
]
