"""Runs a recording again, and compares the events."""
