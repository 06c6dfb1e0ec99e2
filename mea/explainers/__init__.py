"""The tools that suggest a claim, the check that tests it, and the search that improves it."""
