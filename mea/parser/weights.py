"""Finding the parser's base model, and loading and saving our own weights on top of it."""

import json
import os
import threading
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mea.errors import MeaError, cause

if TYPE_CHECKING:
    from torch import Tensor

    from mea.parser.linker import Linker
    from mea.parser.tagger import Tagger

BASE = "sentence-transformers/all-MiniLM-L12-v2"
FILES = ("config.json", "tokenizer.json", "model.safetensors")
SHIPPED = Path(__file__).with_name("parser.safetensors")
FOLDER_VARIABLE = "MEA_PARSER_BASE"

_loading = threading.Lock()


@dataclass(frozen=True)
class Weights:
    tagger: "Tagger"
    linker: "Linker"
    threshold: float
    """The confidence below which it asks back, as set on held-out questions."""
    base_sum: float
    """Tells the base model that they were trained on from any other."""


def base_folder(named: str | os.PathLike[str] | None = None) -> Path:
    """The folder that was named, or else the hub's cache, after a download if it needs one."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if named := named or os.environ.get(FOLDER_VARIABLE):
        return Path(named).expanduser()
    files = [try_to_load_from_cache(BASE, name) for name in FILES]
    if not all(isinstance(file, str) for file in files):
        files = [hf_hub_download(BASE, name) for name in FILES]
    return Path(str(files[0])).parent


def load(named: str | os.PathLike[str] | None = None, file: Path = SHIPPED) -> Weights:
    """Once for each process, and again only after a failure."""
    try:
        with _loading:
            return _load(base_folder(named), file)
    except Exception as error:  # The hub, safetensors and tokenizers each have their own.
        raise MeaError(
            f"Questions cannot be read, because the parser's base model ({BASE}, 130 MB) could not "
            "be loaded. Run `mea download` with a connection. For a machine without one, run "
            f"`mea download --to FOLDER` elsewhere, copy the folder, and name its `parser` "
            f"subfolder in parser_base or {FOLDER_VARIABLE}.",
            private=cause(error),
        ) from error


@cache
def _load(folder: Path, file: Path) -> Weights:
    import torch

    from mea.parser.encoder import Base, Unfilled
    from mea.parser.linker import Linker
    from mea.parser.tagger import Tagger

    base = Base(folder)
    about, tensors = read(file)
    if abs(base.checksum - about["base_sum"]) > 1e-3 * abs(about["base_sum"]):
        raise ValueError(f"{folder} holds another model")
    with torch.device("meta"), Unfilled():  # so that the user's random state is not drawn on
        tagger, linker = Tagger(base, about["operations"]), Linker(base)
    torch.nn.ModuleDict({"tagger": tagger, "linker": linker}).load_state_dict(tensors, assign=True)
    return Weights(tagger.eval(), linker.eval(), about["threshold"], about["base_sum"])


def read(file: Path) -> tuple[dict[str, Any], dict[str, "Tensor"]]:
    from safetensors import safe_open

    with safe_open(file, "pt") as stored:
        tensors = {name: stored.get_tensor(name).float() for name in stored.keys()}  # noqa: SIM118
        return json.loads(stored.metadata()["parser"]), tensors


def save(weights: Weights, file: Path) -> None:
    import torch
    from safetensors.torch import save_file

    both = torch.nn.ModuleDict({"tagger": weights.tagger, "linker": weights.linker})
    about = {
        "operations": weights.tagger.operations,
        "rows": weights.tagger.rows(),
        "threshold": weights.threshold,
        "base_sum": weights.base_sum,
    }
    tensors = {name: tensor.half() for name, tensor in both.state_dict().items()}
    save_file(tensors, file, {"parser": json.dumps(about)})
