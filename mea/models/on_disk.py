"""What the model hub's cache holds. A model that is there is loaded without asking the hub."""

import json
from pathlib import Path

_CONFIGS = ("config.json", "adapter_config.json")
_WEIGHTS = ("model.safetensors", "pytorch_model.bin")
_PREPROCESSING = ("tokenizer.json", "tokenizer.model", "vocab.txt", "preprocessor_config.json")


def locate(name: str) -> str:
    """What to give `from_pretrained`: the folder of a model that is on disk, or else the name.

    Given a name, transformers asks the hub for an adapter even with `local_files_only`.
    """
    return str(folder_of(name)) if is_on_disk(name) else name


def folder_of(name: str) -> Path | None:
    """A folder itself, or the cache's folder for a hub name. It may lack any file."""
    if Path(name).is_dir():
        return Path(name)
    files = (_cached(name, config) for config in _CONFIGS)
    return next((Path(file).parent for file in files if isinstance(file, str)), None)


def is_on_disk(name: str) -> bool:
    """Whether a model or an adapter is whole, and not what an interrupted download left."""
    if (folder := folder_of(name)) is None:
        return False
    if (folder / "adapter_model.safetensors").is_file():
        return True
    has_preprocessing = any((folder / file).is_file() for file in _PREPROCESSING)
    return has_preprocessing and any(_has_weights(folder, file) for file in _WEIGHTS)


def file_of(name: str, file: str) -> Path | None:
    """One small file of a folder or a hub name. None if it has no such file, or cannot be had."""
    from huggingface_hub import hf_hub_download

    folder = folder_of(name)
    if folder and (folder / file).is_file():
        return folder / file
    is_whole_model = is_on_disk(name) and isinstance(_cached(name, "config.json"), str)
    if Path(name).is_dir() or is_whole_model or _cached(name, file):
        return None
    try:
        return Path(hf_hub_download(name, file))
    except Exception:  # The hub's errors, and its HTTP client's, share no base.
        return None


def _cached(name: str, file: str) -> object:
    """The file's path; a marker, if the hub has said that there is no such file; or None."""
    from huggingface_hub import try_to_load_from_cache

    try:
        return try_to_load_from_cache(name, file)
    except ValueError:  # no hub name
        return None


def _has_weights(folder: Path, file: str) -> bool:
    index = folder / f"{file}.index.json"
    if not index.is_file():
        return (folder / file).is_file()
    shards = json.loads(index.read_bytes())["weight_map"].values()
    return all((folder / shard).is_file() for shard in set(shards))
