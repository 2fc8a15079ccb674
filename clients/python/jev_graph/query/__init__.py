"""Builds typed queries for `Client.query`, and puts any query into words."""

from jev_graph.query._builder import Condition, Expression, Query, Step, Variable, column, count, edge, match, node
from jev_graph.query._wording import describe

__all__ = [
    "Condition",
    "Expression",
    "Query",
    "Step",
    "Variable",
    "column",
    "count",
    "describe",
    "edge",
    "match",
    "node",
]
