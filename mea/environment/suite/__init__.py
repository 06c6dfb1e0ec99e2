"""The paper's pairs of data and model, and three with a planted shortcut.

docs/benchmarks.md gives the data folder's layout. Each model is trained once and cached.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from mea.agent import Agent
from mea.environment.suite import images, tables, texts
from mea.errors import unknown
from mea.request import Request
from mea.results import InputKind

_TABNET = "A small TabNet of three steps, with no pretraining."
_SNLI = "Trained on 11,508 pairs and not on the full training set."
_IMDB = "Trained on 15,000 reviews, and reads their first 256 tokens."
_HEAD = "A linear head on the frozen network"
_DINO = f"DINOv2-small stands in for DenseNet-201. {_HEAD}"


@dataclass(frozen=True)
class Pair:
    input_kind: InputKind
    arguments: Callable[[Path], dict[str, Any]]
    """For an `Agent`, given the data folder. The data is rows that the model was not trained on."""
    differs: str = ""
    """From the paper's pair."""
    unseen: bool = False
    """The agents are never trained on it."""
    planted: Request | None = None
    """Points to the shortcut."""


PAIRS = {
    "adult-mlp": Pair("table", partial(tables.pair, "Adult", "mlp")),
    "adult-tabnet": Pair("table", partial(tables.pair, "Adult", "tabnet"), _TABNET),
    "cancer-mlp": Pair("table", partial(tables.pair, "Breast Cancer", "mlp")),
    "cancer-tabnet": Pair("table", partial(tables.pair, "Breast Cancer", "tabnet"), _TABNET),
    "imdb-mlp": Pair("text", partial(texts.pair, "imdb", "mlp"), _IMDB),
    "imdb-cnn": Pair("text", partial(texts.pair, "imdb", "cnn"), _IMDB),
    "snli-mlp": Pair("text", partial(texts.pair, "snli", "mlp"), _SNLI),
    "snli-cnn": Pair("text", partial(texts.pair, "snli", "cnn"), _SNLI),
    "stl10-resnet": Pair(
        "image", partial(images.pair, "stl10", images.RESNET, 112), f"{_HEAD}, at 112 pixels."
    ),
    "stl10-dino": Pair(
        "image", partial(images.pair, "stl10", images.DINO, 112), f"{_DINO}, at 112 pixels."
    ),
    "cub-resnet": Pair(
        "image", partial(images.pair, "cub20", images.RESNET, 140), f"{_HEAD}, at 140 pixels."
    ),
    "cub-dino": Pair(
        "image", partial(images.pair, "cub20", images.DINO, 140), f"{_DINO}, at 140 pixels."
    ),
    "credit-mlp": Pair("table", partial(tables.pair, "German Credit", "deep"), unseen=True),
    "yelp-bert": Pair("text", texts.bert, f"{_HEAD}. The texts are single sentences.", True),
    "cifar10-resnet": Pair(
        "image",
        partial(images.pair, "cifar10", images.SMALL_RESNET, 112),
        f"{_HEAD}, at 112 pixels.",
        unseen=True,
    ),
    "adult-planted": Pair("table", tables.planted, planted=Request(features=[tables.FLAG])),
    "yelp-planted": Pair(
        "text", texts.planted, "Not in the paper.", planted=Request(words=[texts.GIVE_AWAY])
    ),
    "stl10-planted": Pair(
        "image", images.planted, "Not in the paper.", planted=Request(box=images.WATERMARK)
    ),
}


def open_pair(name: str, folder: Path) -> Agent:
    if name not in PAIRS:
        raise unknown("pair", name, PAIRS)
    return Agent(**PAIRS[name].arguments(Path(folder)), llm="none")
