"""What can be asked. Every module here that defines `OPERATION` is an operation."""

from mea.operations.registry import OPERATIONS

__all__ = ["OPERATIONS"]
