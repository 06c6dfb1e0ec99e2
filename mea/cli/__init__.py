"""The `mea` command."""
