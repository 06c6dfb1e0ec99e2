"""Serving an agent to a client of the Model Context Protocol."""
