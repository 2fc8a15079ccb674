"""The commands that load, index, describe and define a graph."""
