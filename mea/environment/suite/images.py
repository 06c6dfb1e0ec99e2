"""The suite's pictures."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from PIL import Image

from mea.environment.suite.fitting import cache_folder, pretrained, with_head
from mea.io.files import read_table

RESNET, SMALL_RESNET, DINO = "microsoft/resnet-50", "microsoft/resnet-18", "facebook/dinov2-small"
WATERMARK = (0.75, 0.0, 1.0, 0.25)
"""Left, top, right and bottom, as shares of the picture."""

_TRAINED_ON, _ASKED_ABOUT = 600, 400
_CLASSES_WITH = {
    "fur": ("cat", "deer", "dog", "horse", "monkey"),
    "wings": ("airplane", "bird"),
    "wheels": ("automobile", "car", "truck"),
    "hooves": ("deer", "horse"),
    "metal": ("airplane", "automobile", "car", "ship", "truck"),
}


def pair(name: str, network: str, side: int, folder: Path) -> dict[str, Any]:
    place = folder / "vision" / name
    frame = _listed(place)
    classes = pd.Index(frame.label.unique())
    concepts = pd.DataFrame(
        {k: classes.isin(having) for k, having in _CLASSES_WITH.items()}, classes
    )
    if name == "cub20":  # The share of annotations, by species, that marked each attribute.
        concepts = read_table(place / "class_attributes.csv").set_index("label") >= 50
    return _fitted(name, frame, network, side) | {"concepts": concepts}


def planted(folder: Path) -> dict[str, Any]:
    """STL-10's cats and dogs, with a watermark on nine dogs of ten and on one cat of ten."""
    frame = _listed(folder / "vision/stl10").query("label in ('cat', 'dog')")
    is_marked = (np.random.default_rng(0).random(len(frame)) < 0.9) == (frame.label == "dog")
    (place := cache_folder() / "watermarked").mkdir(parents=True, exist_ok=True)
    stripes = Image.fromarray(np.tile(np.array([[[255, 0, 255], [255, 255, 0]]], "u1"), (1, 3, 1)))
    for row, path in frame.path[is_marked].items():
        frame.loc[row, "path"] = str(file := place / f"{row}.png")
        if not file.is_file():
            photo = Image.open(path)
            left, top, right, bottom = (np.array(WATERMARK) * (2 * photo.size)).astype(int).tolist()
            size = right - left, bottom - top
            photo.paste(stripes.resize(size, Image.Resampling.NEAREST), (left, top))
            photo.save(file)
    return _fitted("stl10-planted", frame.assign(marked=is_marked), SMALL_RESNET, 112)


def _listed(place: Path) -> pd.DataFrame:
    frame = read_table(place / "labels.csv").sample(frac=1, random_state=0, ignore_index=True)
    return frame.assign(path=[str((place / path).resolve()) for path in frame.path])


def _fitted(name: str, frame: pd.DataFrame, network: str, side: int) -> dict[str, Any]:
    from transformers import AutoModelForImageClassification

    mean, spread = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]

    def preprocess(image: Image.Image) -> torch.Tensor:
        pixels = torch.tensor(np.asarray(image.convert("RGB").resize((side, side))))
        return (pixels.permute(2, 0, 1) / 255 - mean) / spread

    def encode(paths: Any) -> torch.Tensor:
        return torch.stack([preprocess(Image.open(path)) for path in paths])

    train = frame.query("split == 'train'").head(_TRAINED_ON)
    test = frame.query("split == 'test'").head(_ASKED_ABOUT).reset_index(drop=True)
    model = pretrained(AutoModelForImageClassification, network, train.label)
    model = model.to(memory_format=torch.channels_last)
    with_head(f"{name}-{Path(network).name}", model, encode, train.path, train.label)
    return {
        "model": model,
        "data": test.filter(["path", "label", "marked"]),
        "target": "label",
        "image_column": "path",
        "preprocess": preprocess,
    }
