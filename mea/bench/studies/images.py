"""Q1 for ResNet-50 on ImageNet photos, against the quarter square with the most Grad-CAM."""

from collections.abc import Iterator
from pathlib import Path

from mea.agent import Agent
from mea.bench.studies.measuring import checked, figures, summary
from mea.bench.studies.models import RESNET
from mea.environment.measuring import peak_gigabytes, timed
from mea.explainers.tools import TOOLS, ToolFailed
from mea.inputs.image.case import Picture
from mea.models.budget import Budget
from mea.results import Record

ITEMS = 40


def run(folder: Path, items: int) -> str:
    return summary(_records(folder, items))


def _records(folder: Path, items: int) -> Iterator[Record]:
    agent = Agent(RESNET, folder / "vision/imagenet_sample/labels.csv", llm="none")
    *rows, warm_up = agent.dataset.shuffled[::-1][: items + 1].tolist()
    agent.explain("mask_effect", [warm_up])
    for row in rows:
        answer, seconds = timed(agent.explain, "most_responsible", [row])
        case = agent.dataset.case(row, Budget(agent.dataset.limits))
        assert isinstance(case, Picture)
        try:
            found, cam_seconds = timed(TOOLS["grad_cam"].run, case)
        except ToolFailed:
            continue
        square = case.grid.cells(case.grid.ranked(found.weights, case.grid.shapes[:1])[0])
        yield (
            {"pair": "ImageNet photos, ResNet-50"}
            | figures("MEA", answer.findings[0].check, seconds)
            | figures("Grad-CAM", checked(case, square), cam_seconds)
            | {"peak GB": peak_gigabytes()}
        )
