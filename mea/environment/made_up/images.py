"""Pictures of coloured shapes among clutter, and a small convolutional network."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import torch
from PIL import Image, ImageDraw
from torch import nn

from mea.environment.suite.fitting import cache_folder, cached, descend

_SIDE = 32
_TRAINED_ON, _ASKED_ABOUT = 900, 300


def pair(seed: int) -> dict[str, Any]:
    random, classes = np.random.default_rng(seed), 3 + seed
    colours = random.integers(256, size=(classes, 2, 3))
    labels = random.integers(classes, size=_TRAINED_ON + _ASKED_ABOUT)
    pictures = [_picture(random, colours, label) for label in labels]
    (folder := cache_folder() / f"made-up-{seed}").mkdir(parents=True, exist_ok=True)
    paths = [str(folder / f"{at}.png") for at in range(_ASKED_ABOUT)]
    for picture, path in zip(pictures[_TRAINED_ON:], paths, strict=True):
        picture.save(path)

    names = pd.Series([f"class {label}" for label in labels])
    model, inputs = _network(classes), torch.stack([*map(_preprocess, pictures)])
    taught = names[:_TRAINED_ON]
    cached(
        "made-up-image",
        taught.to_frame(),
        model,
        lambda: descend(model, inputs.__getitem__, taught, 6, 0.01),
    )
    return {
        "model": model,
        "data": pd.DataFrame({"path": paths, "label": names[_TRAINED_ON:].to_numpy()}),
        "image_column": "path",
        "preprocess": _preprocess,
    }


def _picture(random: np.random.Generator, colours: np.ndarray, label: int) -> Image.Image:
    """Each class has its two colours and its shape. Smaller shapes of any class get in the way."""
    ground = random.integers(60, 200, size=(3, 3, 3), dtype=np.uint8)
    picture = Image.fromarray(ground).resize((_SIDE, _SIDE), Image.Resampling.BICUBIC)
    draw = ImageDraw.Draw(picture)
    clutter = [(each, random.integers(3, 7)) for each in random.integers(len(colours), size=3)]
    for shown, radius in [*clutter, (label, random.integers(6, 12))]:
        centre = random.integers(radius // 2, _SIDE - radius // 2, size=2).tolist()
        fill, outline = (colours[shown] + random.normal(0, 30, (2, 3))).clip(0, 255).astype(int)
        circle, turn = (*centre, int(radius)), int(random.integers(360))
        draw.regular_polygon(circle, 3 + int(shown), turn, tuple(fill), tuple(outline))
    return picture


def _preprocess(picture: Image.Image) -> torch.Tensor:
    return torch.tensor(np.asarray(picture.convert("RGB"))).permute(2, 0, 1) / 64 - 2


def _network(classes: int) -> nn.Module:
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise((3, 12, 24, 32)):
        layers += [nn.Conv2d(inputs, outputs, 3, 2, 1), nn.BatchNorm2d(outputs), nn.ReLU()]
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(32, classes))
