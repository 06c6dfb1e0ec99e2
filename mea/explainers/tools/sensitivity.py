"""Leave one part out."""

from mea.models.case import Case
from mea.models.decision import Floats


def weigh(case: Case) -> Floats:
    return case.scaled(case.before[case.decided]) - case.output(case.singles)
