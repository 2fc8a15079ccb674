"""Invented schemas with written questions, and the random graphs that are made from them."""
