"""Checking a narrative that was written elsewhere."""

from collections.abc import Mapping, Sequence
from typing import Any

from mea.agents.narrative.brief import Brief, clamped, require_text
from mea.agents.narrative.evaluator import Evaluator
from mea.agents.narrative.facts import HIGHER, Facts, Feature, features_of, is_number
from mea.agents.narrative.speaker import Speaker
from mea.backbones import choose_backbone
from mea.backbones.protocol import Backbone
from mea.errors import MeaError
from mea.limits import Limits
from mea.progress import Progress
from mea.quantity import Quantity, read_description
from mea.story import Report


def check_narrative(
    text: str,
    table: Any,
    features: int = 4,
    descriptions: Mapping[str, str] | None = None,
    positive_class: str = "the positive class",
    predicted: str | int | None = None,
    probability: float | None = None,
    llm: str | Backbone | Sequence[str | Backbone] = "none",
    llm_base_url: str | None = None,
    *,
    predicts: str | None = None,
    prediction: float | None = None,
    typical: float | None = None,
) -> Report:
    """Check that a narrative tells its table's largest effects truly, and return a `Report`.

    See docs/narratives.md#checking-someone-elses-story.

    Args:
        text: The narrative, in English.
        table: A list of dicts, or a DataFrame, of `feature`, `shap_value`, `value` and `average`.
            Its signs point towards `positive_class` or, for a regressor, up.
        features: How many of the largest effects the narrative should tell.
        descriptions: What each feature means, with the synonyms that your writers use.
        positive_class: The name of the class that the table's signs point towards.
        predicted: The predicted class's name, or 1 for the positive class and 0 for the other.
        probability: The probability of `positive_class`, whichever class was predicted.
        llm: A language model, or a list of them that vote, to read what the rules cannot. Rules
            always check the numbers.
        llm_base_url: The address of your own server for `llm`.
        predicts: For a regressor, what it predicts, as in "monthly rent, in euros".
        prediction: A regressor's prediction.
        typical: A regressor's typical prediction. By default it is `prediction` less the sum of the
            table.
    """
    require_text(text, "narrative")
    count, positive = Brief(features=features).features, str(positive_class)
    if probability is not None and not (is_number(probability) and 0 <= probability <= 1):
        raise MeaError(f"probability is {probability!r}, but should lie between 0 and 1.")
    decided, others = _decided(predicted, positive)
    rows = features_of(table, descriptions)
    facts = Facts(rows, count, positive, others, decided, probability)
    if predicts is not None or prediction is not None:
        if predicted is not None or probability is not None:
            raise MeaError("predicted and probability are for a classifier. Give only prediction.")
        facts = _of_a_regressor(rows, count, predicts, prediction, typical)
    names = llm if isinstance(llm, list | tuple) else [llm]
    backbones = [choose_backbone(name, llm_base_url) for name in names]  # type: ignore[arg-type]
    extractors = [Speaker(backbone, Progress(), Limits()) for backbone in backbones if backbone]
    report = Evaluator(facts, extractors).check(text)
    report.notes += clamped(facts)
    return report


def _of_a_regressor(
    features: list[Feature],
    count: int,
    predicts: str | None,
    prediction: float | None,
    typical: float | None,
) -> Facts:
    for name, value in (("prediction", prediction), ("typical", typical)):
        if value is not None and not is_number(value):
            raise MeaError(f"{name} is {value!r}, but should be a finite number.")
    baseline = (prediction or 0) - sum(feature.shap for feature in features)
    label, units = read_description("value", predicts)
    quantity = Quantity(
        name=label,
        label=label,
        units=units,
        typical=baseline if typical is None else typical,
        spread=abs(features[0].shap) or 1,
        rows=0,
    )
    return Facts(features, count, HIGHER, output=prediction, unit="value", quantity=quantity)


def _decided(predicted: object, positive: str) -> tuple[str | None, list[str]]:
    """The decided class's name, and the names of the other classes that this gives away."""
    if predicted is None:
        return None, []
    if str(predicted).casefold() == positive.casefold():
        return positive, []
    if not isinstance(predicted, str) and predicted in (0, 1) and positive not in ("0", "1"):
        return (positive if predicted else f"not {positive}"), []
    return str(predicted), [str(predicted)]
