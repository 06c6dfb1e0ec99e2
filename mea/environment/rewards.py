"""The reward of a whole episode."""

import numpy as np

from mea.environment.items import GUESSED
from mea.metrics.reward import reward
from mea.results import Finding


def episode_reward(finding: Finding | None, by_paper: bool = False) -> float:
    """None stands for an episode that failed."""
    if finding is None or finding.check is None:
        return 0.0
    score = finding.check.paper_score if by_paper else finding.check.score
    area = np.mean([_area(each) for each in finding.members or [finding]])
    return reward(score, sum(steps_taken(finding)), float(area), tests_made(finding))


def steps_taken(finding: Finding) -> tuple[int, int]:
    """Tools and tasks. Where each of several inputs had its own plan, none of them is free."""
    planned = _planned(finding)
    return sum(len(each.tools) for each in planned), sum(len(each.tasks) for each in planned)


def tests_made(finding: Finding) -> int:
    return sum(each.tests for each in _planned(finding))


def _planned(finding: Finding) -> list[Finding]:
    return [member for member in finding.members if member.strategy] or [finding]


def _area(finding: Finding) -> float:
    """The share of a picture that is charged for. In a guess, the box is the question's."""
    boxes = [part.box for part in finding.parts if part.box]
    if not boxes or not finding.size or finding.kind in GUESSED:
        return 0
    share = sum((b[2] - b[0]) * (b[3] - b[1]) for b in boxes) / (finding.size[0] * finding.size[1])
    return 1 - share if finding.kind == "least_responsible" else share
