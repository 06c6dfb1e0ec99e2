"""LIME's local linear model, fitted over masks."""

import numpy as np

from mea.explainers.tools.sampling import by_part, can_sample, output, samples
from mea.inputs.case import Case
from mea.models.decision import Floats

applies = can_sample

_WIDTH = 0.5  # of the kernel, as a share of the parts hidden


def attribute(case: Case) -> Floats:
    from lime.lime_base import LimeBase

    random, parts = np.random.default_rng(0), len(case.units)
    masks = random.random((samples(case), parts)) < random.random((samples(case), 1))
    masks[0] = False  # lime takes the first sample to be the input itself
    lime = LimeBase(lambda distance: np.exp(-((distance / _WIDTH) ** 2)), random_state=0)
    _, weights, _, _ = lime.explain_instance_with_data(
        (~masks).astype(float),
        output(case, masks)[:, None],
        masks.mean(1),
        label=0,
        num_features=parts,
        feature_selection="none",
    )
    return by_part(case, np.array([weight for _, weight in sorted(weights)]))
