"""The trained network: what it is shown, and the search through its choices."""
