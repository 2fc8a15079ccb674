"""The `jev` decider: TypeSafe's System One API, or any server that speaks it."""
