"""Texts: the parts are words."""
