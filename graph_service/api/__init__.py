"""The gRPC servicers: each converts a request, calls the logic and converts back."""
