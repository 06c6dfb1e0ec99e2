from dataclasses import dataclass, replace

import numpy as np
import pytest

from mea.agents.pipeline import ExplanationPipeline
from mea.explainers.counterfactuals import counterfactual_search
from mea.explainers.kinds import KINDS
from mea.explainers.search import search_for
from mea.models.target import ClassTarget, Target
from mea.results import Outcome
from tests.known import agent, case_of, loans, named, risk


@dataclass(frozen=True)
class Number(Target):
    """The last output against a baseline. It knows nothing of classes."""

    before: np.ndarray
    baseline: float
    name, rival_name, effect_unit = "this number", "the baseline", "score"

    def value(self, outputs):
        return outputs[..., -1]

    scaled = additive = differentiable = value

    def bounded(self, outputs):
        return (self.value(outputs) - self.baseline) / (self.value(self.before) - self.baseline)

    gap = bounded

    def is_large(self, change):
        return change >= 0.03

    def is_noise(self, fall):
        return np.zeros_like(fall, dtype=bool)

    def is_changed(self, outputs):
        return self.bounded(outputs) <= 0

    is_overtaken = is_reached = is_changed

    def progress(self, outputs):
        return -self.bounded(outputs)

    gain = Target.fall

    def reversed(self):
        raise NotImplementedError

    def against(self, rival):
        return replace(self, baseline=rival)

    def describe(self):
        return {}

    def outcome(self, outputs, edits=()):
        return Outcome(edits=list(edits), predicted=f"{self.value(outputs)}", outputs={})


def about_a_number(baseline):
    case = case_of(agent())
    case.target = Number(case.before, baseline)
    return case


def test_a_number_is_explained_by_the_same_tools_search_and_check():
    pipeline = ExplanationPipeline(None)
    most = pipeline.find(search_for(about_a_number(0.5), KINDS["most_responsible"]))
    assert (named(most), most.check.verdict) == (["debt", "income"], "confirmed")
    assert most.check.score > 0.9
    least = pipeline.find(search_for(about_a_number(0.5), KINDS["least_responsible"]))
    assert not {"debt", "income", "age"} & {*named(least)}


def test_a_number_is_brought_to_its_goal_by_the_same_counterfactuals():
    option = ExplanationPipeline(None).find(counterfactual_search(about_a_number(0.8))).options[0]
    assert 0.78 < risk(loans().loc[[12]].assign(**option))[0] <= 0.8


def test_a_case_is_aimed_at_any_class_but_its_own():
    def bands(rows):
        return np.digitize(rows.debt, [15, 22])

    case = case_of(agent(bands, class_names={0: "low", 1: "middle", 2: "high"}))
    assert (case.aim(1).target.name, case.target.rival_name) == ("high", "middle")
    assert case.aim(2).target.rival_name == "middle"


@pytest.mark.parametrize(("noise", "counts"), [(0.0, True), (0.02, False)])
def test_nothing_within_the_models_noise_counts(noise, counts):
    classifier = agent(threshold=0.04).dataset.classifier
    classifier.noise = noise
    target = ClassTarget.of(classifier, np.array([0.955, 0.045]))
    after = np.array([0.97, 0.03])
    assert target.is_real(target.fall(after)) == counts
    assert target.is_reached(after) == counts
