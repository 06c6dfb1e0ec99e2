"""SmoothGrad, times the distance from the paper's mask so that its sign means for or against."""

from mea.models.case import Case
from mea.models.decision import Floats

_NOISE = 0.2  # in standard deviations of the input


def weigh(case: Case) -> Floats:
    import torch
    from captum.attr import NoiseTunnel, Saliency

    view = case.gradients()
    assert view is not None
    # Captum draws its noise from torch's global generator for the CPU.
    with view.running(case.budget, view.steps), torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        slopes = NoiseTunnel(Saliency(view)).attribute(
            view.inputs, nt_samples=view.steps, stdevs=_NOISE, abs=False
        )
    return view.by_part(slopes * (view.inputs - view.baseline))
