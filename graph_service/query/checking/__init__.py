"""Checks a Query message against a graph's profile, and makes it a tree."""
