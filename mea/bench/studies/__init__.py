"""Measurements of one target each: a module with `ITEMS`, and `run`, which returns Markdown."""

STUDIES = (
    "reasons",
    "optimum",
    "wide",
    "overhead",
    "backbone",
    "flips",
    "groups",
    "texts",
    "lengths",
    "images",
    "readers",
    "stories",
    "designs",
    "serving",
    "batch",
    "filtering",
)
