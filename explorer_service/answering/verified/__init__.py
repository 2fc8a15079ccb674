"""Answers a question from a verified one that differs from it only in its constants or its spelling."""
