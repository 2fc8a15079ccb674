"""Reads a question against a schema: links its words, and decodes the forms that it may mean."""
