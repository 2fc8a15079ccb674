"""The commands that ask, replay and teach questions."""
