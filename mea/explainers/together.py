"""Adding up what was found for each of several rows."""

from collections.abc import Sequence

import numpy as np

from mea.inputs.text.spans import bare
from mea.metrics import faithfulness
from mea.results import Claim, Finding, Verdict


def together(members: Sequence[Finding]) -> Claim:
    """The scores are means over the members, and the other figures are the first member's."""
    checks = [member.check for member in members if member.check]
    verdicts = {check.verdict for check in checks}
    verdict: Verdict = verdicts.pop() if len(verdicts) == 1 else "weak"
    means = {
        name: float(np.mean([getattr(check, name) for check in checks]))
        for name in ("score", "paper_score")
    }
    if members[0].kind != "misleading":
        means["paper_score"] = faithfulness.difference(*map(_named, members))
    return Claim(
        parts=[p.model_copy(update={"row_id": m.row_id}) for m in members for p in m.parts],
        check=checks[0].model_copy(update={**means, "verdict": verdict}),
        members=list(members),
    )


def _named(finding: Finding) -> set[object]:
    """Columns, words, or the hundredths of a picture's width and height that a box covers."""
    named: set[object] = set()
    for part in finding.parts:
        if part.box and finding.size:
            left, top, right, bottom = (100 * np.array(part.box)) // (2 * finding.size)
            named |= {(x, y) for x in range(left, right) for y in range(top, bottom)}
        else:
            named |= {*map(bare, part.text.split())} if part.text else {part.feature}
    return named
