"""The round loop and its policy. No gRPC, HTTP or SQL belongs here."""
