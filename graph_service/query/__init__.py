"""What the service works out from a store's reads: surveys, neighbours, schemas and queries."""
