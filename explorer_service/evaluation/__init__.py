"""Measuring a decider, fitting a profile and calibrating thresholds."""
