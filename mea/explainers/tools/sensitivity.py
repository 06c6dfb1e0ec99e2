"""Leave one part out."""

from mea.explainers.tools.sampling import by_part
from mea.inputs.case import Case
from mea.models.decision import Floats


def attribute(case: Case) -> Floats:
    return by_part(case, case.scaled(case.before[case.decided]) - case.output(case.units))
