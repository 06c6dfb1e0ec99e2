"""Integrated Gradients, from the paper's mask to the input."""

from mea.inputs.case import Case
from mea.models.decision import Floats


def attribute(case: Case) -> Floats:
    from captum.attr import IntegratedGradients

    view = case.gradients
    assert view is not None
    with view.running(view.steps):
        cells = IntegratedGradients(view).attribute(
            view.inputs, view.baseline, n_steps=view.steps, internal_batch_size=view.steps_at_once
        )
    return view.by_part(cells)
