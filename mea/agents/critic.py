"""The Critic reads a checked attempt and advises both agents on the next."""

from mea.agents.inquiry import Inquiry
from mea.agents.prompts import quoted
from mea.agents.proposer import Plan
from mea.agents.tasks import TASKS
from mea.backbones.protocol import form, prose
from mea.explainers.tools import usable_tools
from mea.results import Claim

_ADVICE_CHARACTERS = 160
_MOST_QUOTED = 8


def reflect(inquiry: Inquiry, plan: Plan, claim: Claim) -> tuple[str, str]:
    """Feedback for the Proposer's prompt and for the Actor's."""
    taken = [*plan.tools, *plan.tasks]
    offered = [*(tool.name for tool in usable_tools(inquiry.case)), *TASKS]
    parts = ", ".join(f"{quoted(p.label)} {p.effect or 0:+.2g}" for p in claim.parts[:_MOST_QUOTED])
    reply = inquiry.ask(
        "critic.txt",
        form(proposer=prose(_ADVICE_CHARACTERS), actor=prose(_ADVICE_CHARACTERS)),
        plan=", ".join(taken),
        unused=", ".join(name for name in offered if name not in taken),
        parts=parts,
        score=claim.check.score,
        verdict=claim.check.verdict,
    )
    scored = f"scored {claim.check.score:.2f}. Advice:"
    return (
        f"Your first plan ({', '.join(taken)}) {scored} {quoted(reply['proposer'], 200)}",
        f"Your first answer ({parts}) {scored} {quoted(reply['actor'], 200)}",
    )
