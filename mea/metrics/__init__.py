"""Scores, as small pure functions."""
