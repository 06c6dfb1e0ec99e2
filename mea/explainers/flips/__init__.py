"""What would change a decision."""

from mea.explainers.flips.base import FlipSearch
from mea.explainers.flips.pictures import PictureFlips
from mea.explainers.flips.rows import RowFlips
from mea.explainers.flips.texts import TextFlips
from mea.models.case import Case

_SEARCHES = {"table": RowFlips, "text": TextFlips, "image": PictureFlips}


def flip_search(case: Case) -> FlipSearch:
    return _SEARCHES[case.input_kind](case)
