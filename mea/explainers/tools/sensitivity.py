"""Leave one part out."""

from mea.explainers.tools.sampling import by_part, masked_output
from mea.inputs.case import Case
from mea.models.decision import Floats


def attribute(case: Case) -> Floats:
    before = case.target.scaled(case.before)
    return by_part(case, before - masked_output(case, case.units))
