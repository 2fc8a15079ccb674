"""The command that runs a query."""
