"""Many rows of a table as one `Case`, whose output is the mean of theirs."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mea.inputs.case import Baseline, Baselines, Masks
from mea.inputs.tabular.background import Background, typical_row
from mea.inputs.tabular.case import Columns, Row, TableSource
from mea.inputs.tabular.masker import Masker
from mea.models.budget import Budget
from mea.models.decision import Floats

_SEARCH, _FINALISTS, _CHECK = 24, 100, 400
_FEWEST_PAIRS = 100  # a few rows are each paired with several others


class Cohort(Columns):
    """A draw is one of the rows, paired with the typical row or with a real one.

    Where there are enough, the check has rows that the search never saw.
    """

    def __init__(
        self, table: TableSource, rows: pd.DataFrame, background: Background, budget: Budget
    ) -> None:
        super().__init__(table, budget, None)
        self.table, self.background = table, background
        average = typical_row(rows, table.groups, table.schema.encoded)
        self._average = Row(table, average, background, budget)
        self.parts = self._average.parts
        room = max(8, min(self.affordable, table.most_rows) // (2 * len(self.parts) + 8))
        check, finalists = min(room, _CHECK), min(room, _FINALISTS)
        self.rows = rows.head(check + finalists)
        if len(self.rows) < check + finalists:  # the same rows, paired anew
            check = len(self.rows) * max(1, min(room, _FEWEST_PAIRS) // len(self.rows))
        pairs = finalists + check
        self._own = np.tile(np.arange(pairs) % len(self.rows), 2)
        real = len(self.rows) + 1 + np.arange(pairs) % len(background.donors)
        self._other = np.concatenate([np.full(pairs, len(self.rows)), real])
        donors = background.donors.sample(frac=1, random_state=0)  # or a row could meet itself
        self._masker = Masker([self.rows, background.typical, donors], table.groups)
        codes = self._masker.codes
        self.changes = codes[self._own] != codes[self._other]

        def baselines(start: int, stop: int) -> tuple[Baseline, ...]:
            second = range(pairs + start, pairs + stop)
            return Baseline("paper", range(start, stop)), Baseline("second", second)

        self.baselines = Baselines(
            baselines(0, min(room, _SEARCH)), baselines(0, finalists), baselines(finalists, pairs)
        )

    def render(self, masks: Masks, draws: NDArray[np.intp]) -> Any:
        return self.table.for_model(self._masker.mixed(masks, self._own[draws], self._other[draws]))

    def with_real_values(self, masks: Masks) -> tuple[Floats, Floats]:
        """The check's rows as they are (draws by classes), and under each mask."""
        run = super().run(np.vstack([self.masks([()]), masks]), self.baselines.check[1:])[0]
        return run[0], run[1:]

    @cached_property
    def before(self) -> Floats:
        return self.with_real_values(self.singles[:0])[0].mean(0)

    def run(self, masks: Masks, baselines: Sequence[Baseline]) -> list[Floats]:
        """Each draw as a change from its own row, added to the mean, so that stages compare."""
        runs = super().run(np.vstack([self.masks([()]), masks]), baselines)
        return [run[1:] - run[0] + self.before for run in runs]

    def standing_out(self) -> Floats:
        return self._average.standing_out()

    @cached_property
    def _origins(self) -> NDArray[np.intp]:
        return self._own
