"""Why a tool gave no weights."""

from mea.errors import MeaError


class ToolFailed(MeaError):
    """One tool gave nothing usable. Others may still."""
