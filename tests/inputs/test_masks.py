import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from mea.inputs.tabular.groups import Group
from mea.inputs.tabular.masker import Masker
from tests.known import agent, case_of, loans, risk

AGENT = agent()
MASKS = st.lists(st.lists(st.booleans(), min_size=8, max_size=8), min_size=1, max_size=6)


@given(MASKS, st.integers(0, 399))
def test_the_papers_mask_puts_typical_values_in_hidden_columns_alone(masks, row):
    data = loans()
    typical = {name: data[name].mean() for name in data if name != "city"}
    typical |= {name: round(typical[name]) for name in ("age", "income")}
    typical["city"] = data.city.mode()[0]
    rendered = case_of(AGENT, row).render(np.array(masks), np.zeros(len(masks), dtype=int))
    hidden = [{n: typical[n] for n, hide in zip(data, mask, strict=True) if hide} for mask in masks]
    expected = pd.DataFrame([data.loc[row].to_dict() | cells for cells in hidden])
    pd.testing.assert_frame_equal(rendered, expected, check_dtype=False)


@given(MASKS, st.sampled_from(["float32", "int16", "bool"]))
def test_columns_of_one_type_are_mixed_by_part_and_keep_their_type(masks, dtype):
    frame = pd.DataFrame(np.random.default_rng(0).integers(0, 3, (7, 9))).astype(dtype)
    parts = [[8, 0], *([name] for name in range(7, 0, -1))]
    groups = [Group(str(at), tuple(names)) for at, names in enumerate(parts)]
    others = np.arange(len(masks))
    expected = frame.iloc[[-1] * len(masks)].reset_index(drop=True)
    for row, part in np.argwhere(masks):
        expected.loc[row, parts[part]] = frame.loc[row, parts[part]]
    mixed = Masker([frame], groups).mixed(np.array(masks), np.full(len(masks), -1), others)
    pd.testing.assert_frame_equal(mixed, expected)


@given(MASKS)
def test_the_cache_changes_no_output(masks):
    case, masks = case_of(AGENT), np.array(masks)
    case.run(case.singles, case.baselines.search)
    for fill, run in zip(
        case.baselines.search, case.run(masks, case.baselines.search), strict=True
    ):
        for column, draw in enumerate(fill.draws[:3]):
            rows = case.render(masks, np.full(len(masks), draw))
            np.testing.assert_allclose(run[:, column, 1], risk(rows))


def test_no_input_is_paid_for_twice():
    case = case_of(AGENT)
    case.run(case.singles, case.baselines.search)
    calls = case.budget.calls
    case.run(case.singles[::-1], case.baselines.search)
    assert case.budget.calls == calls


def test_the_check_uses_rows_that_the_search_never_saw():
    baselines = case_of(AGENT).baselines
    assert not {*baselines.check[1].draws} & {
        *baselines.search[1].draws,
        *baselines.finalists[1].draws,
    }
