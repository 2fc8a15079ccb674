"""Settles what a question is answered with: its candidates, their trials, the judge, and the doubts."""
