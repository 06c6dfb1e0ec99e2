"""Why a regressor's prediction is what it is, on a model whose reasons are known."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import mea
from mea.backbones.scripted import Scripted
from mea.inputs.tabular.background import balanced
from mea.request import Change, Filter
from tests import known

FLATS = known.flats()
RENTS = known.rent(FLATS)
valuer = cache(known.valuer)


def where(feature, op, value):
    return [Filter(on="feature", feature=feature, op=op, value=value)]


def ask(kind="most_responsible", rows=(12,), agent=None, **details):
    answer = (agent or valuer()).explain(kind, rows, **details)
    return answer.findings[0], answer.text


def contributions(row, others=FLATS):
    """What each column adds to the row's rent, against the mean of `others`."""
    own = FLATS.iloc[[row]].iloc[[0] * len(others)].reset_index(drop=True)
    names = ["area", "distance", "age", "city"]
    swapped = (known.rent(own.assign(**{name: others[name].to_numpy()})) for name in names)
    return pd.Series([RENTS[row] - each.mean() for each in swapped], names)


@pytest.mark.parametrize("row", [12, 13, 0, 1, 5, 8])
def test_the_reasons_are_the_known_ones_with_their_known_sizes(row):
    found, _ = ask(rows=[row])
    true = contributions(row) * np.sign(RENTS[row] - RENTS.mean())
    true = true.sort_values(ascending=False)
    reasons = found.principal.parts
    assert known.named(found.principal) == [*true.index[: len(reasons)]]
    assert [part.effect for part in reasons] == pytest.approx([*true[: len(reasons)]], abs=8)
    assert known.named(found)[0] == true.index[0]
    closed = true[: len(reasons)].sum() / abs(RENTS[row] - RENTS.mean())
    assert found.principal.check.score == pytest.approx(min(closed, 1), abs=0.05)


def test_the_answer_is_in_the_targets_units_and_says_how_much_of_the_gap_closes():
    found, text = ask(assumed="high")
    assert text.startswith(
        "The predicted monthly rent for row 12 is **1,380 euros**, 427 euros above the typical "
        "prediction of 953 euros, mainly because of **area** (high at 100;"
    )
    assert "closes the whole gap" in text
    assert found.check.verdict == found.principal.check.verdict == "confirmed"


def test_a_wrong_premise_is_corrected_first():
    _, text = ask(rows=[13], assumed="high")
    assert text.startswith("In fact, the prediction for row 13 is lower than the typical one.")


def test_only_an_unwanted_prediction_has_reasons_that_are_too_high():
    assert "too high at 100" in ask(agent=known.valuer(favourable="low"))[1]
    assert "too high" not in ask(agent=known.valuer(favourable="high"))[1]


def test_what_pushes_the_other_way():
    row = int(FLATS.query("area > 90 and distance > 8 and city == 'York'").index[0])
    for kind, details in (
        ("most_responsible", {"side": "for", "towards": "low"}),
        ("most_responsible", {"side": "against"}),
        ("distinctive", {"against": "high"}),
    ):
        found, text = ask(kind, [row], **details)
        assert text.startswith("What pushes the prediction **down** is **distance**")
        assert found.parts[0].effect == pytest.approx(-contributions(row)["distance"], abs=5)
        assert not {"area", "city"} & {*known.named(found)}


def test_a_typical_prediction_has_no_gap_to_account_for():
    found, text = ask(rows=[int(np.abs(RENTS - RENTS.mean()).argmin())])
    assert found.principal is None
    assert "so there is little to account for" in text
    assert "of the gap" not in text


def test_against_a_group_its_rows_are_the_masks():
    large = FLATS[FLATS.area > 80]
    found, text = ask(versus=where("area", ">", 80))
    assert found.reference == pytest.approx(known.rent(large).mean())
    effects = {part.feature: part.effect for part in found.principal.parts}
    assert effects == pytest.approx(dict(contributions(12, large)[["area", "distance"]]), abs=8)
    assert "above the mean prediction for the rows where area is over 80" in text
    with pytest.raises(mea.MeaError, match="not both"):
        known.agent().explain("most_responsible", [12], versus=where("age", ">", 40))


