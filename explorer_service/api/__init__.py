"""The explorer's transport: its servicer, its gateway to the graph service, and the HTTP listener."""
