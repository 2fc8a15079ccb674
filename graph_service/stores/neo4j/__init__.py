"""GraphStore on Neo4j 5.26 or later."""
