"""What runs a gRPC or HTTP server: listening, health, limits, and the status of each error."""
