"""Compiles a query to one SQL statement, for any store that can say how its nodes and edges lie in tables."""
