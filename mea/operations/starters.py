from mea.inputs.dataset import Dataset
from mea.operations import examples


def starters(dataset: Dataset) -> list[str]:
    return [choice.label for choice in examples.starters(dataset)]
