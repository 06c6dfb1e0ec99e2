"""Training the suite's models, once."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from platformdirs import user_cache_path
from torch import nn
from tqdm.auto import tqdm

from mea.models.network import Network

_VERSION = 1  # raise it when a recipe changes
_BATCH = 64


def cache_folder() -> Path:
    return user_cache_path("mea", ensure_exists=True) / f"suite-{_VERSION}"


def cached(name: str, data: pd.DataFrame, module: nn.Module, train: Callable[[], None]) -> None:
    """Give `module` the weights that `train` would. Other data gets other weights."""
    digest = hashlib.sha256(pd.util.hash_pandas_object(data).to_numpy()).hexdigest()[:12]
    file = cache_folder() / f"{name}-{digest}.pt"
    if not file.is_file():
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)
            for layer in module.modules():
                getattr(layer, "reset_parameters", lambda: None)()
            train()
        file.parent.mkdir(exist_ok=True)
        torch.save(module.state_dict(), partial := file.with_suffix(".partial"))
        partial.replace(file)
    module.load_state_dict(torch.load(file, weights_only=True))
    module.eval()


def descend(
    module: nn.Module,
    batch: Callable[[np.ndarray], Any],
    labels: pd.Series,
    epochs: int,
    rate: float,
) -> None:
    """`batch` gives the module's input for the rows at some positions."""
    targets = torch.tensor(pd.factorize(labels, sort=True)[0])
    optimiser = torch.optim.AdamW(module.train().parameters(), rate, fused=True)
    steps = [rows for _ in range(epochs) for rows in torch.randperm(len(targets)).split(_BATCH)]
    for rows in tqdm([rows for rows in steps if len(rows) > 1], "Training", leave=False):
        inputs = batch(rows.numpy())
        logits = module(**inputs) if isinstance(inputs, Mapping) else module(inputs)
        optimiser.zero_grad()
        nn.functional.cross_entropy(logits, targets[rows]).backward()
        optimiser.step()


def with_head(
    name: str,
    model: Any,
    encode: Callable[[Sequence[Any]], Any],
    inputs: pd.Series,
    labels: pd.Series,
) -> Any:
    """A pretrained transformers model, with its last layer fitted to these labels."""
    from sklearn.linear_model import LogisticRegression

    head = [layer for layer in model.modules() if isinstance(layer, nn.Linear)][-1]

    def train() -> None:
        network = Network(model)
        network.encode = encode
        starts = tqdm(range(0, len(inputs), 32), "Training", leave=False)
        hidden = np.vstack([network.last_hidden(list(inputs.iloc[at : at + 32])) for at in starts])
        scale = hidden.std()
        fitted = LogisticRegression(C=0.05, max_iter=500).fit(hidden / scale, labels)
        weights, biases = fitted.coef_ / scale, fitted.intercept_
        if len(weights) == 1:
            weights, biases = np.vstack([-weights, weights]) / 2, np.append(-biases, biases) / 2
        head.load_state_dict({"weight": torch.tensor(weights), "bias": torch.tensor(biases)})

    cached(name, pd.concat([inputs.astype(str), labels], axis=1), head, train)
    return model.eval()


def pretrained(auto: Any, name: str, labels: pd.Series) -> Any:
    """With a new last layer, for these classes."""
    import transformers

    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()  # It would warn that the new layer is untrained.
    try:
        classes = dict(enumerate(sorted(labels.unique())))
        return auto.from_pretrained(name, id2label=classes, ignore_mismatched_sizes=True)
    finally:
        transformers.logging.set_verbosity(verbosity)
