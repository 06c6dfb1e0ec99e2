"""Ask your own classifier about its predictions, and get answers that were checked against it."""

from typing import TYPE_CHECKING, Any

from mea.errors import MeaError
from mea.limits import Limits
from mea.request import Request
from mea.results import Answer, Check, Finding, Part

if TYPE_CHECKING:
    from mea.agents.agent import Agent

__all__ = ["Agent", "Answer", "Check", "Finding", "Limits", "MeaError", "Part", "Request"]


def __getattr__(name: str) -> Any:
    # The Agent brings pandas and SciPy with it, which `mea --help` should not wait for.
    if name == "Agent":
        from mea.agents.agent import Agent

        return Agent
    raise AttributeError(f"module 'mea' has no attribute {name!r}")
