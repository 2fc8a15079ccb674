"""Puts a form into words, as a person would say it, in the language of the question."""
