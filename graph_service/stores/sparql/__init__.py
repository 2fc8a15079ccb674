"""GraphStore on a SPARQL 1.1 endpoint, read-only."""
