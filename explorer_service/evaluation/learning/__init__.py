"""Fits a profile to questions and their answers."""
