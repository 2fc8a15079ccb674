"""Generated stubs for the protobuf package jev_graph.v1."""
