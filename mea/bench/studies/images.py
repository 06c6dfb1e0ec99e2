"""Q1 for ResNet-50 on ImageNet photos, against the quarter square with the most Grad-CAM."""

from collections.abc import Iterator
from pathlib import Path

from mea.agent import Agent
from mea.bench.studies.measuring import UNHURRIED, checked, cpu_timed, figures, ratio, summary
from mea.bench.studies.models import RESNET
from mea.environment.measuring import peak_gigabytes
from mea.explainers.tools import TOOLS, ToolFailed
from mea.inputs.image.case import Picture
from mea.models.budget import Budget
from mea.results import Record

ITEMS = 40


def run(folder: Path, items: int) -> str:
    records = list(_records(folder, items))
    notes = "Seconds are CPU seconds. A pass that records gradients counts as two."
    return "\n\n".join([summary(records), ratio(records, "strict", "MEA", "Grad-CAM"), notes])


def _records(folder: Path, items: int) -> Iterator[Record]:
    import torch

    photos = folder / "vision/imagenet_sample/labels.csv"
    agent = Agent(RESNET, photos, llm="none", limits=UNHURRIED)
    # Counted at the network itself, so that no pass can go round the budget unseen.
    passes: list[int] = []
    network = agent.dataset.classifier.adapter.network
    assert network is not None
    network.module.register_forward_pre_hook(
        lambda _, given: passes.append(len(given[0]) * (2 if torch.is_grad_enabled() else 1))
    )
    *rows, warm_up = agent.dataset.shuffled[::-1][: items + 1].tolist()
    agent.explain("mask_effect", [warm_up])
    for row in rows:
        passes.clear()
        answer, seconds = cpu_timed(agent.explain, "most_responsible", [row])
        spent = sum(passes)
        case = agent.dataset.case(row, Budget(agent.dataset.limits))
        assert isinstance(case, Picture)
        try:
            found, cam_seconds = cpu_timed(TOOLS["grad_cam"].run, case)
        except ToolFailed:
            continue
        square = case.grid.cells(case.grid.ranked(found.weights, case.grid.shapes[:1])[0])
        yield (
            {"pair": "ImageNet photos, ResNet-50"}
            | figures("MEA", answer.findings[0].check, seconds)
            | figures("Grad-CAM", checked(case, square), cam_seconds)
            | {"MEA passes": spent, "peak GB": peak_gigabytes()}
        )
