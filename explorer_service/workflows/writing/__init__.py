"""Turns a written procedure into a workflow."""
