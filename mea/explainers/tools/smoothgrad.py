"""SmoothGrad, times the distance from the paper's mask so that its sign means for or against."""

from mea.inputs.case import Case
from mea.models.decision import Floats

_NOISE = 0.2  # in standard deviations of the input


def attribute(case: Case) -> Floats:
    import torch
    from captum.attr import NoiseTunnel, Saliency

    view = case.gradients
    assert view is not None
    # Captum draws its noise from torch's global generator for the input's device.
    devices = [view.inputs.device] if view.inputs.is_cuda else []
    with view.running(view.steps), torch.random.fork_rng(devices):
        torch.default_generator.manual_seed(0)
        for device in devices:
            torch.cuda.default_generators[device.index].manual_seed(0)
        slopes = NoiseTunnel(Saliency(view)).attribute(
            view.inputs,
            nt_samples=view.steps,
            nt_samples_batch_size=view.steps_at_once,
            stdevs=_NOISE * view.spread,
            abs=False,
        )
    return view.by_part(slopes * (view.inputs - view.baseline))
