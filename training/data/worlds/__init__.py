"""Invented databases and graphs, with questions as people type them. README.md gives the format."""