def test_a_group_is_explained_by_its_mean():
    found, text = ask(rows=[], filters=where("city", "==", "York"))
    assert found.value == pytest.approx(RENTS[FLATS.city == "York"].mean())
    assert known.named(found)[0] == "city"
    assert text.startswith("The mean predicted monthly rent for the 127 rows where city is York")


def test_two_rows_are_told_apart():
    found, text = ask("contrast", [12, 13])
    assert {*known.named(found)} == {"area", "distance"}
    assert "740 euros above the prediction for row 13" in text
    assert "closes **100%** of that gap" in text


def test_what_matters_least_is_what_the_model_does_not_read():
    found, _ = ask("least_responsible")
    assert {*known.named(found)} <= {"floor", "n1", "n2", "n3"}
    assert found.check.verdict == "confirmed"


def test_hiding_and_changing_a_column():
    found, text = ask("mask_effect", features=["area"])
    assert found.check.after == 1380 - 10 * (100 - round(FLATS.area.mean()))
    assert "Hiding **area** lowers it by" in text
    moved = [Change(feature="city", action="set", value="York")]
    assert ask("change_effect", changes=moved)[0].value == 1440


def test_a_sweep_gives_the_models_own_values():
    found, text = ask("sweep", features=["area"])
    assert all(line["output"] == 380 + 10 * line["value"] for line in found.table)
    assert "the prediction never falls" in text


def test_the_largest_error_is_set_against_the_true_value():
    found, _ = ask("misleading", [])
    worst = int(np.abs(FLATS.rent - RENTS).argmax())
    assert (found.row_id, found.reference) == (worst, FLATS.rent[worst])


def test_what_several_errors_share():
    """This model counts floor, and the true rent does not."""
    truth = FLATS.assign(rent=RENTS)
    agent = known.valuer(lambda rows: known.rent(rows) + 40 * rows.floor.to_numpy() ** 2, truth)
    found, text = ask("shared_mistake", [*FLATS.query("floor == 5").index[:3]], agent)
    assert (known.named(found)[0], found.check.verdict) == ("floor", "confirmed")
    assert "what pushes the prediction away from the true value is **floor**" in text
    assert "floor" in ask("shared_mistake", [], agent)[1]


def test_a_large_error_is_set_beside_a_small_one():
    found, text = ask("similar_but_different", [])
    sizes = np.abs(FLATS.rent - RENTS)
    large, small = (sizes[member.row_id] for member in found.members)
    assert large == sizes.max()
    assert small <= sizes.quantile(0.25)
    assert f"**{large:.0f} euros too low**" in text


def test_the_words_behind_a_rating():
    agent = known.reviewer(known.stars, target=None, output="value")
    assert known.named(ask(rows=[0], agent=agent)[0]) == ["awful"]
    assert known.named(ask(rows=[0], agent=agent, towards="high")[0]) == ["fine"]


def test_the_agents_are_asked_which_way_and_their_claim_is_checked():
    backbone = Scripted({"plan": ["shap"]}, {"parts": ["n1"]})
    found, _ = ask(agent=known.valuer(llm=backbone))
    assert found.own_claim.check.verdict == "not found"
    assert known.named(found) == ["area", "distance"]
    for prompt in backbone.prompts:
        assert "prediction of a regressor" in prompt.system
        assert "classifier" not in prompt.system and "decision" not in prompt.system


@pytest.mark.slow
def test_a_real_language_model_explains_a_regressor(small_llm):
    found, _ = ask(agent=known.valuer(llm=small_llm))
    assert found.fallback is None
    assert found.own_claim.parts
    assert known.named(found) == ["area", "distance"]


def test_units_and_names_stay_text():
    agent = known.valuer(descriptions={"rent": "<b>rent</b>, in [x] *each*"})
    for kind in ("most_responsible", "flip", "sufficient", "predict", "model_info"):
        text = agent.explain(kind, [12] if kind != "model_info" else []).text
        assert " <b>" not in text
        assert " [x]" not in text
        assert r"\[x\]" in text


def test_any_run_of_balanced_rows_has_nearly_the_means_of_all():
    order = balanced(FLATS[["area", "distance", "city"]], 360)
    assert len({*order}) == 360
    for run in (order[:24], order[-120:]):
        error = abs(FLATS.area.to_numpy()[run].mean() - FLATS.area.mean())
        assert error < FLATS.area.std() / np.sqrt(len(run)) / 3
