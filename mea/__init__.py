"""Ask your own model about its predictions, and get answers that were checked against it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mea.errors import MeaError
from mea.limits import Limits
from mea.request import Choice, Request
from mea.results import Answer, Check, Finding, Part

if TYPE_CHECKING:
    from mea.agent import Agent
    from mea.agents.narrative import check_narrative
    from mea.audit import Audit, Flag
    from mea.backbones.protocol import Backbone, BackboneFailed, Prompt
    from mea.chat.mounting import mount
    from mea.progress import Step
    from mea.saved import repeat_check, save_answer

__all__ = [
    "Agent",
    "Answer",
    "Audit",
    "Backbone",
    "BackboneFailed",
    "Check",
    "Choice",
    "Finding",
    "Flag",
    "Limits",
    "MeaError",
    "Part",
    "Prompt",
    "Request",
    "Step",
    "check_narrative",
    "mount",
    "repeat_check",
    "save_answer",
]

# Most bring pandas, SciPy or FastAPI with them, which `mea --help` should not wait for.
_LAZY = {
    "Agent": "mea.agent",
    "Audit": "mea.audit",
    "Backbone": "mea.backbones.protocol",
    "BackboneFailed": "mea.backbones.protocol",
    "Flag": "mea.audit",
    "Prompt": "mea.backbones.protocol",
    "Step": "mea.progress",
    "check_narrative": "mea.agents.narrative",
    "mount": "mea.chat.mounting",
    "repeat_check": "mea.saved",
    "save_answer": "mea.saved",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'mea' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
