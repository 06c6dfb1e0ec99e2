"""Free words into a typed `Request`, with no language model and no training for the dataset."""

from mea.router.router import Router

__all__ = ["Router"]
