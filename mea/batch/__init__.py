"""Explaining many rows into a file, in a run that can be killed and taken up again."""
