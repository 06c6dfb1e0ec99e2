import numpy as np
import pytest

from mea.models.target import ClassTarget
from tests.known import agent, case_of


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
