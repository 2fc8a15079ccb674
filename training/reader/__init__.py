"""Makes the weights that the reader ships with."""
