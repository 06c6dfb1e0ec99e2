"""Looking for a better claim than the agents', within the budget."""

from mea.explainers.kinds import Kind
from mea.explainers.search.base import Search
from mea.explainers.search.boxes import BoxSearch
from mea.explainers.search.columns import ColumnSearch
from mea.explainers.search.spans import SpanSearch
from mea.inputs.case import Case

_SEARCHES = {"table": ColumnSearch, "text": SpanSearch, "image": BoxSearch}


def search_for(case: Case, kind: Kind) -> Search:
    return _SEARCHES[case.input_kind](case, kind)  # type: ignore[abstract]
