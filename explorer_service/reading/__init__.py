"""Reads a question as typed queries: links its words to a graph, and has a learned model choose among valid forms."""
