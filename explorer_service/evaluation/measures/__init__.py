"""Scores a decider on examples, and calibrates its thresholds."""
