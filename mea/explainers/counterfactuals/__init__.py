"""What would change a decision."""

from mea.explainers.counterfactuals.base import FlipSearch
from mea.explainers.counterfactuals.pictures import PictureFlips
from mea.explainers.counterfactuals.rows import RowFlips
from mea.explainers.counterfactuals.texts import TextFlips
from mea.inputs.case import Case

_SEARCHES = {"table": RowFlips, "text": TextFlips, "image": PictureFlips}


def flip_search(case: Case) -> FlipSearch:
    return _SEARCHES[case.input_kind](case)
