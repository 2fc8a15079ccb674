"""Translates SQLite's SELECT statements into queries on the graph that a database is mapped to."""

from training.from_sql.scope import UntranslatableError
from training.from_sql.selects import translate

__all__ = ["UntranslatableError", "translate"]
