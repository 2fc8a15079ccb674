"""From a database's tables and keys to the graph that they make."""
