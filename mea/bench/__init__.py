"""Benchmarks of faithfulness and speed."""
