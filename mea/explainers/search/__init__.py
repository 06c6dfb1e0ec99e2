"""Looking for a better claim than the agents', within the budget."""

from mea.explainers.kinds import Kind
from mea.explainers.search.base import Search
from mea.explainers.search.boxes import BoxSearch
from mea.explainers.search.columns import ColumnSearch
from mea.explainers.search.spans import SpanSearch
from mea.explainers.search.swaps import SwapSearch
from mea.inputs.case import Case
from mea.inputs.text.case import Text

_SEARCHES = {"table": ColumnSearch, "text": SpanSearch, "image": BoxSearch}


def search_for(case: Case, kind: Kind) -> Search:
    if isinstance(case, Text) and SwapSearch.suits(case, kind):
        return SwapSearch(case, kind)
    return _SEARCHES[case.input_kind](case, kind)  # type: ignore[abstract]
