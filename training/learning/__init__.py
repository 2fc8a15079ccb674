"""Turns lessons into batches, and batches into a loss."""
