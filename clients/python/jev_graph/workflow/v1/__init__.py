"""Generated stubs for the protobuf package jev_graph.workflow.v1."""
