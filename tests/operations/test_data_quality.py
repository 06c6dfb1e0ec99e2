import numpy as np
import pandas as pd

from mea.operations.data_quality import Quality
from tests import known


def quality(data, **details):
    return Quality.of(
        known.agent(data=data, target="y").explain("data_quality", **details).findings[0]
    )


def test_each_planted_problem_is_counted():
    data = known.loans(100)
    data = data.assign(y=known.declined(data), country="UK")
    data.loc[:29, "n1"], data.loc[40, "n2"], data.loc[50, "city"] = np.nan, np.inf, "york "
    worst = known.risk(data)[10:].argmax() + 10
    data.loc[worst, "y"] = 0
    found = quality(pd.concat([data, data[:10]], ignore_index=True))
    assert {(each.fault, each.column): each.rate.events for each in found.problems} == {
        ("missing", "n1"): 40,
        ("infinite", "n2"): 1,
        ("constant", "country"): 110,
        ("spellings", "city"): pd.concat([data, data[:10]])["city"].isin(["York", "york "]).sum(),
        ("duplicates", None): 10,
    }
    assert len(found.flags()) == 5
    assert [line.row for line in found.lines] == [worst]


def test_repeats_that_coarse_columns_make_inevitable_raise_no_flag():
    data = (known.loans()[["debt", "income", "age"]] / 10).round() * 10
    found = quality(data.assign(y=known.declined(data)))
    assert [each.fault for each in found.problems] == ["duplicates"] and not found.flags()
