"""A request as one plain line, so that a person can see how their question was read."""

from collections.abc import Sequence
from typing import Any

from mea.inputs.dataset import Dataset
from mea.request import Request
from mea.router import Router


def read_out(request: Request, dataset: Dataset) -> str:
    return Router(dataset).reading(request)


def conditions(filters: Sequence[Any], dataset: Dataset) -> str:
    return Router(dataset).conditions(filters)
