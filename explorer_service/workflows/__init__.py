"""Turns written procedures into workflows, and runs them. Exploration imports nothing from here."""
