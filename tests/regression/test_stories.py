"""The story of a regressor's prediction, and the check of one that was written elsewhere."""

from functools import cache

import pytest

import mea
from mea.backbones.scripted import Scripted
from tests import known

valuer = cache(known.valuer)
TABLE = [
    {"feature": "size", "shap_value": 300.0, "value": 100, "average": 70},
    {"feature": "distance", "shap_value": -120.0, "value": 9, "average": 5},
    {"feature": "balconies", "shap_value": 40.0, "value": 2, "average": 1},
]
STORIES = [
    "The model predicts a monthly rent of €1,170 for flat 12, above the average of €950. Its size "
    "of 100 raised the rent by €300. The distance of 9 pulled the estimate down by 120 euros, "
    "while the 2 balconies added 40 euros to the prediction.",
    "The predicted rent is 1,170 euros, 220 euros above the typical prediction. The size (100) "
    "pushed the model towards a higher rent. The distance (9) lowered the predicted monthly rent. "
    "Finally, the balconies (2) increased it.",
]


def check(text):
    return mea.check_narrative(text, TABLE, 3, predicts="monthly rent, in euros", prediction=1170)


@pytest.mark.parametrize("story", STORIES)
def test_a_true_story_passes(story):
    report = check(story)
    assert (report.verdict, report.faults, report.doubts) == ("faithful", [], [])


@pytest.mark.parametrize(
    ("story", "old", "new", "kind"),
    [
        (0, "€1,170", "€1,270", "prediction"),
        (0, "€1,170", "$1,170", "prediction"),
        (0, "€950", "€900", "prediction"),
        (0, "above the", "below the", "prediction"),
        (0, "raised", "lowered", "sign"),
        (0, "estimate down", "estimate up", "sign"),
        (0, "€300", "€3,000", "size"),
        (0, "added 40", "added 90", "size"),
        (0, "distance of 9", "distance of 3", "value"),
        (1, "220", "320", "prediction"),
        (1, "higher rent", "lower rent", "sign"),
        (1, "lowered", "raised", "sign"),
        (1, " Finally, the balconies (2) increased it.", "", "omitted"),
    ],
)
def test_a_planted_fault_is_found(story, old, new, kind):
    report = check(STORIES[story].replace(old, new))
    assert report.verdict == "unfaithful"
    assert kind in {fault.kind for fault in report.faults}


@pytest.mark.parametrize(
    ("row", "brief"),
    [
        (12, {}),
        (13, {"reader": "customer"}),
        (3, {"reader": "analyst"}),
        (241, {"length": "short"}),
    ],
)
def test_our_own_story_adds_up_and_is_read_as_faithful(row, brief):
    found = valuer().narrate(row, **brief).findings[0]
    effects = {line["feature"]: line["shap_value"] for line in found.table}
    flats = known.flats()
    assert effects["area"] == pytest.approx(10 * (flats.area[row] - flats.area.mean()), abs=5)
    assert found.story.baseline + sum(effects.values()) == pytest.approx(found.value)
    told = {"predicts": "monthly rent, in euros", "typical": found.quantity.typical}
    report = mea.check_narrative(found.story.text, found.table, prediction=found.value, **told)
    assert report.verdict == "faithful", report


def test_a_low_prediction_has_what_lowers_it_as_its_main_reason():
    text = valuer().narrate(13, features=2).findings[0].story.text
    assert text.startswith("The predicted monthly rent for row 13 is 640 euros, against a typical")
    assert "The main reason was the column “area”" in text
    assert "lowered the prediction by 19" in text


def test_a_language_models_false_direction_is_not_delivered():
    opening = "The predicted [target] is [prediction]."
    true, false = (
        {"story": f"{opening} [name 1], at [value 1], {verb} the prediction by [size 1]."}
        for verb in ("raised", "lowered")
    )
    story = (
        known.valuer(llm=Scripted(false, true, writes=True))
        .narrate(12, features=1)
        .findings[0]
        .story
    )
    assert [each.report.verdict for each in story.rounds] == ["unfaithful", "faithful"]
    assert story.author == "backbone"
    assert story.text.startswith("The predicted monthly rent is 1,380 euros.")


@pytest.mark.slow
def test_a_real_language_model_tells_the_story(small_llm):
    story = known.valuer(llm=small_llm).narrate(12, features=2, length="short").findings[0].story
    assert (story.author, story.report.verdict) == ("held", "faithful")
    assert "1,380 euros" in story.text
