"""What would change a decision."""

from mea.explainers.counterfactuals.base import CounterfactualSearch, Tried
from mea.explainers.counterfactuals.constraints import Constraints
from mea.explainers.counterfactuals.pictures import PictureCounterfactuals
from mea.explainers.counterfactuals.rows import RowCounterfactuals
from mea.explainers.counterfactuals.texts import TextCounterfactuals
from mea.inputs.case import Case

__all__ = [
    "Constraints",
    "CounterfactualSearch",
    "RowCounterfactuals",
    "Tried",
    "counterfactual_search",
]

_SEARCHES = {
    "table": RowCounterfactuals,
    "text": TextCounterfactuals,
    "image": PictureCounterfactuals,
}


def counterfactual_search(
    case: Case, constraints: Constraints | None = None
) -> CounterfactualSearch:
    """`constraints` are a question's, and hold besides those that the agent was given."""
    return _SEARCHES[case.input_kind](case, constraints)
