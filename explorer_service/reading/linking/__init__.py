"""Finds what a question's words may stand for, before any model reads it."""
