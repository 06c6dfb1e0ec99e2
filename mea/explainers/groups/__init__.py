"""Questions about many rows at once. All are answered by computing, with no language model."""
